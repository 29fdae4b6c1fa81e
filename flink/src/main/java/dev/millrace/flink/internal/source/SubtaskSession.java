package dev.millrace.flink.internal.source;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.connectors.mqtt.internal.client.BrokerException;
import dev.millrace.connectors.mqtt.internal.client.PublishingClient;
import dev.millrace.connectors.mqtt.internal.client.ReceivedPublish;
import dev.millrace.connectors.mqtt.internal.client.SessionSettings;
import dev.millrace.connectors.mqtt.internal.client.SubscribingClient;
import dev.millrace.core.internal.message.TopicFilter;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One persistent session, with the messages from it that wait for a checkpoint. */
final class SubtaskSession implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SubtaskSession.class);
    private static final int QOS_0_CAPACITY = 10_000;

    private final SourceSettings settings;
    private final String clientId;
    private final SubscribingClient subscriber;
    private final TopicFilter filter;
    private final boolean literalFilter;
    private final Unacknowledged held = new Unacknowledged();
    private final WindowWatch window = new WindowWatch();
    private boolean warnedOfWindow;
    private boolean warnedOfStranger;

    private SubtaskSession(SourceSettings settings, int index, Runnable onNews) {
        SessionSettings session = settings.client().session(index, false);
        String topicFilter = settings.subscription().topicFilter();
        this.settings = settings;
        clientId = session.clientId();
        filter = TopicFilter.parse(topicFilter);
        // Some brokers give meaning to a prefix, such as $queue/, that the messages' topics then lack.
        literalFilter = !topicFilter.startsWith("$");
        subscriber = new SubscribingClient(settings.client().remote(), session, QOS_0_CAPACITY, onNews);
    }

    static SubtaskSession open(SourceSettings settings, int index, Runnable onNews) {
        return new SubtaskSession(settings, index, onNews).subscribed();
    }

    /** Takes over the session of a subtask that no longer exists, or gives null if the broker has none. */
    static @Nullable SubtaskSession adopt(SourceSettings settings, int index, Runnable onNews) {
        SubtaskSession session;
        try {
            session = new SubtaskSession(settings, index, onNews);
        } catch (BrokerException e) {
            if (e.kind() != BrokerException.Kind.REFUSED) {
                throw e;
            }
            // A broker may admit only the client ids that it was told of.
            LOG.warn("{} cannot look for a session of subtask {}: {}", settings.client(), index, e.getMessage());
            return null;
        }
        if (session.subscriber.sessionPresent()) {
            LOG.info("Taking over the session {}, which a higher parallelism left behind.", session.clientId);
            return session.subscribed();
        }
        // MQTT cannot ask for a session without making one, and a clean login removes it again.
        session.close();
        PublishingClient.probe(settings.client().remote(), session.clientId);
        return null;
    }

    private SubtaskSession subscribed() {
        try {
            subscriber.subscribe(settings.subscription());
            return this;
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /** Never waits, and throws once the connection is lost. */
    @Nullable
    ReceivedPublish poll() {
        return subscriber.poll(Duration.ZERO);
    }

    /** False for what comes from a subscription that an earlier job left in the session. */
    boolean wants(String topic) {
        if (!literalFilter || filter.matches(topic)) {
            return true;
        }
        if (!warnedOfStranger) {
            warnedOfStranger = true;
            LOG.warn(
                    "Discarding messages such as {}, which {} does not match: the session {} has an older "
                            + "subscription. Give each job its own client_id.",
                    quote(topic),
                    quote(filter.toString()),
                    clientId);
        }
        return false;
    }

    void hold(ReceivedPublish delivery) {
        held.add(delivery.acknowledgement());
        window.messageArrived(System.nanoTime());
    }

    int unacknowledged() {
        return held.size();
    }

    void checkpointStarted(long checkpoint) {
        held.cover(checkpoint);
    }

    void checkpointCompleted(long checkpoint) {
        if (window.isTheLimit(held.size(), System.nanoTime()) && !warnedOfWindow) {
            warnedOfWindow = true;
            LOG.warn(
                    "The broker's in-flight window seems to limit {} to {} messages a checkpoint. Checkpoint more "
                            + "often, add subtasks to a shared_group, or raise the window: max_inflight_messages in Mosquitto, "
                            + "broker.max_inflight in Millrace.",
                    clientId,
                    held.size());
        }
        held.acknowledge(checkpoint);
    }

    @Override
    public void close() {
        subscriber.close();
    }
}
