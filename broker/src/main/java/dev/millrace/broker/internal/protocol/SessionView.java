package dev.millrace.broker.internal.protocol;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A session as an operator sees it.
 *
 * @param sessionId new with each connection, and the same as in that connection's lifecycle events
 * @param protocolVersion null, like the two after it, while no client is connected
 * @param expiresAt null while a client is connected, and for a session that never expires
 * @param dropped messages that its full queue has let go since the broker started
 */
public record SessionView(
        String sessionId,
        String clientId,
        boolean connected,
        String ipAddress,
        @Nullable String username,
        @Nullable String clientCertCn,
        @Nullable Integer protocolVersion,
        @Nullable Integer keepAlive,
        @Nullable Instant connectedAt,
        boolean persistent,
        @Nullable Instant expiresAt,
        List<Subscribed> subscriptions,
        long queued,
        int inflight,
        long dropped) {

    /** The filter is as the client wrote it, {@code $share/name/} included. */
    public record Subscribed(String topicFilter, int qos) {}
}
