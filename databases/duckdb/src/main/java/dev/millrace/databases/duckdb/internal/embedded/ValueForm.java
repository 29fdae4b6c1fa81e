package dev.millrace.databases.duckdb.internal.embedded;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/** How a type's values get from DuckDB into JSON. DuckDB writes them as text, so no type is beyond the driver. */
enum ValueForm {
    NATIVE,
    TIMESTAMP,
    BLOB,
    NESTED,
    TEXT;

    private static final Pattern NATIVE_TYPES =
            Pattern.compile("BOOLEAN|FLOAT|DOUBLE|DECIMAL\\(.*|U?(?:TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)");
    private static final Pattern NESTED_TYPES = Pattern.compile("(?s).*]|(?:STRUCT|MAP|UNION)\\(.*");
    private static final JsonMapper MAPPER = JsonMapper.builder()
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .disable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .build();

    static ValueForm of(String type) {
        if (NESTED_TYPES.matcher(type).matches()) {
            return NESTED;
        } else if (NATIVE_TYPES.matcher(type).matches()) {
            return NATIVE;
        } else if (type.startsWith("TIMESTAMP")) {
            return TIMESTAMP;
        }
        return type.equals("BLOB") ? BLOB : TEXT;
    }

    /** The expression to select for this column. */
    String select(String column) {
        return switch (this) {
            case NATIVE -> column;
            case TIMESTAMP -> "replace(replace(" + column + "::VARCHAR, ' ', 'T'), '+00', 'Z')";
            case BLOB -> "to_base64(" + column + ")";
            case NESTED -> "to_json(" + column + ")::VARCHAR";
            case TEXT -> column + "::VARCHAR";
        };
    }

    @Nullable
    Object read(ResultSet row, int index) throws SQLException {
        Object value = row.getObject(index);
        if (this == NESTED && value != null) {
            try (JsonParser json = MAPPER.createParser((String) value)) {
                json.nextToken();
                return nested(json);
            }
        }
        boolean floating = value instanceof Double || value instanceof Float;
        return floating && !Double.isFinite(((Number) value).doubleValue()) ? value.toString() : value;
    }

    /** DuckDB gives every field of an unnamed struct such as {@code (a, b)} the key "", so that becomes a list. */
    private static @Nullable Object nested(JsonParser json) {
        JsonToken start = json.currentToken();
        if (!start.isStructStart()) {
            return json.readValueAs(Object.class);
        }
        List<@Nullable Object> values = new ArrayList<>();
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        while (!json.nextToken().isStructEnd()) {
            String key = "";
            if (start == JsonToken.START_OBJECT) {
                key = json.currentName();
                json.nextToken();
            }
            Object value = nested(json);
            values.add(value);
            fields.put(key, value);
        }
        boolean unnamed = values.size() > 1 && fields.keySet().equals(Set.of(""));
        return start == JsonToken.START_ARRAY || unnamed ? values : fields;
    }
}
