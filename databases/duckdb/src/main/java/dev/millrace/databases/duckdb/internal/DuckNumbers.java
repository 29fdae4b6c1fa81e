package dev.millrace.databases.duckdb.internal;

import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.schema.Column;
import dev.millrace.sql.internal.schema.SqlType;
import dev.millrace.sql.internal.schema.Table;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Gives a template's numbers and flags the types of their columns. They then go straight into the table, in a load that
 * can stay open, where as text they would pass through a staging table.
 */
final class DuckNumbers {
    private static final Map<String, SqlType> TYPES = Map.of(
            "BOOLEAN", SqlType.BOOLEAN, "INTEGER", SqlType.INTEGER, "BIGINT", SqlType.BIGINT, "DOUBLE", SqlType.DOUBLE);

    private DuckNumbers() {}

    /** Returns the table with those types in which all the rows' values can be sent, and converts these in place. */
    static Table narrow(Session session, Table table, List<@Nullable Object[]> rows) throws SQLException {
        List<Column> columns = new ArrayList<>(table.columns());
        for (int i = 0; i < columns.size(); i++) {
            Column column = columns.get(i);
            SqlType type = column.type() == SqlType.VARYING ? typeOf(session, table, column) : null;
            if (type != null && allAre(type, rows, i)) {
                columns.set(i, new Column(column.name(), type));
                if (type == SqlType.DOUBLE) {
                    toDoubles(rows, i);
                }
            }
        }
        return new Table(table.name(), columns);
    }

    private static @Nullable SqlType typeOf(Session session, Table table, Column column) throws SQLException {
        String name = session.dialect().fold(column.name());
        for (Session.Existing existing : session.writtenColumns(table.name())) {
            if (session.dialect().fold(existing.name()).equals(name)) {
                return TYPES.get(existing.typeName());
            }
        }
        return null;
    }

    private static void toDoubles(List<@Nullable Object[]> rows, int index) {
        for (@Nullable Object[] row : rows) {
            if (row[index] instanceof Number number) {
                row[index] = number.doubleValue();
            }
        }
    }

    private static boolean allAre(SqlType type, List<@Nullable Object[]> rows, int index) {
        for (@Nullable Object[] row : rows) {
            Object value = row[index];
            if (value != null && !is(type, value)) {
                return false;
            }
        }
        return true;
    }

    private static boolean is(SqlType type, Object value) {
        return switch (type) {
            case BOOLEAN -> value instanceof Boolean;
            case INTEGER -> value instanceof Long whole && whole == whole.intValue();
            case BIGINT -> value instanceof Long;
            default -> value instanceof Number;
        };
    }
}
