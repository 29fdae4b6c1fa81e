package dev.millrace.server.internal.node;

import dev.millrace.broker.internal.protocol.BrokerStats;
import dev.millrace.broker.internal.state.Drop;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.log.internal.Log;
import dev.millrace.log.internal.LogStats;
import dev.millrace.server.internal.metrics.Samples;
import dev.millrace.server.internal.store.HeldDirectory;

/** The figures of the broker and its log. */
final class BrokerMetrics {
    private BrokerMetrics() {}

    static void sample(HeldDirectory directory, Samples samples) {
        samples.gauge(
                "millrace_disk_free_bytes",
                "Room on the data directory's file system.",
                directory.path().toFile().getUsableSpace());
    }

    static void sample(BrokerStats broker, Samples samples) {
        samples.gauge("millrace_broker_connections", "Connected clients.", broker.connections());
        samples.gauge("millrace_broker_sessions", "Sessions, with or without a client.", broker.sessions());
        samples.gauge("millrace_broker_subscriptions", "Subscriptions.", broker.subscriptions());
        samples.gauge("millrace_broker_retained_messages", "Retained topics.", broker.retainedMessages());
        samples.gauge("millrace_broker_retained_bytes", "Size of retained messages.", broker.retainedBytes());
        samples.gauge("millrace_broker_queued_messages", "Messages waiting for subscribers.", broker.queuedMessages());
        samples.gauge("millrace_broker_inflight_messages", "Sent, not yet acknowledged.", broker.inflightMessages());
        samples.counter("millrace_broker_connections_accepted", "Clients let in.", broker.connectionsAccepted());
        samples.counter("millrace_broker_connections_refused", "Clients refused.", broker.connectionsRefused());
        samples.counter("millrace_broker_messages_received", "Messages from publishers.", broker.messagesReceived());
        samples.counter("millrace_broker_messages_sent", "Messages to subscribers.", broker.messagesSent());
        samples.counter("millrace_broker_received_bytes", "Bytes from clients.", broker.bytesReceived());
        samples.counter("millrace_broker_sent_bytes", "Bytes to clients.", broker.bytesSent());
        for (Drop reason : Drop.values()) {
            long dropped = broker.dropped().getOrDefault(reason, 0L);
            samples.counter(
                    "millrace_broker_messages_dropped", "Messages let go.", dropped, "reason", Units.show(reason));
        }
    }

    static void sample(Log log, Samples samples) {
        LogStats stats = log.stats();
        samples.gauge("millrace_log_size_bytes", "Size of the records kept.", stats.size());
        samples.gauge(
                "millrace_log_max_size_bytes",
                "The setting log.max_size.",
                log.settings().maxSize());
        samples.gauge("millrace_log_segments", "Segment files.", stats.segments());
        samples.gauge("millrace_log_full", "1 while publishes are refused for lack of room.", log.full() ? 1 : 0);
        samples.gauge("millrace_log_failed", "1 once a sync has failed.", log.failure() == null ? 0 : 1);
        samples.gauge(
                "millrace_log_longest_sync_seconds",
                "The slowest sync.",
                stats.maxSyncTime().toNanos() / 1e9);
        samples.counter("millrace_log_syncs", "Syncs.", stats.syncs());
        samples.counter(
                "millrace_log_sync_seconds",
                "Time spent in syncs.",
                stats.syncTime().toNanos() / 1e9);
        samples.counter("millrace_log_dropped_bytes", "Deleted before an integration read them.", stats.droppedBytes());
        samples.counter("millrace_log_damaged_bytes", "Found damaged or missing.", stats.damagedBytes());
    }
}
