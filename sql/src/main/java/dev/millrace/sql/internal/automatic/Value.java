package dev.millrace.sql.internal.automatic;

import dev.millrace.core.internal.Storable;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.Locale;
import java.util.function.IntUnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.io.NumberOutput;

/**
 * A leaf of a payload.
 *
 * @param typed what a column of that kind is given
 * @param text as the payload wrote it
 */
record Value(Kind kind, Object typed, String text) {
    /** Up to here a double holds every integer. */
    static final long MAX_SAFE_INTEGER = 1L << 53;

    private static final int ALWAYS_LONG_CHARACTERS = 18;
    private static final int ALWAYS_DOUBLE_CHARACTERS = 16;
    private static final int MAX_NUMBER_CHARACTERS = 1000;

    /** Databases keep microseconds, so a finer time is not matched, and stays text. */
    private static final Pattern TIME = Pattern.compile("(\\d{4})-(\\d\\d)-(\\d\\d)[Tt ](\\d\\d):(\\d\\d)"
            + "(?::(\\d\\d)(?:\\.(\\d{1,6})0{0,3})?)?([Zz]|[+-]\\d\\d(?::?\\d\\d)?)");

    private static final Instant FIRST_TIME = Instant.parse("0001-01-01T00:00:00Z");
    private static final Instant LAST_TIME = Instant.parse("9999-12-31T23:59:59.999999Z");

    static Value of(boolean flag) {
        return new Value(Kind.BOOL, flag, String.valueOf(flag));
    }

    static Value of(Kind kind, String text) {
        return new Value(kind, text, text);
    }

    static Value integer(String digits) {
        if (digits.length() <= ALWAYS_LONG_CHARACTERS) {
            return new Value(Kind.BIGINT, Long.parseLong(digits), digits);
        }
        Value exact = decimal(digits);
        return exact.typed instanceof BigDecimal number && number.toBigInteger().bitLength() < Long.SIZE
                ? new Value(Kind.BIGINT, number.longValue(), digits)
                : exact;
    }

    /** A double, if printing that gives the same number again. */
    static Value fraction(String digits) {
        if (digits.length() <= ALWAYS_DOUBLE_CHARACTERS && digits.indexOf('e') < 0 && digits.indexOf('E') < 0) {
            return new Value(Kind.DOUBLE, Double.parseDouble(digits), digits);
        }
        Value exact = decimal(digits);
        if (exact.typed instanceof BigDecimal number) {
            double near = Double.parseDouble(digits);
            // Before Java 19, Double.toString does not always find the shortest digits.
            if (Double.isFinite(near) && new BigDecimal(NumberOutput.toString(near, true)).compareTo(number) == 0) {
                return new Value(Kind.DOUBLE, near, digits);
            }
        }
        return exact;
    }

    private static Value decimal(String digits) {
        try {
            return digits.length() > MAX_NUMBER_CHARACTERS
                    ? of(Kind.TEXT, digits)
                    : new Value(Kind.DECIMAL, new BigDecimal(digits), digits);
        } catch (NumberFormatException exponentOutOfRange) {
            return of(Kind.TEXT, digits);
        }
    }

    static Value string(String text) {
        Instant time = text.length() > 16 && text.charAt(4) == '-' ? time(text) : null;
        return time == null ? of(Kind.TEXT, Storable.text(text)) : new Value(Kind.TIMESTAMP, time, text);
    }

    private static @Nullable Instant time(String text) {
        Matcher parts = TIME.matcher(text);
        if (!parts.matches()) {
            return null;
        }
        IntUnaryOperator part = group -> parts.group(group) == null ? 0 : Integer.parseInt(parts.group(group));
        int nanos = parts.group(7) == null ? 0 : Integer.parseInt((parts.group(7) + "00000000").substring(0, 9));
        try {
            Instant time = LocalDate.of(part.applyAsInt(1), part.applyAsInt(2), part.applyAsInt(3))
                    .atTime(part.applyAsInt(4), part.applyAsInt(5), part.applyAsInt(6), nanos)
                    .toInstant(ZoneOffset.of(parts.group(8).toUpperCase(Locale.ROOT)));
            return time.isBefore(FIRST_TIME) || time.isAfter(LAST_TIME) ? null : time;
        } catch (DateTimeException noSuchDate) {
            return null;
        }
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
