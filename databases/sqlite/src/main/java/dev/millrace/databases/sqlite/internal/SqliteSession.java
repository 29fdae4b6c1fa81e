package dev.millrace.databases.sqlite.internal;

import dev.millrace.core.internal.value.Values;
import dev.millrace.sql.internal.database.Lease;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.TableAccess;
import dev.millrace.sql.internal.database.Watchdog;
import dev.millrace.sql.internal.schema.SqlType;
import dev.millrace.sql.internal.schema.TableName;
import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteErrorCode;
import org.sqlite.SQLiteException;

/**
 * SQLite: a prepared statement inside a transaction is already its fastest way in. It sets no savepoints, which a
 * statement's OR ROLLBACK would take along.
 */
final class SqliteSession extends Session {
    /** With milliseconds even when they are zero, so that times sort as text. */
    private static final DateTimeFormatter TIME = new DateTimeFormatterBuilder()
            .appendPattern("uuuu-MM-dd'T'HH:mm:ss")
            .appendFraction(ChronoField.NANO_OF_SECOND, 3, 9, true)
            .appendLiteral('Z')
            .toFormatter()
            .withZone(ZoneOffset.UTC);

    private final Duration queryTimeout;
    private boolean commitRefused;
    private long orphansAtStart;

    /** A statement that could be prepared failed on the values it was given. */
    static final class ValueException extends SQLiteException {
        private static final long serialVersionUID = 1L;

        ValueException(SQLiteException cause) {
            super(cause.getMessage(), cause.getResultCode());
        }
    }

    SqliteSession(Lease lease, Duration queryTimeout) {
        super(SqliteDialect.INSTANCE, lease);
        this.queryTimeout = queryTimeout;
    }

    @Override
    protected TableAccess access(TableName table) {
        return new SqliteTableAccess(this, table);
    }

    @Override
    public boolean hasSchema(String schema) {
        return schema.equalsIgnoreCase("main");
    }

    /** It has one writer at a time. */
    @Override
    public void lock(String name) {}

    @Override
    public boolean exists(TableName table) throws SQLException {
        return !query("SELECT 1 FROM pragma_table_info(?, ?)", row -> true, table.name(), table.schema())
                .isEmpty();
    }

    @Override
    protected List<Existing> readWrittenColumns(TableName table) throws SQLException {
        return query(
                "SELECT name, type FROM pragma_table_info(?, ?)",
                row -> new Existing(row.getString(1), row.getString(2)),
                table.name(),
                table.schema());
    }

    @Override
    protected List<String> readParameterTypes(String sql, List<SqlType> types) {
        return Collections.nCopies(types.size(), "");
    }

    @Override
    protected void start() throws SQLException {
        update("BEGIN IMMEDIATE");
        orphansAtStart = commitRefused ? orphans() : 0;
    }

    @Override
    protected void finish(boolean commit) throws SQLException {
        try {
            update(commit ? "COMMIT" : "ROLLBACK");
        } catch (SQLException e) {
            commitRefused |= commit;
            // Some failures, and a statement's OR ROLLBACK, have ended the transaction already.
            if (commit || !String.valueOf(e.getMessage()).contains("no transaction is active")) {
                throw e;
            }
        }
    }

    /** Counting scans whole tables, so it starts only once a commit has shown that there is something to find. */
    @Override
    public void checkDeferredConstraints() throws SQLException {
        if (commitRefused && orphans() > orphansAtStart) {
            throw new SQLiteException("FOREIGN KEY constraint failed", SQLiteErrorCode.SQLITE_CONSTRAINT_FOREIGNKEY);
        }
    }

    private long orphans() throws SQLException {
        return query("SELECT count(*) FROM pragma_foreign_key_check", row -> row.getLong(1))
                .get(0);
    }

    @Override
    protected Watchdog watch(PreparedStatement statement) {
        return new Watchdog(queryTimeout, statement::cancel);
    }

    @Override
    public void executeEach(String sql, List<SqlType> types, List<@Nullable Object[]> rows) throws SQLException {
        try (PreparedStatement statement = statement(sql);
                Watchdog ignored = watch(statement)) {
            for (@Nullable Object[] row : rows) {
                bindRow(statement, types, row);
                try {
                    statement.execute();
                } catch (SQLiteException e) {
                    throw new ValueException(e);
                }
            }
        }
    }

    @Override
    protected void bind(PreparedStatement statement, int index, SqlType type, @Nullable Object value)
            throws SQLException {
        if (value instanceof Instant time) {
            statement.setString(index, TIME.format(time));
        } else if (value instanceof Double number && number.isNaN()) {
            // It would store NULL.
            statement.setString(index, number.toString());
        } else if (value instanceof BigDecimal number) {
            // Text would compare as greater than any number.
            statement.setObject(
                    index,
                    type == SqlType.NUMBER || survivesAsDouble(number) ? number.doubleValue() : Values.text(number));
        } else {
            statement.setObject(index, value);
        }
    }

    private static boolean survivesAsDouble(BigDecimal number) {
        double near = number.doubleValue();
        return Double.isFinite(near) && BigDecimal.valueOf(near).compareTo(number) == 0;
    }
}
