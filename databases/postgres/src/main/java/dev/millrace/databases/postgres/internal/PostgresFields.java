package dev.millrace.databases.postgres.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.payload.PayloadJson;
import dev.millrace.core.internal.value.Values;
import dev.millrace.sql.internal.schema.SqlType;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Respells a JSON array for an array column, which would refuse it as it is. Any other column gets it as it was written.
 */
final class PostgresFields {

    private static final Set<String> INTEGER_ARRAYS = Set.of("_int2", "_int4", "_int8");
    private static final Set<String> JSON_ARRAYS = Set.of("_json", "_jsonb");

    private PostgresFields() {}

    static List<@Nullable Object[]> fitted(
            PostgresSession session, String sql, List<SqlType> types, List<@Nullable Object[]> rows)
            throws SQLException {
        int[] doubtful = IntStream.range(0, types.size())
                .filter(i -> types.get(i) == SqlType.VARYING && rows.stream().anyMatch(row -> looksLikeArray(row[i])))
                .toArray();
        if (doubtful.length == 0) {
            return rows;
        }
        List<@Nullable Object[]> fitted = new ArrayList<>(rows);
        try (PreparedStatement statement = session.statement(sql)) {
            session.bindRow(statement, types, new Object[types.size()]);
            ParameterMetaData wanted = statement.getParameterMetaData();
            for (int column : doubtful) {
                if (wanted.getParameterType(column + 1) == Types.ARRAY) {
                    String name = wanted.getParameterTypeName(column + 1);
                    respell(fitted, column, value -> asArray(value, name));
                }
            }
        }
        return fitted;
    }

    private static void respell(List<@Nullable Object[]> rows, int column, UnaryOperator<Object> spelling) {
        rows.replaceAll(row -> {
            @Nullable Object[] copy = row.clone();
            Object value = row[column];
            copy[column] = value == null ? null : spelling.apply(value);
            return copy;
        });
    }

    private static boolean looksLikeArray(@Nullable Object value) {
        return value instanceof String text && text.startsWith("[");
    }

    private static Object asArray(Object value, String type) {
        JsonNode array =
                looksLikeArray(value) ? PayloadJson.parse(value.toString().getBytes(UTF_8)) : null;
        return array == null ? value : literal(array, type);
    }

    private static String literal(JsonNode array, String type) {
        StringJoiner items = new StringJoiner(",", "{", "}");
        for (JsonNode item : array) {
            if (item.isNull()) {
                items.add("NULL");
            } else if (item.isArray() && !JSON_ARRAYS.contains(type)) {
                items.add(literal(item, type));
            } else {
                items.add('"' + text(item, type).replace("\\", "\\\\").replace("\"", "\\\"") + '"');
            }
        }
        return items.toString();
    }

    private static String text(JsonNode item, String type) {
        if (item.isNumber()) {
            return Values.text(
                    INTEGER_ARRAYS.contains(type) ? item.decimalValue().stripTrailingZeros() : item.decimalValue());
        }
        return item.isString() && !JSON_ARRAYS.contains(type) ? item.asString() : item.toString();
    }
}
