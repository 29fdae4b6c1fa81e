package dev.millrace.sql.internal.history;

import dev.millrace.sql.internal.SqlWriter;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.TableAccess;
import dev.millrace.sql.internal.schema.BuiltInTables;
import dev.millrace.sql.internal.schema.Table;
import java.sql.SQLException;
import java.time.Instant;

/** Applies {@code history.keep}. */
public final class Retention {
    /**
     * Small enough for one transaction to end well within the query timeout, and not to hold up intake. TimescaleDB
     * refuses to decompress more than 100,000 rows in one.
     */
    private static final int ROWS_AT_A_TIME = 50_000;

    private Retention() {}

    /** Deletes the built-in tables' rows from before that time, and returns how many there were. */
    public static long prune(SqlWriter destination, Instant before) {
        long total = 0;
        for (Table table : BuiltInTables.ALL) {
            if (!destination.transaction(session -> isOurs(session, table))) {
                continue;
            }
            long deleted;
            do {
                deleted = destination.transaction(
                        session -> TableAccess.of(session, table.name()).deleteSome("time", before, ROWS_AT_A_TIME));
                total += deleted;
            } while (deleted >= ROWS_AT_A_TIME);
        }
        return total;
    }

    /** In a shared database, a table that merely has the same name is someone else's. */
    private static boolean isOurs(Session session, Table table) throws SQLException {
        return session.exists(table.name())
                && session.writtenColumns(table.name()).stream()
                        .map(Session.Existing::name)
                        .toList()
                        .containsAll(table.columnNames());
    }
}
