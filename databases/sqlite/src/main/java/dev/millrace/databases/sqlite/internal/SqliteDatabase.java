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
import dev.millrace.sql.internal.database.Violation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteDataSource;
import org.sqlite.SQLiteErrorCode;
import org.sqlite.SQLiteException;

/** A user's SQLite file. */
final class SqliteDatabase implements SqlDatabase {
    /** The driver puts its name and description of the code before what SQLite said. */
    private static final Pattern WRAPPED = Pattern.compile("(?s)\\[SQLITE_\\w+].*? \\((.*)\\)");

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
        Matcher wrapped = WRAPPED.matcher(message);
        message = wrapped.matches() ? wrapped.group(1) : message;
        Violation violation = switch (code) {
            case SQLITE_CONSTRAINT_PRIMARYKEY, SQLITE_CONSTRAINT_UNIQUE -> Violation.KEY;
            case SQLITE_CONSTRAINT_NOTNULL -> Violation.NOT_NULL;
            case SQLITE_CONSTRAINT_CHECK -> Violation.CHECK;
            case SQLITE_CONSTRAINT_FOREIGNKEY -> Violation.REFERENCE;
            default -> null;
        };
        if (violation != null) {
            return violation.fault(message, code.name());
        }
        message = switch (SQLiteErrorCode.getErrorCode(code.code & 0xff)) {
            case SQLITE_BUSY -> "another writer kept " + file + " locked for longer than query_timeout";
            case SQLITE_INTERRUPT -> "the statement took longer than query_timeout";
            case SQLITE_CANTOPEN -> "cannot open or create " + file;
            case SQLITE_NOTADB -> file + " is not a SQLite database";
            case SQLITE_READONLY -> file + " is read-only";
            default -> message;
        };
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
