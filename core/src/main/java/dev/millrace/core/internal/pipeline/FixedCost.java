package dev.millrace.core.internal.pipeline;

import java.time.Duration;

/** The part of a commit's time that does not depend on its size, such as the wait for a distant replica. */
final class FixedCost {
    /** Between sizes that are closer than this, noise would outweigh the difference. */
    private static final double LEAST_RATIO = 1.5;

    private static final int COMMITS_THAT_AN_ESTIMATE_LASTS = 50;

    private int lastSize;
    private long lastNanos;
    private long nanos;
    private int commitsLeft;

    /** Draws a line through this commit and the one before, and takes the time that it gives for no entries. */
    void measure(int size, Duration took) {
        long now = Math.max(0, took.toNanos());
        commitsLeft = Math.max(0, commitsLeft - 1);
        if (lastSize > 0 && Math.max(size, lastSize) >= LEAST_RATIO * Math.min(size, lastSize)) {
            double perEntry = (double) (now - lastNanos) / (size - lastSize);
            estimate(Math.min(lastNanos, (long) (now - perEntry * size)));
        } else if (size == 1 && !isKnown()) {
            // There is no smaller commit to compare with.
            estimate(now);
        }
        nanos = isKnown() ? Math.min(nanos, now) : 0;
        lastSize = size;
        lastNanos = now;
    }

    private void estimate(long found) {
        nanos = Math.max(0, found);
        commitsLeft = COMMITS_THAT_AN_ESTIMATE_LASTS;
    }

    boolean isKnown() {
        return commitsLeft > 0;
    }

    /** From 0 to 1, of the last commit. It is 0 while the cost is not known. */
    double share() {
        return (double) nanos / Math.max(1, lastNanos);
    }
}
