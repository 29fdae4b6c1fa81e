package dev.millrace.broker.internal.protocol;

import dev.millrace.broker.internal.journal.ApplicationMessage;
import dev.millrace.broker.internal.journal.StateChange;
import dev.millrace.broker.internal.journal.StateChange.Disconnected;
import dev.millrace.broker.internal.journal.StateChange.Retained;
import dev.millrace.broker.internal.state.BrokerState;
import dev.millrace.broker.internal.state.MqttSession;
import dev.millrace.broker.internal.state.SessionSubscription;
import dev.millrace.broker.internal.transport.TrafficCounters;
import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.EntryPosition;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.TopicFilter;
import dev.millrace.log.internal.Log;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Copies out what operators may see of the broker. It belongs to the event loop, and changes nothing. */
public final class Inspector {
    private static final int RETAINED_BYTES_AT_A_TIME = 256 << 10;

    private final Log log;
    private final InstantSource clock;
    private final String node;
    private final BrokerState state;
    private final SessionLifecycle lifecycle;
    private final TrafficCounters traffic;
    private final LifecycleEvents events;

    Inspector(
            BrokerState state,
            SessionLifecycle lifecycle,
            TrafficCounters traffic,
            LifecycleEvents events,
            Log log,
            InstantSource clock,
            String node) {
        this.state = state;
        this.lifecycle = lifecycle;
        this.traffic = traffic;
        this.events = events;
        this.clock = clock;
        this.node = node;
        this.log = log;
    }

    public BrokerStats stats() {
        return new BrokerStats(
                lifecycle.online(),
                state.sessions().size(),
                state.subscriptions().count(),
                state.retained().size(),
                state.retained().bytes(),
                state.queuedMessages(),
                state.inflightMessages(),
                traffic.connectionsAccepted,
                traffic.connectionsRefused,
                traffic.messagesReceived,
                traffic.messagesSent,
                traffic.bytesReceived,
                traffic.bytesSent,
                state.drops().totals());
    }

    /** In order of client id. */
    public List<SessionView> sessions(@Nullable String afterClientId, int limit) {
        return state.sessions().tailMap(afterClientId == null ? "" : afterClientId, false).values().stream()
                .limit(limit)
                .map(this::view)
                .toList();
    }

    /** The next few retained messages that match, in order of topic. */
    public List<Message> retained(TopicFilter filter, String afterTopic) {
        List<Message> messages = new ArrayList<>();
        long bytes = 0;
        for (Retained next = state.retained().next(filter, afterTopic);
                next != null && bytes < RETAINED_BYTES_AT_A_TIME;
                next = state.retained().next(filter, next.topic())) {
            ApplicationMessage message = next.expiresAt() < clock.millis() ? null : state.read(next.message());
            if (message != null) {
                long offset = next.message().id();
                EntryPosition position = new EntryPosition(log.epochAt(Math.max(offset, log.start())), offset);
                messages.add(message.toMessage(position.id(), position, node));
                bytes += next.message().size();
            }
        }
        return messages;
    }

    public boolean retains(String topic) {
        Retained retained = state.retained().get(topic);
        return retained != null && retained.expiresAt() >= clock.millis();
    }

    public List<Event> recentEvents() {
        return events.recent().stream()
                .map(event -> event.toEvent("example", null, node))
                .toList();
    }

    Optional<MqttSession> find(String sessionId) {
        return state.sessions().values().stream()
                .filter(session -> session.latest().id().toString().equals(sessionId))
                .findAny();
    }

    private SessionView view(MqttSession session) {
        Client client = session.latest().sender().client();
        ConnectedClient online = lifecycle.client(session);
        Disconnected absence = session.absence();
        return new SessionView(
                session.latest().id().toString(),
                session.clientId(),
                online != null,
                session.latest().address(),
                client.username(),
                client.certificateCn(),
                online == null ? null : online.version().level(),
                online == null ? null : online.keepAliveSeconds(),
                online == null ? null : online.since(),
                session.latest().expirySeconds() > 0,
                absence == null || absence.expiresAt() == StateChange.NEVER
                        ? null
                        : Instant.ofEpochMilli(absence.expiresAt()),
                session.subscriptions().stream()
                        .map(SessionSubscription::request)
                        .map(request ->
                                new SessionView.Subscribed(request.filter().toString(), request.qos()))
                        .toList(),
                session.queue().size(),
                session.inflight().size(),
                session.queue().dropped());
    }
}
