package dev.millrace.core.internal.query;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import org.jspecify.annotations.Nullable;

/** Writes dates and times as SQL databases do: without trailing zeros, and quickly enough for millions of rows. */
public final class TimeText {
    private TimeText() {}

    /** Returns null for a value that is no infinity. */
    public static @Nullable String infinity(Object value) {
        if (value.equals(Instant.MAX) || value.equals(LocalDateTime.MAX) || value.equals(LocalDate.MAX)) {
            return "infinity";
        }
        boolean least = value.equals(Instant.MIN) || value.equals(LocalDateTime.MIN) || value.equals(LocalDate.MIN);
        return least ? "-infinity" : null;
    }

    /** The hours may exceed 23. */
    public static StringBuilder clock(StringBuilder out, long seconds, int nanos) {
        padded(out, seconds / 3600, 2).append(':');
        padded(out, seconds / 60 % 60, 2).append(':');
        padded(out, seconds % 60, 2);
        if (nanos > 0) {
            int digits = 9;
            int fraction = nanos;
            for (; fraction % 10 == 0; fraction /= 10) {
                digits--;
            }
            padded(out.append('.'), fraction, digits);
        }
        return out;
    }

    public static StringBuilder padded(StringBuilder out, long number, int digits) {
        if (digits == 2 && number < 100) {
            return out.append((char) ('0' + (int) number / 10)).append((char) ('0' + (int) number % 10));
        }
        long bound = 10;
        for (int i = 1; i < digits; i++, bound *= 10) {
            if (number < bound) {
                out.append('0');
            }
        }
        return out.append(number);
    }
}
