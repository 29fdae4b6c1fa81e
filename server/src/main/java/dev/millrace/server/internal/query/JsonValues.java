package dev.millrace.server.internal.query;

import dev.millrace.core.internal.query.ResultColumn;
import dev.millrace.core.internal.query.ResultHandler;
import dev.millrace.core.internal.query.TimeText;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns a query's typed values into those of JSON. Inside a list, times and blobs are spelled as DuckDB spells them. */
public final class JsonValues implements ResultHandler {
    private final JsonTable table;

    public JsonValues(JsonTable table) {
        this.table = table;
    }

    @Override
    public void columns(List<ResultColumn> columns) throws IOException {
        table.columns(columns.stream()
                .map(column ->
                        new JsonTable.Heading(column.name(), column.type().name()))
                .toList());
    }

    @Override
    public void row(List<@Nullable Object> values) throws IOException {
        table.row(all(values, false));
    }

    private static List<@Nullable Object> all(List<? extends @Nullable Object> values, boolean inList) {
        List<@Nullable Object> converted = new ArrayList<>(values.size());
        for (Object value : values) {
            converted.add(value == null ? null : of(value, inList));
        }
        return converted;
    }

    private static Object of(Object value, boolean inList) {
        String infinity = TimeText.infinity(value);
        if (infinity != null) {
            return infinity;
        } else if (value instanceof Double || value instanceof Float) {
            return Double.isFinite(((Number) value).doubleValue()) ? value : value.toString();
        } else if (value instanceof Instant instant) {
            return timestamp(LocalDateTime.ofInstant(instant, ZoneOffset.UTC), inList) + (inList ? "+00" : "Z");
        } else if (value instanceof LocalDateTime time) {
            return timestamp(time, inList);
        } else if (value instanceof LocalDate date) {
            return date.toString();
        } else if (value instanceof Duration time) {
            return TimeText.clock(new StringBuilder(), time.toSeconds(), time.toNanosPart())
                    .toString();
        } else if (value instanceof byte[] bytes) {
            return inList ? escaped(bytes) : Base64.getEncoder().encodeToString(bytes);
        }
        return value instanceof List<?> list ? all(list, true) : value;
    }

    private static String timestamp(LocalDateTime time, boolean inList) {
        StringBuilder text = new StringBuilder().append(time.toLocalDate()).append(inList ? ' ' : 'T');
        LocalTime clock = time.toLocalTime();
        return TimeText.clock(text, clock.toSecondOfDay(), (int) (clock.toNanoOfDay() % 1_000_000_000))
                .toString();
    }

    private static String escaped(byte[] bytes) {
        StringBuilder text = new StringBuilder();
        for (byte value : bytes) {
            if (value >= ' ' && value <= '~' && "\\'\"".indexOf(value) < 0) {
                text.append((char) value);
            } else {
                text.append("\\x").append(HexFormat.of().withUpperCase().toHexDigits(value));
            }
        }
        return text.toString();
    }
}
