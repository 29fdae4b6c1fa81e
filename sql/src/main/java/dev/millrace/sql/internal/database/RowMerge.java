package dev.millrace.sql.internal.database;

import dev.millrace.sql.internal.schema.Column;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * How rows join a table that has one row for each key, and no constraint to say so. One whose key is new is inserted, and
 * any other updates the stored row. In expressions the stored row is {@code t}, and the new one {@code s}.
 *
 * @param columns those of the new rows, which the table has under the same names
 * @param nullable the columns of the key in which a new row may be null, which then matches a null
 * @param assignments each column with its new value. A value may read only its own column of {@code t} and later ones, because
 *     MySQL assigns from left to right
 * @param condition must hold for a stored row to be updated
 * @param times all that the new rows have in the key's column named "time", in order; empty if they are not known
 */
public record RowMerge(
        List<Column> columns,
        List<String> key,
        Set<String> nullable,
        List<Map.Entry<String, String>> assignments,
        String condition,
        List<Instant> times) {
    List<String> columnNames() {
        return columns.stream().map(Column::name).toList();
    }
}
