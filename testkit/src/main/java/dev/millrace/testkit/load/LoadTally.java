package dev.millrace.testkit.load;

import java.util.stream.IntStream;

/** The counts and the clock of one run. Only the run's thread touches it. */
final class LoadTally {
    int connected;
    long sent;
    long acknowledged;
    long refused;
    /** Exchanges that have ended, well or badly. */
    long settled;

    long delivered;

    private final IntStream.Builder latencies = IntStream.builder();
    private long startNanos = System.nanoTime();

    void restartClock() {
        startNanos = System.nanoTime();
    }

    long startNanos() {
        return startNanos;
    }

    long micros() {
        return (System.nanoTime() - startNanos) / 1000;
    }

    /** Grows whenever anything happens. */
    long progress() {
        return connected + sent + acknowledged + settled + delivered;
    }

    void recordLatency(long dueMicros) {
        latencies.add((int) (micros() - dueMicros));
    }

    int[] sortedLatencies() {
        return latencies.build().sorted().toArray();
    }
}
