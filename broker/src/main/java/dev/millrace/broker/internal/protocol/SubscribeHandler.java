package dev.millrace.broker.internal.protocol;

import dev.millrace.broker.internal.codec.Packet.Filter;
import dev.millrace.broker.internal.codec.Packet.Request;
import dev.millrace.broker.internal.codec.Packet.RetainHandling;
import dev.millrace.broker.internal.codec.Packet.Subscribe;
import dev.millrace.broker.internal.codec.Packet.Unsubscribe;
import dev.millrace.broker.internal.codec.PacketType;
import dev.millrace.broker.internal.codec.Reason;
import dev.millrace.broker.internal.journal.StateChange;
import dev.millrace.broker.internal.journal.StateChange.RetainedScan;
import dev.millrace.broker.internal.journal.StateChange.Subscribed;
import dev.millrace.broker.internal.journal.StateChange.Unsubscribed;
import dev.millrace.broker.internal.state.BrokerState;
import dev.millrace.broker.internal.state.MqttSession;
import dev.millrace.broker.internal.state.SessionMemory;
import dev.millrace.broker.internal.state.SharedGroup;
import dev.millrace.log.internal.Log;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Answers SUBSCRIBE and UNSUBSCRIBE. */
final class SubscribeHandler {
    private final BrokerSettings settings;
    private final BrokerState state;
    private final Log log;
    private final SystemTopics systemTopics;
    private final LifecycleEvents events;

    SubscribeHandler(
            BrokerSettings settings, BrokerState state, Log log, SystemTopics systemTopics, LifecycleEvents events) {
        this.settings = settings;
        this.state = state;
        this.log = log;
        this.systemTopics = systemTopics;
        this.events = events;
    }

    void subscribe(ConnectedClient client, MessageSender sender, Subscribe packet) {
        MqttSession session = client.session();
        client.replies().checkRoomFor(PacketType.SUBACK, packet.requests().size());
        List<Reason> reasons = new ArrayList<>();
        List<Request> granted = new ArrayList<>();
        List<Request> owedRetained = new ArrayList<>();
        for (Request request : packet.requests()) {
            Reason objection = objectionTo(session, request.filter());
            reasons.add(objection == Reason.SUCCESS ? Reason.granted(request.qos()) : objection); // [MQTT-3.8.4-6]
            if (objection == Reason.SUCCESS) {
                granted.add(request);
                if (add(session, request)) {
                    owedRetained.add(request);
                }
            }
        }
        client.holdIfJournaled();
        client.replies().subscribed(client.outbox().buffer(), packet.packetId(), reasons);
        if (!granted.isEmpty()) {
            events.subscribed(EventSubject.of(session.latest()), granted);
        }
        owedRetained.forEach(request -> sendSystemTopics(session, sender, request));
        sender.pump();
    }

    void unsubscribe(ConnectedClient client, Unsubscribe packet) {
        MqttSession session = client.session();
        client.replies().checkRoomFor(PacketType.UNSUBACK, packet.filters().size());
        List<Reason> reasons = new ArrayList<>();
        List<Filter> removed = new ArrayList<>();
        for (Filter filter : packet.filters()) {
            boolean existed = session.subscription(filter) != null;
            reasons.add(existed ? Reason.SUCCESS : Reason.NO_SUBSCRIPTION_EXISTED);
            if (existed) {
                state.commit(session, new Unsubscribed(session.key(), filter)); // [MQTT-3.10.4-1]
                removed.add(filter);
            }
        }
        client.holdIfJournaled();
        client.replies().unsubscribed(client.outbox().buffer(), packet.packetId(), reasons); // [MQTT-3.10.4-5]
        if (!removed.isEmpty()) {
            events.unsubscribed(EventSubject.of(session.latest()), removed);
        }
    }

    private Reason objectionTo(MqttSession session, Filter filter) {
        int maxLevels = settings.maxTopicLevels();
        int maxSubscriptions = settings.maxSubscriptions();
        if (filter.topics().levels().size() > maxLevels) {
            events.refusedSubscription(
                    EventSubject.of(session.latest()),
                    filter,
                    "it has more than " + maxLevels + " levels (broker.max_topic_levels)");
            return Reason.TOPIC_FILTER_INVALID;
        }
        if (!session.permissions().maySubscribe(filter.topics())) {
            events.authorizationFailed(
                    EventSubject.of(session.latest()),
                    LifecycleEvents.Action.SUBSCRIBE,
                    filter.toString(),
                    session.permissions());
            return Reason.NOT_AUTHORIZED;
        }
        if (session.subscriptions().size() >= maxSubscriptions && session.subscription(filter) == null) {
            events.refusedSubscription(
                    EventSubject.of(session.latest()),
                    filter,
                    "the client has " + maxSubscriptions + " (broker.max_subscriptions)");
            return Reason.QUOTA_EXCEEDED;
        }
        if (session.subscription(filter) == null && !state.memory().allowsSubscription(session, filter)) {
            events.refusedSubscription(EventSubject.of(session.latest()), filter, SessionMemory.FULL);
            return Reason.QUOTA_EXCEEDED;
        }
        return Reason.SUCCESS;
    }

    /** Returns whether the subscription is owed retained messages. */
    private boolean add(MqttSession session, Request request) {
        Filter filter = request.filter();
        if (filter.shareName() != null) {
            SharedGroup group = state.subscriptions().group(filter);
            long key = group == null ? state.newKey() : group.queue().key();
            state.commit(session, new Subscribed(session.key(), request, key, null));
            return false;
        }
        // [MQTT-3.3.1-9] [MQTT-3.3.1-10] [MQTT-3.3.1-11]
        boolean owed = request.retainHandling() == RetainHandling.SEND
                || (request.retainHandling() == RetainHandling.SEND_IF_NOT_EXISTS
                        && session.subscription(filter) == null);
        RetainedScan scan = owed ? new RetainedScan(log.end(), "") : null;
        state.commit(session, new Subscribed(session.key(), request, StateChange.NOBODY, scan));
        return owed;
    }

    private void sendSystemTopics(MqttSession session, MessageSender sender, Request request) {
        int[] identifiers =
                Objects.requireNonNull(session.subscription(request.filter())).identifiers();
        systemTopics.matching(request.filter().topics()).forEach(message -> sender.sendNow(message, true, identifiers));
    }
}
