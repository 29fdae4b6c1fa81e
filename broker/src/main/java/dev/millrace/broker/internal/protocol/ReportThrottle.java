package dev.millrace.broker.internal.protocol;

import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Lets reports through in a burst and then at one a second, and tells each how many were left out before it. */
final class ReportThrottle {
    private static final int BURST = 100;
    private static final int MILLIS_PER_REPORT = 1000;

    private long creditMillis = BURST * MILLIS_PER_REPORT;
    private long leftOut;
    private @Nullable LongConsumer waiting;

    void submit(LongConsumer report) {
        if (waiting != null) {
            leftOut++;
        }
        // The newest waits for its turn, so that the count is told even if nothing follows.
        waiting = report;
        tick(0);
    }

    void tick(int millis) {
        creditMillis = Math.min(creditMillis + millis, BURST * MILLIS_PER_REPORT);
        if (creditMillis >= MILLIS_PER_REPORT && waiting != null) {
            creditMillis -= MILLIS_PER_REPORT;
            flush();
        }
    }

    void flush() {
        if (waiting != null) {
            waiting.accept(leftOut);
            waiting = null;
            leftOut = 0;
        }
    }
}
