package dev.millrace.connectors.parquet.internal;

import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One table of a {@link Stage}, as the manifest keeps it from one file to the next, so that a key keeps its column. */
record StagedTable(String name, List<Field> columns, List<List<@Nullable String>> rows) {
    record Field(String name, String type) {
        Field {
            // It goes into SQL as it is, and others may write to a bucket.
            if (!type.matches("[A-Z ]+(?:\\(\\d+,\\d+\\))?")) {
                throw new IllegalArgumentException("this is not a column's type");
            }
        }
    }

    static StagedTable read(Session session, String name, boolean withRows) throws SQLException {
        List<Field> columns = session.query(
                "SELECT column_name, data_type FROM duckdb_columns() WHERE table_name = ? ORDER BY column_index",
                row -> new Field(row.getString(1), row.getString(2)),
                name);
        Session.RowReader<List<@Nullable String>> asText = row -> {
            List<@Nullable String> values = new ArrayList<>();
            for (int i = 1; i <= columns.size(); i++) {
                values.add(row.getString(i));
            }
            return values;
        };
        String all = "SELECT * FROM " + session.sql(TableName.of(name)) + " ORDER BY ALL";
        return new StagedTable(name, columns, withRows ? session.query(all, asText) : List.of());
    }

    void create(Session session) throws SQLException {
        String table = session.sql(TableName.of(name));
        session.update(columns.stream()
                .map(column -> session.dialect().quote(column.name()) + " " + column.type())
                .collect(Collectors.joining(", ", "CREATE TABLE " + table + " (", ")")));
        if (!rows.isEmpty()) {
            String row = "(" + String.join(", ", Collections.nCopies(columns.size(), "?")) + ")";
            session.update(
                    "INSERT INTO " + table + " VALUES " + String.join(", ", Collections.nCopies(rows.size(), row)),
                    rows.stream().flatMap(List::stream).toArray());
        }
    }
}
