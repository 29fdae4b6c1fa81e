package dev.millrace.databases.duckdb.internal;

import dev.millrace.sql.internal.database.DatabaseAddress;
import dev.millrace.sql.internal.database.Fault;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.SqlDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A user's DuckDB file, which several integrations may share. Their statements can reach no other file. */
final class DuckDatabase implements SqlDatabase {
    private static final long MEMORY_LIMIT = 512L << 20;

    /** Each works on rows of its own, so more would leave each statement less memory for a row. */
    private static final String THREADS = "2";

    /** Those of one file share a {@link DuckFile}, or an idle one would keep an invalidated database from being reopened. */
    private static final List<DuckDatabase> OPEN = new ArrayList<>();

    private final DuckFile file;
    private final Duration queryTimeout;

    DuckDatabase(Path file, Duration queryTimeout) {
        this.queryTimeout = queryTimeout;
        Path real = realPath(file);
        synchronized (OPEN) {
            this.file = OPEN.stream()
                    .map(other -> other.file)
                    .filter(other -> other.path().equals(real))
                    .findAny()
                    .orElseGet(() -> new DuckFile(DuckOpener.plain(
                            real, MEMORY_LIMIT, Map.of("enable_external_access", "false", "threads", THREADS))));
            OPEN.add(this);
        }
    }

    private static Path realPath(Path file) {
        try {
            return file.toFile().getCanonicalFile().toPath();
        } catch (IOException e) {
            // Opening it will say what is wrong.
            return file;
        }
    }

    @Override
    public Session session() throws SQLException {
        return file.session(queryTimeout);
    }

    @Override
    public Session sessionForCheck() throws SQLException {
        if (Files.exists(file.path())) {
            return session();
        }
        DatabaseAddress.requireCreatable(file.path());
        return file.standIn(queryTimeout);
    }

    @Override
    public void requireRoom() {
        file.requireRoom(() -> {});
    }

    @Override
    public <T> Optional<T> withAllMemory(Trial<T> trial) throws SQLException {
        return file.withAllMemory(queryTimeout, trial);
    }

    @Override
    public Fault fault(SQLException failure) {
        return file.fault(failure);
    }

    @Override
    public void close() {
        synchronized (OPEN) {
            if (OPEN.remove(this) && OPEN.stream().noneMatch(other -> other.file.equals(file))) {
                file.close();
            }
        }
    }
}
