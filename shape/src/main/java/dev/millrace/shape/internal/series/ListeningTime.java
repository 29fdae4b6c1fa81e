package dev.millrace.shape.internal.series;

import java.time.Duration;
import java.time.InstantSource;
import java.util.function.LongSupplier;

/**
 * Since when a source has been heard without a break. A clock that jumps is a break too: a machine that has slept, or one
 * that learns the time only after it has started, would otherwise take its own absence for silence. Any thread may use it.
 */
public final class ListeningTime {
    private static final long LEAST_JUMP_MILLIS = 2000;

    private final InstantSource clock;
    private final LongSupplier steadyMillis;
    private long since;
    private long skew;
    private long lastLook;

    /** The steady time is never set, and stands still while the machine sleeps. */
    public ListeningTime(InstantSource clock, LongSupplier steadyMillis) {
        this.clock = clock;
        this.steadyMillis = steadyMillis;
        restart();
    }

    /** The steady time of this machine. */
    public static long steadyMillis() {
        return Duration.ofNanos(System.nanoTime()).toMillis();
    }

    public synchronized void restart() {
        since = clock.millis();
        lastLook = steadyMillis.getAsLong();
        skew = since - lastLook;
    }

    long now() {
        return clock.millis();
    }

    synchronized long since() {
        long steady = steadyMillis.getAsLong();
        long skewNow = clock.millis() - steady;
        if (Math.abs(skewNow - skew) >= LEAST_JUMP_MILLIS) {
            // The earliest that the clock can have shown after its jump.
            since = lastLook + skewNow;
        }
        skew = skewNow;
        lastLook = steady;
        return since;
    }
}
