package dev.millrace.databases.duckdb.internal.bounds;

import dev.millrace.core.internal.value.JsonValue;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is known of an expression's value.
 *
 * @param bytes the most that it takes
 * @param varies whether it is worked out for each row, where a constant is so once
 * @param number the most that it is as a number, whatever its sign
 * @param text what it is, if the statement spells it out
 * @param plainPath whether, as a JSON path, it is known to give no part of a document twice
 */
record ValueSize(
        double bytes,
        boolean varies,
        double number,
        @Nullable String text,
        boolean plainPath) {
    /** Stands for any size. It is finite, so that nothing times it is nothing. */
    static final double ANY = 1e18;

    /** A number or a time, also as text. */
    static final int SMALL = 32;

    static final ValueSize NOTHING = new ValueSize(0, false, 0, null, true);
    private static final int LONGEST_LOOKED_AT = 1000;

    static ValueSize of(double bytes, boolean varies) {
        return new ValueSize(Math.min(bytes, ANY), varies, ANY, null, false);
    }

    static ValueSize ofLiteral(String text) {
        ValueSize size = ofArgument(text);
        return new ValueSize(size.bytes, false, size.number, text, size.plainPath);
    }

    static ValueSize ofArgument(@Nullable Object value) {
        if (value == null) {
            return NOTHING;
        } else if (value instanceof Number number) {
            return new ValueSize(SMALL, false, Math.min(ANY, Math.abs(number.doubleValue())), null, true);
        } else if (value instanceof byte[] bytes) {
            return of(bytes.length, false);
        } else if (value instanceof JsonValue json) {
            return ofArgument(json.text());
        } else if (value instanceof String text) {
            boolean plain = text.length() < LONGEST_LOOKED_AT && !text.contains("..") && !text.contains("**");
            return new ValueSize(text.length(), false, numberIn(text), null, plain);
        }
        return of(SMALL, false);
    }

    private static double numberIn(String text) {
        boolean digits = !text.isEmpty() && text.length() < 18 && text.chars().allMatch(c -> c >= '0' && c <= '9');
        return digits ? Long.parseLong(text) : ANY;
    }

    /** Of a value that is one of the two. */
    ValueSize or(ValueSize other) {
        return new ValueSize(
                Math.max(bytes, other.bytes),
                varies || other.varies,
                Math.max(number, other.number),
                null,
                plainPath && other.plainPath);
    }

    static ValueSize sum(List<ValueSize> parts) {
        return of(
                parts.stream().mapToDouble(ValueSize::bytes).sum(),
                parts.stream().anyMatch(ValueSize::varies));
    }
}
