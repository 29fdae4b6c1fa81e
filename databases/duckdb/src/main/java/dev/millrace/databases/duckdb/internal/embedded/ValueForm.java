package dev.millrace.databases.duckdb.internal.embedded;

import dev.millrace.core.internal.query.ValueType;
import dev.millrace.core.internal.query.ValueType.Kind;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/**
 * How a type's values get out of DuckDB. Each is carried as a BIGINT, a DOUBLE or a VARCHAR, so no type is beyond the
 * driver or the pipe from a child process, and nothing is rounded.
 */
final class ValueForm {
    private static final Pattern LIST = Pattern.compile("(?s)(.*)\\[\\d*]");
    private static final Pattern NESTED = Pattern.compile("(?s).*]|(?:STRUCT|MAP|UNION)\\(.*");
    private static final Pattern DECIMAL = Pattern.compile("DECIMAL\\((\\d+), ?(\\d+)\\)");
    private static final JsonMapper MAPPER = JsonMapper.builder()
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .disable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .build();

    private final ValueType type;
    private final boolean nanoseconds;

    ValueForm(String name) {
        Matcher list = LIST.matcher(name);
        String element = list.matches() ? list.group(1) : name;
        Kind kind = list.matches() && element.equals("JSON") ? Kind.NESTED : kindOf(element);
        Matcher decimal = DECIMAL.matcher(element);
        type = new ValueType(
                name,
                kind,
                list.matches() && kind != Kind.NESTED,
                decimal.matches() ? Integer.parseInt(decimal.group(1)) : 0,
                decimal.matches() ? Integer.parseInt(decimal.group(2)) : 0);
        nanoseconds = element.endsWith("_NS");
    }

    private static Kind kindOf(String name) {
        return switch (name) {
            case "BOOLEAN" -> Kind.BOOLEAN;
            case "TINYINT", "UTINYINT", "SMALLINT" -> Kind.SMALLINT;
            case "USMALLINT", "INTEGER" -> Kind.INTEGER;
            case "UINTEGER", "BIGINT" -> Kind.BIGINT;
            case "UBIGINT", "HUGEINT", "UHUGEINT" -> Kind.DECIMAL;
            case "FLOAT" -> Kind.FLOAT;
            case "DOUBLE" -> Kind.DOUBLE;
            case "JSON" -> Kind.JSON;
            case "BLOB" -> Kind.BYTES;
            case "UUID" -> Kind.UUID;
            case "DATE" -> Kind.DATE;
            case "TIME" -> Kind.TIME;
            case "TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS" -> Kind.TIMESTAMP;
            case "TIMESTAMP WITH TIME ZONE" -> Kind.INSTANT;
            case "INTERVAL" -> Kind.INTERVAL;
            case "INVALID", "UNKNOWN" -> Kind.UNKNOWN;
            default ->
                NESTED.matcher(name).matches() ? Kind.NESTED : name.startsWith("DECIMAL") ? Kind.DECIMAL : Kind.TEXT;
        };
    }

    ValueType type() {
        return type;
    }

    /** Whether a value can be of any length. */
    boolean isUnbounded() {
        return type.list()
                || Set.of(Kind.TEXT, Kind.JSON, Kind.BYTES, Kind.NESTED).contains(type.kind());
    }

    /** The expression to select for this column. */
    String select(String column) {
        return type.list()
                ? "to_json(list_transform(" + column + ", lambda x: " + carrier("x") + "))::VARCHAR"
                : carrier(column);
    }

    private String carrier(String value) {
        return switch (type.kind()) {
            case BOOLEAN, SMALLINT, INTEGER, BIGINT -> value + "::BIGINT";
            case FLOAT, DOUBLE -> value + "::DOUBLE";
            case BYTES -> "to_base64(" + value + ")";
            case DATE -> orInfinite("epoch(" + value + ")::BIGINT", value);
            case TIME -> "epoch_us(" + value + ")";
            case TIMESTAMP ->
                orInfinite(nanoseconds ? "epoch_ns(" + value + ")" : "epoch_us(" + value + "::TIMESTAMP)", value);
            case INSTANT -> orInfinite("epoch_us(" + value + ")", value);
            case NESTED -> "to_json(" + value + ")::VARCHAR";
            case DECIMAL, TEXT, JSON, UUID, INTERVAL, UNKNOWN -> value + "::VARCHAR";
        };
    }

    private static String orInfinite(String finite, String value) {
        return "CASE WHEN %1$s = 'infinity' THEN %2$s WHEN %1$s = '-infinity' THEN -%2$s ELSE %3$s END"
                .formatted(value, Long.MAX_VALUE, finite);
    }

    /** Turns what was selected into the value that it carries. */
    Object decode(Object carried, NestedBudget budget) {
        if (type.kind() == Kind.NESTED) {
            return nested((String) carried, budget);
        } else if (!type.list()) {
            return scalar(carried);
        }
        List<@Nullable Object> elements = new ArrayList<>();
        try (JsonParser json = MAPPER.createParser((String) carried)) {
            json.nextToken();
            while (json.nextToken() != JsonToken.END_ARRAY) {
                budget.spend(weight(json.currentToken()));
                elements.add(
                        switch (json.currentToken()) {
                            case VALUE_NULL -> null;
                            case VALUE_NUMBER_INT -> scalar(json.getLongValue());
                            case VALUE_NUMBER_FLOAT -> scalar(json.getDoubleValue());
                            default -> scalar(json.getString());
                        });
            }
        }
        return elements;
    }

    private static int weight(JsonToken token) {
        if (token.isStructStart()) {
            return NestedBudget.CONTAINER_BYTES;
        }
        return token == JsonToken.VALUE_STRING ? NestedBudget.TEXT_BYTES : NestedBudget.NUMBER_BYTES;
    }

    private Object scalar(Object carried) {
        if (carried instanceof Long number) {
            return counted(number);
        }
        return switch (type.kind()) {
            case FLOAT -> Float.valueOf(((Double) carried).floatValue());
            case DECIMAL -> new BigDecimal((String) carried);
            case BYTES -> Base64.getDecoder().decode((String) carried);
            default -> carried;
        };
    }

    private Object counted(long number) {
        boolean infinite = Math.abs(number) == Long.MAX_VALUE;
        return switch (type.kind()) {
            case BOOLEAN -> Boolean.valueOf(number != 0);
            case SMALLINT, INTEGER -> Integer.valueOf((int) number);
            case DATE ->
                infinite ? (number > 0 ? LocalDate.MAX : LocalDate.MIN) : LocalDate.ofEpochDay(number / 86_400);
            case TIME -> Duration.of(number, ChronoUnit.MICROS);
            case TIMESTAMP ->
                infinite
                        ? (number > 0 ? LocalDateTime.MAX : LocalDateTime.MIN)
                        : LocalDateTime.ofInstant(instant(number), ZoneOffset.UTC);
            case INSTANT -> infinite ? (number > 0 ? Instant.MAX : Instant.MIN) : instant(number);
            default -> Long.valueOf(number);
        };
    }

    private Instant instant(long sinceEpoch) {
        return Instant.EPOCH.plus(sinceEpoch, nanoseconds ? ChronoUnit.NANOS : ChronoUnit.MICROS);
    }

    private static Object nested(String text, NestedBudget budget) {
        try (JsonParser json = MAPPER.createParser(text)) {
            json.nextToken();
            return Objects.requireNonNullElse(nested(json, budget), text);
        }
    }

    /** DuckDB gives every field of an unnamed struct such as {@code (a, b)} the key "", so that becomes a list. */
    private static @Nullable Object nested(JsonParser json, NestedBudget budget) {
        JsonToken start = json.currentToken();
        budget.spend(weight(start));
        if (!start.isStructStart()) {
            return json.readValueAs(Object.class);
        }
        List<@Nullable Object> values = new ArrayList<>();
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        while (!json.nextToken().isStructEnd()) {
            String key = "";
            if (start == JsonToken.START_OBJECT) {
                budget.spend(NestedBudget.TEXT_BYTES);
                key = json.currentName();
                json.nextToken();
            }
            Object value = nested(json, budget);
            values.add(value);
            fields.put(key, value);
        }
        boolean unnamed = values.size() > 1 && fields.keySet().equals(Set.of(""));
        return start == JsonToken.START_ARRAY || unnamed ? values : fields;
    }
}
