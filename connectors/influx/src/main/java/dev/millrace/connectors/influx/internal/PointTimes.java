package dev.millrace.connectors.influx.internal;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.EntryPosition;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.record.DataRecord;
import java.time.Instant;

/**
 * Gives a point its time. InfluxDB keeps one point for each series and nanosecond, so the digits that a record's time
 * leaves unused are filled from the record's place in its source. They are the same each time that it is written.
 */
final class PointTimes {
    private static final long NANOS_IN_A_SECOND = 1_000_000_000;
    private static final int NANOS_IN_A_MILLI = 1_000_000;
    private static final int MAX_COUNTER_DIGITS = 15;

    /** Primes, because an offset counts bytes: messages of one size then use every place before any comes again. */
    private static final int PLACES_IN_A_MILLI = 999_983;

    /** No record has a finer time. */
    private static final int PLACES_IN_A_MICRO = 997;

    /** The golden section of a million. Its multiples keep far apart, so the parts of neighbouring messages seldom meet. */
    private static final long STRIDE = 618_033;

    /** Likewise, for the rows of a record that is itself a part. */
    private static final long ROW_STRIDE = 414_213;

    private PointTimes() {}

    /** The row is the place in the record's array, or negative. */
    static long of(DataRecord record, int row) {
        Instant time = record.time();
        int nano = time.getNano();
        int unused = nano % NANOS_IN_A_MILLI == 0 ? PLACES_IN_A_MILLI : PLACES_IN_A_MICRO;
        long place = placeOf(record.entry()) + Math.max(0, record.index()) * STRIDE + Math.max(0, row) * ROW_STRIDE;
        try {
            return Math.addExact(
                    Math.multiplyExact(time.getEpochSecond(), NANOS_IN_A_SECOND), nano + Math.floorMod(place, unused));
        } catch (ArithmeticException e) {
            throw new BadEntryException("InfluxDB cannot hold the time " + time);
        }
    }

    /** Most ids end in a counter, which keeps neighbours apart for sure, where a hash would only most likely. */
    private static long placeOf(Entry entry) {
        EntryPosition position = entry.position();
        if (position != null) {
            return position.offset();
        }
        String id = entry.id();
        int counter = id.length();
        while (counter > 0 && id.length() - counter < MAX_COUNTER_DIGITS && isDigit(id.charAt(counter - 1))) {
            counter--;
        }
        return id.substring(0, counter).hashCode() * STRIDE
                + (counter == id.length() ? 0 : Long.parseLong(id, counter, id.length(), 10));
    }

    private static boolean isDigit(char c) {
        return c >= '0' && c <= '9';
    }
}
