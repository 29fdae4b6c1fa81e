package dev.millrace.broker.internal.protocol;

import dev.millrace.broker.internal.state.Drop;
import java.util.Map;

/**
 * The broker's figures at one moment. Those from {@code connectionsAccepted} on count since it started.
 *
 * @param connections clients that have been let in and are still there
 * @param sessions with or without a client
 */
public record BrokerStats(
        int connections,
        int sessions,
        int subscriptions,
        int retainedMessages,
        long retainedBytes,
        long queuedMessages,
        long inflightMessages,
        long connectionsAccepted,
        long connectionsRefused,
        long messagesReceived,
        long messagesSent,
        long bytesReceived,
        long bytesSent,
        Map<Drop, Long> dropped) {}
