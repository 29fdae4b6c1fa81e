package dev.millrace.broker.internal.protocol;

import dev.millrace.broker.internal.state.HeapShares;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The broker's names for itself, and its limits.
 *
 * @param maxKeepAlive told to MQTT 5 clients that ask for longer, or for none
 * @param maxQueuedMessages for each session or shared group; past it the oldest go
 * @param maxInflight unacknowledged messages sent to one client, unless it asks for fewer
 * @param maxSubscriptions for each session
 * @param memory the limits that follow the heap
 */
public record BrokerSettings(
        String node,
        String version,
        int maxPacketSize,
        @Nullable Duration maxKeepAlive,
        long maxQueuedMessages,
        int maxInflight,
        int maxConnections,
        int maxSubscriptions,
        int maxTopicLevels,
        long maxRetainedBytes,
        HeapShares memory) {

    public static final BrokerSettings DEFAULTS = defaults(HeapShares.ofThisProcess());

    private static BrokerSettings defaults(HeapShares memory) {
        return new BrokerSettings(
                "embedded",
                "embedded",
                16 << 20,
                null,
                1_000_000,
                65_535,
                memory.connections(),
                10_000,
                128,
                256L << 20,
                memory);
    }

    /** Sessions outlive connections, so there may be more of them. */
    public long maxSessions() {
        return 10L * maxConnections;
    }
}
