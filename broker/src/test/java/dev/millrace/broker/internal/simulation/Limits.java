package dev.millrace.broker.internal.simulation;

import dev.millrace.broker.internal.protocol.BrokerSettings;
import dev.millrace.broker.internal.state.HeapShares;
import java.time.Duration;
import java.util.function.Consumer;

/** The broker's default settings, for a test to change one or two of. */
public final class Limits {
    private static final BrokerSettings DEFAULTS = BrokerSettings.DEFAULTS;

    public int packetSize = DEFAULTS.maxPacketSize();
    public Duration keepAlive = DEFAULTS.maxKeepAlive();
    public long queuedMessages = DEFAULTS.maxQueuedMessages();
    public int inflight = DEFAULTS.maxInflight();
    public int connections = DEFAULTS.maxConnections();
    public int subscriptions = DEFAULTS.maxSubscriptions();
    public int topicLevels = DEFAULTS.maxTopicLevels();
    public long retainedBytes = DEFAULTS.maxRetainedBytes();
    public long heap = DEFAULTS.memory().heap();

    private Limits() {}

    /** Starts a broker with the changed settings. */
    public static SimulatedBroker broker(Consumer<Limits> change) {
        Limits limits = new Limits();
        change.accept(limits);
        SimulatedBroker broker = new SimulatedBroker(0);
        broker.settings = new BrokerSettings(
                DEFAULTS.node(),
                DEFAULTS.version(),
                limits.packetSize,
                limits.keepAlive,
                limits.queuedMessages,
                limits.inflight,
                limits.connections,
                limits.subscriptions,
                limits.topicLevels,
                limits.retainedBytes,
                new HeapShares(limits.heap));
        return broker.start();
    }
}
