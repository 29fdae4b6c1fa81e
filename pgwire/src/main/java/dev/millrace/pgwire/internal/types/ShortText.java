package dev.millrace.pgwire.internal.types;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import tools.jackson.core.io.NumberOutput;

/**
 * Writes the commonest values in the text format straight into an array, since a String for each would cost more than its
 * digits do. Each method returns the position after what it wrote, or {@link #DECLINED}.
 */
final class ShortText {
    static final int DECLINED = -1;

    /** Room for any number or time. */
    static final int MAX_BYTES = 64;

    private static final int PLACES = 4;
    private static final int SCALE = 10_000;

    /** Below it, four places make at most 15 digits. No other decimal that short is read as the same double. */
    private static final double FEW_DIGITS = 1e11;

    private static final int MICRO_PLACES = 6;

    private ShortText() {}

    /** There must be room for {@link #MAX_BYTES}. */
    static int write(Object value, ZoneId zone, byte[] out, int at) {
        if (value instanceof Double number) {
            return fewPlaces(number, out, at);
        } else if (value instanceof Long number) {
            return NumberOutput.outputLong(number, out, at);
        } else if (value instanceof Integer number) {
            return NumberOutput.outputInt(number, out, at);
        } else if (value instanceof Instant instant && !instant.equals(Instant.MAX) && !instant.equals(Instant.MIN)) {
            return time(instant, zone, out, at);
        }
        return DECLINED;
    }

    /** There must be room for a byte for each character. */
    static int ascii(String text, byte[] out, int at) {
        for (int i = 0; i < text.length(); i++) {
            char character = text.charAt(i);
            if (character > Byte.MAX_VALUE) {
                return DECLINED;
            }
            out[at + i] = (byte) character;
        }
        return at + text.length();
    }

    private static int fewPlaces(double number, byte[] out, int at) {
        double size = Math.abs(number);
        long scaled = (long) (size * SCALE + 0.5);
        if (size >= FEW_DIGITS || (double) scaled / SCALE != size) {
            return DECLINED;
        }
        if (Double.doubleToRawLongBits(number) < 0) {
            out[at++] = '-';
        }
        return fraction((int) (scaled % SCALE), PLACES, out, NumberOutput.outputLong(scaled / SCALE, out, at));
    }

    /** Of an Instant, a LocalDateTime or a LocalDate that is no infinity. */
    static int time(Object value, ZoneId zone, byte[] out, int at) {
        ZoneOffset offset = null;
        LocalDateTime time;
        if (value instanceof Instant instant) {
            offset = zone.getRules().getOffset(instant);
            time = LocalDateTime.ofEpochSecond(instant.getEpochSecond(), instant.getNano(), offset);
        } else {
            time = value instanceof LocalDate date ? date.atStartOfDay() : (LocalDateTime) value;
        }
        int year = time.getYear();
        int shown = year > 0 ? year : 1 - year;
        at = shown < 10_000
                ? pair(shown % 100, out, pair(shown / 100, out, at))
                : NumberOutput.outputInt(shown, out, at);
        at = field('-', time.getMonthValue(), out, at);
        at = field('-', time.getDayOfMonth(), out, at);
        if (!(value instanceof LocalDate)) {
            at = field(' ', time.getHour(), out, at);
            at = field(':', time.getMinute(), out, at);
            at = field(':', time.getSecond(), out, at);
            // Some clients read no more than PostgreSQL's six digits.
            at = fraction(time.getNano() / 1000, MICRO_PLACES, out, at);
        }
        if (offset != null) {
            int seconds = Math.abs(offset.getTotalSeconds());
            at = field(offset.getTotalSeconds() < 0 ? '-' : '+', seconds / 3600, out, at);
            at = seconds % 3600 == 0 ? at : field(':', seconds / 60 % 60, out, at);
            at = seconds % 60 == 0 ? at : field(':', seconds % 60, out, at);
        }
        return year > 0 ? at : ascii(" BC", out, at);
    }

    /** Without trailing zeros, and without a point if nothing else is left. */
    private static int fraction(int digits, int places, byte[] out, int at) {
        if (digits == 0) {
            return at;
        }
        for (; digits % 10 == 0; digits /= 10) {
            places--;
        }
        out[at] = '.';
        for (int i = places; i > 0; i--, digits /= 10) {
            out[at + i] = (byte) ('0' + digits % 10);
        }
        return at + 1 + places;
    }

    private static int field(char before, int number, byte[] out, int at) {
        out[at] = (byte) before;
        return pair(number, out, at + 1);
    }

    private static int pair(int number, byte[] out, int at) {
        out[at] = (byte) ('0' + number / 10);
        out[at + 1] = (byte) ('0' + number % 10);
        return at + 2;
    }
}
