package dev.millrace.databases.sqlite.internal;

import dev.millrace.sql.internal.database.ConnectionSource.Opened;
import dev.millrace.sql.internal.database.DatabaseAddress;
import dev.millrace.sql.internal.database.Fault;
import dev.millrace.sql.internal.database.Lease;
import dev.millrace.sql.internal.database.Pool;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.SharedConnections;
import dev.millrace.sql.internal.database.SqlDatabase;
import dev.millrace.sql.internal.database.Timeouts;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteDataSource;
import org.sqlite.SQLiteErrorCode;
import org.sqlite.SQLiteException;

/** A user's SQLite file. */
final class SqliteDatabase implements SqlDatabase {
    private final Path file;
    private final Timeouts timeouts;
    private final Pool pool;

    SqliteDatabase(Path file, int poolSize, Timeouts timeouts) {
        this.file = file;
        this.timeouts = timeouts;
        SQLiteConfig config = new SQLiteConfig();
        config.enforceForeignKeys(true);
        config.setGetGeneratedKeys(false);
        config.setBusyTimeout((int) timeouts.query().toMillis());
        // FULL leaves the last commit open to a power cut when the file has a rollback journal.
        config.setPragma(SQLiteConfig.Pragma.SYNCHRONOUS, "EXTRA");
        if (!Files.exists(file)) {
            // This lets others read while we write. It is stored in the file, so a user's own keeps its mode.
            config.setJournalMode(SQLiteConfig.JournalMode.WAL);
        }
        SQLiteDataSource source = new SQLiteDataSource(config);
        source.setUrl("jdbc:sqlite:" + file.toAbsolutePath().toUri());
        // They stay open: with the last one the WAL files go, which a reader who may not write cannot make again.
        SharedConnections connections = new SharedConnections(Integer.MAX_VALUE, null);
        this.pool = new Pool(
                connections, () -> new Opened(source.getConnection(), Integer.MAX_VALUE, poolSize), poolSize, timeouts);
    }

    @Override
    public Session session() throws SQLException {
        return new SqliteSession(pool.borrow(), timeouts.query());
    }

    @Override
    public Session sessionForCheck() throws SQLException {
        if (Files.exists(file)) {
            return session();
        }
        DatabaseAddress.requireCreatable(file);
        return new SqliteSession(
                Lease.unpooled(new SQLiteConfig().createConnection("jdbc:sqlite::memory:")), timeouts.query());
    }

    @Override
    public Fault fault(SQLException failure) {
        String message = String.valueOf(failure.getMessage());
        if (!(failure instanceof SQLiteException sqlite)) {
            return new Fault(Fault.Kind.OUTAGE, message, null);
        }
        SQLiteErrorCode code = sqlite.getResultCode();
        Fault.Kind kind = switch (SQLiteErrorCode.getErrorCode(code.code & 0xff)) {
            case SQLITE_CONSTRAINT, SQLITE_MISMATCH, SQLITE_TOOBIG -> Fault.Kind.ROW;
            case SQLITE_INTERRUPT -> Fault.Kind.TIMEOUT;
            // Functions report a bad argument with the code that a missing table has too.
            case SQLITE_ERROR -> failure instanceof SqliteSession.ValueException ? Fault.Kind.ROW : Fault.Kind.OUTAGE;
            default -> Fault.Kind.OUTAGE;
        };
        return new Fault(kind, message, code.name());
    }

    @Override
    public void close() {
        pool.close();
    }
}
