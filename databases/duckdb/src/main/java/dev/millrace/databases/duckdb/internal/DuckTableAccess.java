package dev.millrace.databases.duckdb.internal;

import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.TableAccess;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.SQLException;
import java.util.List;

/** DuckDB gets no indexes: it would hold them in memory, and could no longer alter the table. */
final class DuckTableAccess extends TableAccess {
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
}
