package dev.millrace.sql.internal.automatic;

import dev.millrace.core.internal.Storable;
import dev.millrace.core.internal.value.JsonValue;
import dev.millrace.core.internal.value.Times;
import dev.millrace.core.internal.value.Values;
import java.math.BigDecimal;
import java.time.Instant;

/**
 * A leaf of a payload.
 *
 * @param typed what a column of that kind is given
 * @param text as the payload wrote it
 */
record Leaf(ColumnKind kind, Object typed, String text) {
    /** Up to here a double holds every integer. */
    static final long MAX_SAFE_INTEGER = 1L << 53;

    /** Finds the kind of column that one of the {@link Values} calls for. */
    static Leaf of(Object value, String sent) {
        if (value instanceof String) {
            Instant time = Times.recognise(sent);
            return time == null ? ofText(sent) : new Leaf(ColumnKind.TIMESTAMP, time, sent);
        }
        if (value instanceof Number) {
            return new Leaf(
                    value instanceof Long
                            ? ColumnKind.BIGINT
                            : value instanceof Double ? ColumnKind.DOUBLE : ColumnKind.DECIMAL,
                    value,
                    sent);
        }
        if (value instanceof Boolean || value instanceof Instant) {
            return new Leaf(value instanceof Boolean ? ColumnKind.BOOL : ColumnKind.TIMESTAMP, value, sent);
        }
        return new Leaf(value instanceof JsonValue ? ColumnKind.JSON : ColumnKind.BASE64, sent, sent);
    }

    static Leaf ofText(String sent) {
        String text = Storable.text(sent);
        return new Leaf(ColumnKind.TEXT, text, text);
    }

    /** Whether it is an integer that a double might round. */
    boolean isUnsafeInteger() {
        return typed instanceof Long number && (number > MAX_SAFE_INTEGER || number < -MAX_SAFE_INTEGER);
    }

    boolean isNumber() {
        return typed instanceof Number;
    }

    /** The number without trailing zeros. */
    BigDecimal exact() {
        return (typed instanceof BigDecimal number ? number : new BigDecimal(text)).stripTrailingZeros();
    }
}
