package dev.millrace.log.internal;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * How much the log keeps.
 *
 * @param maxSize in bytes of records
 * @param keep how long records that nobody holds stay, for replay
 */
public record LogSettings(long maxSize, Duration keep, WhenFull whenFull) {
    public static final LogSettings DEFAULTS = new LogSettings(10L << 30, Duration.ofDays(7), WhenFull.REFUSE);

    private static final long MIN_SIZE = 16 << 10;
    private static final long CENTURY_DAYS = 36_500;

    /** What gives way when holds keep the log near its maximum size. */
    public enum WhenFull {
        REFUSE,
        DROP_OLDEST
    }

    public LogSettings {
        if (maxSize < MIN_SIZE) {
            throw new LogException("log.max_size is " + maxSize + " bytes. Set it to 16KiB or more.");
        }
        if (keep.isNegative()) {
            throw new LogException("log.keep is negative. Set it to 0s or more.");
        }
    }

    /** Every limit that follows from the size then suits the volume too. */
    LogSettings within(Volume volume) {
        long room = Math.max(MIN_SIZE, volume.size() - volume.reserve());
        return new LogSettings(Math.min(maxSize, room), keep, whenFull);
    }

    /** By when the records of that time go, unless someone holds them. Empty if age takes none within a century. */
    public Optional<Instant> expiryOf(Instant time) {
        return keep.toDays() >= CENTURY_DAYS
                ? Optional.empty()
                : Optional.of(time.plus(keep).plusMillis(segmentMillis()));
    }

    long segmentSize() {
        return Math.min(maxSize / 16, 64 << 20);
    }

    /** Saturates, so that "forever" needs no special case. */
    long keepMillis() {
        return TimeUnit.MILLISECONDS.convert(keep);
    }

    /** A segment takes records for this long at most, so that they expire on a quiet node too. */
    long segmentMillis() {
        return Math.max(1000, Math.min(keepMillis() / 8, TimeUnit.DAYS.toMillis(1)));
    }
}
