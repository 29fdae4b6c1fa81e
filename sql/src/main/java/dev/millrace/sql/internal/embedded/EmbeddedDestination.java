package dev.millrace.sql.internal.embedded;

import dev.millrace.sql.internal.database.Database;
import dev.millrace.sql.internal.database.DuckFaults;
import dev.millrace.sql.internal.database.DuckFile;
import dev.millrace.sql.internal.database.Fault;
import dev.millrace.sql.internal.database.Session;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;

/** The embedded database as an integration writes it. It shares a disk with the log, and memory with users' queries. */
record EmbeddedDestination(
        DuckFile file, RunningQueries queries, Path directory, EmbeddedSettings settings, Duration queryTimeout)
        implements Database {
    @Override
    public Session session() throws SQLException {
        return file.session(queryTimeout);
    }

    @Override
    public void requireRoom() {
        DiskShare.require(directory, settings.minFreeDisk());
        file.requireRoom(queries::giveWayToCheckpoint);
    }

    @Override
    public Fault fault(SQLException failure) {
        if (DuckFaults.isOutOfMemory(failure)) {
            queries.giveWayToIntake();
        }
        return file.fault(failure);
    }

    @Override
    public void close() {}
}
