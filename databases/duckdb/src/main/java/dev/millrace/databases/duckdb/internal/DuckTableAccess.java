package dev.millrace.databases.duckdb.internal;

import dev.millrace.sql.internal.database.RowMerge;
import dev.millrace.sql.internal.database.RowQuery;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.TableAccess;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Objects;

/** DuckDB gets no indexes: it would hold them in memory, and could no longer alter the table. */
final class DuckTableAccess extends TableAccess {
    private static final int MAX_LISTED_TIMES = 50;

    private final DuckSession duck;

    DuckTableAccess(DuckSession session, TableName table) {
        super(session, table);
        this.duck = session;
    }

    @Override
    public List<Session.Existing> columns() throws SQLException {
        return session.exists(table) ? session.columns(table) : List.of();
    }

    /** Nothing else keeps a writer apart from a change to its table, or from another with the same keys. */
    @Override
    public void lockForWriting() throws SQLException {
        duck.lockTable(table.name());
    }

    @Override
    public void lockForMerging() throws SQLException {
        lockForWriting();
    }

    /** It keeps the range of times in each block. */
    @Override
    public void createTimeIndex(String column) {}

    @Override
    public List<Index> indexes() {
        return List.of();
    }

    @Override
    public void createIndex(boolean unique, List<String> columns) {}

    @Override
    protected String keyRows(int width) {
        return "SELECT " + each(width, ", ", i -> "v[" + (i + 1) + "] AS k" + i)
                + " FROM (SELECT unnest(from_json(?, '[[\"VARCHAR\"]]')) AS v)";
    }

    /** The table is scanned either way. In a join, it is the keys that are held in memory meanwhile. */
    @Override
    protected String selectPresent(List<String> columns) {
        return "SELECT DISTINCT " + ofTable(columns) + fromKeys(columns) + joinedTo(matching(columns));
    }

    @Override
    public boolean isView() throws SQLException {
        String sql = "SELECT 1 FROM duckdb_views() WHERE database_name = current_database() AND NOT internal"
                + " AND lower(schema_name) = lower(?) AND lower(view_name) = lower(?)";
        return !session.query(sql, row -> true, Objects.requireNonNullElse(table.schema(), "main"), table.name())
                .isEmpty();
    }

    /** It reads only the blocks whose range of times has one of the rows'. A list keeps one late row from widening that. */
    @Override
    public void merge(RowMerge merge, RowQuery rows) throws SQLException {
        List<Instant> times = merge.times();
        String near = times.isEmpty()
                ? ""
                : " AND t.time BETWEEN " + literal(times.get(0)) + " AND " + literal(times.get(times.size() - 1));
        if (times.size() > 1 && times.size() <= MAX_LISTED_TIMES) {
            near += " AND t.time IN (" + each(times.size(), ", ", i -> literal(times.get(i))) + ")";
        }
        session.update(
                "MERGE INTO " + session.sql(table) + " AS t USING (" + rows.sql() + ") AS s ON " + sameKey(merge) + near
                        + " WHEN MATCHED AND " + merge.condition() + " THEN UPDATE SET " + assignments("", merge)
                        + " WHEN NOT MATCHED THEN INSERT (" + listed("", merge) + ") VALUES (" + listed("s.", merge)
                        + ")",
                rows.arguments().toArray());
    }

    /** With a parameter, DuckDB would plan the statement twice. */
    private static String literal(Instant time) {
        return "TIMESTAMPTZ '" + time + "'";
    }
}
