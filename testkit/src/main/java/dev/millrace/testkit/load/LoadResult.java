package dev.millrace.testkit.load;

import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What happened to a load.
 *
 * @param acknowledged by PUBACK or PUBREC
 * @param refused with an MQTT 5 failure code
 * @param delivered to all subscribers together
 * @param startNanos {@link System#nanoTime} at the first publish
 * @param seconds from the first publish to the last acknowledgement or delivery
 * @param problem null if every message was accepted, and delivered once and in order
 */
public record LoadResult(
        long acknowledged,
        long refused,
        long delivered,
        long startNanos,
        double seconds,
        @Nullable String problem,
        long firstSequence,
        List<Sent> publishers,
        int[] sortedLatencyMicros) {

    static final String STOPPED = "the run was stopped";

    /** One publisher's messages. Bit 0 stands for the first sequence number. */
    public record Sent(int count, BitSet acknowledged) {}

    public long sent() {
        return publishers.stream().mapToLong(Sent::count).sum();
    }

    /** The first sequence number that no publisher has used. */
    public long nextSequence() {
        return firstSequence + publishers.stream().mapToInt(Sent::count).max().orElse(0);
    }

    /** The delivery latency at a quantile such as 0.99, for a run with a fixed rate and subscribers. */
    public double latencyMillis(double quantile) {
        return sortedLatencyMicros[(int) ((sortedLatencyMicros.length - 1) * quantile)] / 1e3;
    }

    public LoadResult orFail() {
        if (problem != null) {
            throw new IllegalStateException("The load failed: " + this);
        }
        return this;
    }

    /** For an endless run, in which nothing must have gone wrong before it was stopped. */
    public LoadResult stoppedOrFail() {
        return STOPPED.equals(problem) ? this : orFail();
    }

    @Override
    public String toString() {
        return "%s (sent %d, acknowledged %d, delivered %d)"
                .formatted(problem == null ? "complete" : problem, sent(), acknowledged, delivered);
    }
}
