package dev.millrace.sql.internal.automatic;

import dev.millrace.core.internal.pipeline.PausedException;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.schema.Column;
import dev.millrace.sql.internal.schema.SqlType;
import dev.millrace.sql.internal.schema.Table;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One table's rows in {@code millrace_columns}, which lies in the same schema and says which key each column holds. */
final class ColumnMap {
    private static final String NAME = "millrace_columns";
    private static final long PLAIN_FORMAT = 1;

    /** Marks a user's column that converts. Columns that were taken before there was this format go on without. */
    private static final long CONVERTING_FORMAT = 2;

    private static final List<Column> COLUMNS = List.of(
            new Column("table_name", SqlType.TEXT),
            new Column("column_name", SqlType.TEXT),
            new Column("source_key", SqlType.TEXT),
            new Column("value_type", SqlType.TEXT),
            new Column("sibling", SqlType.BOOLEAN),
            new Column("format", SqlType.INTEGER));
    private static final String ONE_COLUMN = " WHERE table_name = ? AND column_name = ?";

    private final TableName table;
    private final TableName map;

    record Mapping(String column, @Nullable String key, ColumnKind kind, boolean sibling, boolean converts) {}

    ColumnMap(TableName table) {
        this.table = table;
        this.map = new TableName(table.schema(), NAME);
    }

    TableName name() {
        return map;
    }

    void create(Session session) throws SQLException {
        if (!session.exists(map)) {
            session.lock(NAME);
            String key = session.dialect().keyTypeName();
            session.update("CREATE TABLE IF NOT EXISTS " + session.sql(map) + " (table_name " + key
                    + " NOT NULL, column_name " + key
                    + " NOT NULL, source_key " + session.dialect().typeName(SqlType.TEXT)
                    + ", value_type text NOT NULL, sibling boolean NOT NULL,"
                    + " format integer NOT NULL, PRIMARY KEY (table_name, column_name))");
        }
    }

    List<Mapping> read(Session session) throws SQLException {
        return session.query(
                "SELECT column_name, source_key, value_type, sibling, format FROM " + session.sql(map)
                        + " WHERE table_name = ?",
                row -> {
                    if (row.getLong(5) > CONVERTING_FORMAT) {
                        throw new PausedException(NAME + " was written by a newer Millrace; upgrade this one");
                    }
                    return new Mapping(
                            row.getString(1),
                            row.getString(2),
                            ColumnKind.labelled(row.getString(3)),
                            row.getBoolean(4),
                            row.getLong(5) == CONVERTING_FORMAT);
                },
                tableName(session));
    }

    void add(Session session, List<Slot> slots) throws SQLException {
        List<@Nullable Object[]> rows = new ArrayList<>();
        for (Slot slot : slots) {
            rows.add(new @Nullable Object[] {
                tableName(session),
                slot.name(),
                slot.key(),
                slot.kind().label(),
                slot.sibling(),
                slot.type().converts() ? CONVERTING_FORMAT : PLAIN_FORMAT
            });
        }
        if (!rows.isEmpty()) {
            session.insert(new Table(map, COLUMNS), rows);
        }
    }

    void retype(Session session, String column, ColumnKind kind) throws SQLException {
        session.update(
                "UPDATE " + session.sql(map) + " SET value_type = ?" + ONE_COLUMN,
                kind.label(),
                tableName(session),
                column);
    }

    void remove(Session session, String column) throws SQLException {
        session.update("DELETE FROM " + session.sql(map) + ONE_COLUMN, tableName(session), column);
    }

    private String tableName(Session session) {
        return session.dialect().fold(table.name());
    }
}
