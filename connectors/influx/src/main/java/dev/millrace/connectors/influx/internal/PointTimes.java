package dev.millrace.connectors.influx.internal;

import dev.millrace.core.internal.Recent;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.EntryPosition;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.record.RecordKeys;
import java.time.Instant;
import java.util.Map;

/**
 * Gives one integration's points their times. InfluxDB keeps one point for each series and nanosecond, so the digits that
 * a record's time leaves unused are filled from the record's place in its source. They are the same each time that it is
 * written. There are more places than digits, so a point that would take a recent one's nanosecond is refused.
 */
final class PointTimes {
    private static final long NANOS_IN_A_SECOND = 1_000_000_000;
    private static final int NANOS_IN_A_MILLI = 1_000_000;
    private static final int MAX_COUNTER_DIGITS = 15;
    private static final int REMEMBERED_POINTS = 20_000;

    /** Primes, because an offset counts bytes: messages of one size then use every place before any comes again. */
    private static final int PLACES_IN_A_MILLI = 999_983;

    /** No record has a finer time. */
    private static final int PLACES_IN_A_MICRO = 997;

    /** The golden section of a million. Its multiples keep far apart, so the parts of neighbours seldom meet. */
    private static final long STRIDE = 618_033;

    /** Odd and without a pattern, so that every bit of a hash counts. */
    private static final long MIXER = 0x9E3779B97F4A7C15L;

    /** From a hash of the series and the time to one of the record and its row. */
    private final Map<Long, Long> owners = Recent.map(REMEMBERED_POINTS);

    /** The row is the place in the record's array, or negative. Throws {@link BadEntryException}. */
    long take(CharSequence series, DataRecord record, int row) {
        long nanos = nanosOf(record, row);
        long claimant = hash(RecordKeys.of(record), row);
        Long owner;
        synchronized (owners) {
            owner = owners.putIfAbsent(hash(series, nanos), claimant);
        }
        if (owner != null && owner != claimant) {
            throw new BadEntryException("it would replace another point of its series at " + record.time()
                    + "; add to key what tells them apart, and retry it");
        }
        return nanos;
    }

    private static long hash(CharSequence text, long seed) {
        long hash = seed * MIXER;
        for (int i = 0; i < text.length(); i++) {
            hash = (Long.rotateLeft(hash, Integer.SIZE) ^ text.charAt(i)) * MIXER;
        }
        return hash;
    }

    private static long nanosOf(DataRecord record, int row) {
        Instant time = record.time();
        int nano = time.getNano();
        int unused = nano % NANOS_IN_A_MILLI == 0 ? PLACES_IN_A_MILLI : PLACES_IN_A_MICRO;
        try {
            return Math.addExact(
                    Math.multiplyExact(time.getEpochSecond(), NANOS_IN_A_SECOND),
                    nano + Math.floorMod(placeOf(record, row), unused));
        } catch (ArithmeticException e) {
            throw new BadEntryException("InfluxDB cannot hold the time " + time);
        }
    }

    /** An element takes at least a byte of its entry, so in a log its index is a place that no other entry has. */
    private static long placeOf(DataRecord record, int row) {
        Entry entry = record.entry();
        EntryPosition position = entry.position();
        long place = position == null ? placeOf(entry.idOfWhole()) : position.offset();
        long step = position == null ? STRIDE : 1;
        for (int index : new int[] {entry.part(), record.index(), row}) {
            if (index >= 0) {
                place += index * step;
                step = step * STRIDE % PLACES_IN_A_MILLI;
            }
        }
        return place;
    }

    /** Most ids end in a counter, which keeps neighbours apart for sure, where a hash would only most likely. */
    private static long placeOf(String id) {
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
