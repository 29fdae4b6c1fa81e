package dev.millrace.databases.duckdb.internal;

import dev.millrace.sql.internal.database.Fault;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds and splits row groups that are too heavy for the memory limit. To scan or checkpoint a column, DuckDB holds 2,048
 * of its values at once, whatever their size, unless the row group ends sooner. So a table of images is usable only in
 * row groups of a few rows. {@link DuckCheckpoints} makes new ones so; release 0.1.0 did not, and an UPDATE can still
 * make one heavy.
 */
final class DuckRowGroups {
    static final int VECTOR_ROWS = 2048;

    private static final Logger LOG = LoggerFactory.getLogger(DuckRowGroups.class);

    /** Long values lie in blocks of their own. The longest is left out, since no splitting makes that one lighter. */
    private static final String HEAVY = """
            FROM (SELECT row_group_id, sum(rows) OVER (ORDER BY row_group_id) - rows AS first, rows, bytes, longest
              FROM (SELECT row_group_id, sum(count) FILTER (column_path = '[0]') AS rows,
                  sum(len(additional_block_ids)) * any_value(block_size) AS bytes,
                  max(TRY_CAST(regexp_extract(stats, 'Max String Length: (\\d+)', 1) AS BIGINT)) AS longest
                FROM pragma_storage_info($1), (FROM pragma_database_size() WHERE database_name = current_database())
                GROUP BY row_group_id))
            SELECT first::BIGINT, rows::BIGINT WHERE least(bytes - longest, longest * $2) > $3 ORDER BY first
            """;

    private final Session session;
    private final long heavyBytes;
    private final long sliceBytes;

    private record Group(long first, long rows) {}

    DuckRowGroups(Session session, long memoryLimit) {
        this.session = session;
        this.heavyBytes = memoryLimit / 4;
        this.sliceBytes = heavyBytes / 4;
    }

    /** It sees only what has been checkpointed. */
    boolean anyIsHeavy() throws SQLException {
        for (TableName table : tables(session)) {
            if (!heavy(table).isEmpty()) {
                return true;
            }
        }
        return false;
    }

    /** Nobody else may use the database meanwhile. Each step is a transaction, so a crash loses and doubles nothing. */
    void split() throws SQLException {
        for (TableName table : tables(session)) {
            try {
                // A row group that is emptied goes, and the rows behind it get other numbers.
                for (int left = heavy(table).size(); left > 0; left--) {
                    LOG.info("Rewriting large values of {} so that they fit in memory", session.sql(table));
                    moveToEnd(table, heavy(table).get(0));
                }
            } catch (SQLException e) {
                // The other tables can still be helped.
                if (!cannotBeMoved(e)) {
                    throw e;
                }
                LOG.warn(
                        "Could not rewrite {}: {}",
                        session.sql(table),
                        DuckFaults.of(e).message());
            }
        }
    }

    static List<TableName> tables(Session session) throws SQLException {
        return session.query(
                "SELECT schema_name, table_name FROM duckdb_tables() WHERE database_name = current_database()",
                row -> new TableName(row.getString(1), row.getString(2)));
    }

    private List<Group> heavy(TableName table) throws SQLException {
        return session.query(
                HEAVY, row -> new Group(row.getLong(1), row.getLong(2)), session.sql(table), VECTOR_ROWS, heavyBytes);
    }

    /** Such as rows that a foreign key refers to. */
    static boolean cannotBeMoved(SQLException failure) {
        Fault fault = DuckFaults.of(failure);
        return fault.kind() == Fault.Kind.ROW || "Binder".equals(fault.code());
    }

    private void moveToEnd(TableName table, Group group) throws SQLException {
        for (Group slice : slices(table, group)) {
            moveToEnd(session, table, slice.first(), slice.rows());
        }
    }

    /** Makes a row group of the rows that have these numbers. Nobody else may use the database meanwhile. */
    static void moveToEnd(Session session, TableName table, long first, long rows) throws SQLException {
        String name = session.sql(table);
        String those = name + within(new Group(first, rows));
        String stored = session.filledColumns(table, 0).stream()
                .map(column -> session.dialect().quote(column.name()))
                .collect(Collectors.joining(", "));
        session.transaction(() -> {
            // By way of a copy, since a key must go before it can come again.
            session.update("CREATE TEMPORARY TABLE millrace_moved AS SELECT " + stored + " FROM " + those);
            session.update("DELETE FROM " + those);
            session.update("INSERT INTO " + name + " (" + stored + ") FROM temp.main.millrace_moved");
            session.update("DROP TABLE temp.main.millrace_moved");
        });
        session.update("CHECKPOINT");
    }

    private List<Group> slices(TableName table, Group group) throws SQLException {
        List<String> lengths = new ArrayList<>();
        for (Session.Existing column : session.columns(table)) {
            String value = session.dialect().quote(column.name());
            lengths.add(
                    column.typeName().equals("BLOB")
                            ? "octet_length(" + value + ")"
                            : "strlen(" + value + "::VARCHAR)");
        }
        String weights = "SELECT rowid AS n, list_sum([" + String.join(", ", lengths) + "]) AS bytes FROM "
                + session.sql(table) + within(group);
        return session.query(
                "SELECT min(n), max(n) - min(n) + 1 FROM (SELECT n, sum(bytes) OVER (ORDER BY n) // " + sliceBytes
                        + " AS slice FROM (" + weights + ")) GROUP BY slice ORDER BY 1",
                row -> new Group(row.getLong(1), row.getLong(2)));
    }

    private static String within(Group rows) {
        return " WHERE rowid >= " + rows.first() + " AND rowid < " + (rows.first() + rows.rows());
    }
}
