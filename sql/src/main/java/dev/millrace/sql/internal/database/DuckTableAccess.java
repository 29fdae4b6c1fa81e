package dev.millrace.sql.internal.database;

import dev.millrace.sql.internal.schema.TableName;
import java.util.List;

/** DuckDB gets no indexes: it would hold them in memory, and could no longer alter the table. */
final class DuckTableAccess extends TableAccess {
    DuckTableAccess(Session session, TableName table) {
        super(session, table);
    }

    @Override
    public List<Index> indexes() {
        return List.of();
    }

    @Override
    public void createIndex(boolean unique, List<String> columns) {}

    @Override
    String keyRows(int width) {
        return "SELECT " + each(width, ", ", i -> "v[" + (i + 1) + "] AS k" + i)
                + " FROM (SELECT unnest(from_json(?, '[[\"VARCHAR\"]]')) AS v)";
    }

    /** The table is scanned either way. In a join, it is the keys that are held in memory meanwhile. */
    @Override
    String selectPresent(List<String> columns) {
        return "SELECT DISTINCT " + ofTable(columns) + fromKeys(columns) + joinedTo(matching(columns));
    }
}
