package dev.millrace.connectors.amqp.internal;

import com.rabbitmq.client.LongString;
import dev.millrace.core.internal.payload.PayloadText;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** AMQP's typed header values as text that loses nothing: tables and arrays in JSON, and bytes in Base64. */
final class HeaderValues {
    private HeaderValues() {}

    static String text(Object value) {
        Object plain = plain(value);
        return plain instanceof Map || plain instanceof List
                ? JsonMapper.shared().writeValueAsString(plain)
                : String.valueOf(plain);
    }

    private static @Nullable Object plain(@Nullable Object value) {
        if (value instanceof byte[] bytes) {
            return PayloadText.of(bytes).text();
        } else if (value instanceof LongString string) {
            // It may hold any bytes, and is what a stream makes of a byte array.
            return plain(string.getBytes());
        } else if (value instanceof Date date) {
            return date.toInstant().toString();
        } else if (value instanceof List<?> array) {
            return array.stream().map(HeaderValues::plain).toList();
        } else if (value instanceof Map<?, ?> table) {
            Map<String, @Nullable Object> fields = new TreeMap<>();
            table.forEach((name, field) -> fields.put(String.valueOf(name), plain(field)));
            return fields;
        }
        return value;
    }
}
