package dev.millrace.pgwire.internal.types;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.millrace.core.internal.query.TimeText;
import dev.millrace.core.internal.query.ValueType;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.ZoneId;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Pattern;
import tools.jackson.core.io.NumberOutput;
import tools.jackson.databind.json.JsonMapper;

/** Writes values as PostgreSQL does in its text format. */
final class TextFormat {
    private static final Pattern NEEDS_QUOTES = Pattern.compile("(?i)^$|^null$|[{},\"\\\\\\s]");

    private TextFormat() {}

    static String of(ValueType type, Object value, ZoneId zone) {
        if (!type.list()) {
            return scalar(type.kind(), value, zone);
        }
        StringBuilder array = new StringBuilder("{");
        for (Object element : (List<?>) value) {
            array.append(array.length() > 1 ? "," : "");
            array.append(element == null ? "NULL" : element(scalar(type.kind(), element, zone)));
        }
        return array.append('}').toString();
    }

    private static String element(String text) {
        return NEEDS_QUOTES.matcher(text).find()
                ? '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"'
                : text;
    }

    static String scalar(ValueType.Kind kind, Object value, ZoneId zone) {
        return switch (kind) {
            case BOOLEAN -> (Boolean) value ? "t" : "f";
            case DECIMAL -> ((BigDecimal) value).toPlainString();
            // Java 17 does not always print the fewest digits.
            case FLOAT -> floating(NumberOutput.toString((float) value, true), 6);
            case DOUBLE -> floating(NumberOutput.toString((double) value, true), 15);
            case BYTES -> "\\x" + HexFormat.of().formatHex((byte[]) value);
            case DATE, TIMESTAMP, INSTANT ->
                Objects.requireNonNullElseGet(TimeText.infinity(value), () -> finite(value, zone));
            case TIME ->
                TimeText.clock(new StringBuilder(), ((Duration) value).toSeconds(), ((Duration) value).toNanosPart())
                        .toString();
            case INTERVAL -> PgInterval.parse((String) value).text();
            case NESTED -> JsonMapper.shared().writeValueAsString(value);
            case SMALLINT, INTEGER, BIGINT, TEXT, JSON, UUID, UNKNOWN -> value.toString();
        };
    }

    /** A number gets an exponent when it has more whole digits than the type holds, or is below 0.0001. */
    private static String floating(String java, int digits) {
        int point = java.indexOf('.');
        if (point < 0 || (point <= digits && java.indexOf('E') < 0)) {
            return java.endsWith(".0") ? java.substring(0, point) : java;
        }
        BigDecimal number = new BigDecimal(java).stripTrailingZeros();
        int exponent = number.precision() - number.scale() - 1;
        if (exponent >= -4 && exponent < digits) {
            return number.toPlainString();
        }
        StringBuilder out =
                new StringBuilder(number.scaleByPowerOfTen(-exponent).toPlainString());
        return TimeText.padded(out.append(exponent < 0 ? "e-" : "e+"), Math.abs(exponent), 2)
                .toString();
    }

    private static String finite(Object value, ZoneId zone) {
        byte[] text = new byte[ShortText.MAX_BYTES];
        return new String(text, 0, ShortText.time(value, zone, text, 0), US_ASCII);
    }
}
