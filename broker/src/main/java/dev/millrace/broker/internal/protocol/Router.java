package dev.millrace.broker.internal.protocol;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.broker.internal.access.Permissions;
import dev.millrace.broker.internal.codec.Packet.Request;
import dev.millrace.broker.internal.codec.ProtocolException;
import dev.millrace.broker.internal.codec.Reason;
import dev.millrace.broker.internal.journal.ApplicationMessage;
import dev.millrace.broker.internal.journal.PendingDelivery;
import dev.millrace.broker.internal.journal.StateChange;
import dev.millrace.broker.internal.journal.StateChange.Published;
import dev.millrace.broker.internal.journal.StateChange.Target;
import dev.millrace.broker.internal.protocol.SubscriptionMatches.Match;
import dev.millrace.broker.internal.state.BrokerState;
import dev.millrace.broker.internal.state.Drop;
import dev.millrace.broker.internal.state.MessageQueue;
import dev.millrace.broker.internal.state.MqttSession;
import dev.millrace.broker.internal.state.Recipient;
import dev.millrace.broker.internal.state.SessionSubscription;
import dev.millrace.broker.internal.state.SharedGroup;
import dev.millrace.log.internal.Log;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Takes a message to the log and to its subscribers. At QoS 1 and 2 it goes through their queues. At QoS 0 it goes
 * straight to the socket, and joins a queue only where the subscriber has fallen behind.
 */
final class Router {
    /** How far behind a subscriber may be before its QoS 0 messages are dropped rather than logged for it. */
    private static final long MAX_QOS_0_BACKLOG_BYTES = 64 << 20;

    /** The least that a record adds to a message's own bytes, so that no message seems larger than its stored equal. */
    private static final int RECORD_OVERHEAD = 30;

    private final BrokerState state;
    private final Log log;
    private final Predicate<String> wanted;
    private final int maxTopicLevels;
    private final long maxQueuedMessages;
    private final long maxQos0Backlog;
    private final SubscriptionMatches matches;
    private final List<Target> targets = new ArrayList<>();
    private final List<Recipient> toPump = new ArrayList<>();
    private @Nullable Consumer<ApplicationMessage> watcher;

    /** @param wanted whether an integration reads the topic, so that even QoS 0 must be logged */
    Router(BrokerState state, Log log, Predicate<String> wanted, int maxTopicLevels, long maxQueuedMessages) {
        this.state = state;
        this.log = log;
        this.wanted = wanted;
        this.maxTopicLevels = maxTopicLevels;
        this.maxQueuedMessages = maxQueuedMessages;
        this.maxQos0Backlog = Math.min(MAX_QOS_0_BACKLOG_BYTES, log.settings().maxSize() / 16);
        this.matches = new SubscriptionMatches(state.subscriptions().tree());
    }

    void watch(@Nullable Consumer<ApplicationMessage> watcher) {
        this.watcher = watcher;
    }

    static boolean mayPublish(Permissions permissions, String topic) {
        return permissions.mayPublish(topic) && !SystemTopics.isReserved(topic);
    }

    void checkDepth(String topic) {
        if (topic.length() >= maxTopicLevels
                && topic.chars().filter(c -> c == '/').count() >= maxTopicLevels) {
            throw new ProtocolException(
                    Reason.TOPIC_NAME_INVALID,
                    "the topic " + quote(topic) + " has more than " + maxTopicLevels
                            + " levels (broker.max_topic_levels)");
        }
    }

    /** Whether the message asks to be retained and there is no room, which is counted. */
    boolean refusesToRetain(ApplicationMessage message) {
        if (!message.retain() || message.content().payload().length == 0) {
            return false;
        }
        int size = RECORD_OVERHEAD
                + message.sender().encoded().length
                + message.topic().utf8().length
                + message.content().properties().length
                + message.content().payload().length;
        boolean refuses =
                !state.retained().hasRoom(message.sender(), message.topic().name(), size);
        if (refuses) {
            state.drops().count(Drop.RETAINED_FULL, 1, message.topic().name());
        }
        return refuses;
    }

    /** Returns false, having done nothing, for a QoS 1 or 2 message that the log has no room for. */
    boolean publish(ApplicationMessage message, @Nullable MqttSession publisher, int packetId) {
        boolean room = log.hasRoomFor(message.content().payload().length) && log.failure() == null;
        boolean mustLog = message.qos() > 0
                || message.retain()
                || wanted.test(message.topic().name());
        if (mustLog && !room) {
            state.drops().count(Drop.LOG_FULL, 1, message.topic().name());
            if (message.qos() > 0) {
                return false;
            }
        }
        show(message);
        route(message, publisher, room);
        if (room && (mustLog || !targets.isEmpty())) {
            boolean opensExchange = message.qos() == 2 && publisher != null;
            commit(
                    message,
                    opensExchange ? Objects.requireNonNull(publisher).key() : StateChange.NOBODY,
                    opensExchange ? packetId : 0);
        }
        return true;
    }

    /** A will is session state, for which the log keeps room. */
    void publishWill(ApplicationMessage message, MqttSession session) {
        show(message);
        route(message, session, true);
        commit(message, session.key(), 0);
    }

    /** Sends a QoS 0 message to those who can take it now, and leaves no trace. */
    void announce(ApplicationMessage message) {
        route(message, null, false);
    }

    /** Deals a group's queue out to its members, for as long as one has room. */
    void drain(SharedGroup group) {
        while (!group.queue().isEmpty()) {
            SessionSubscription member = group.nextReady();
            if (member == null
                    || !Objects.requireNonNull(member.session().recipient()).takeFrom(group, member)) {
                return;
            }
        }
    }

    private void show(ApplicationMessage message) {
        if (watcher != null) {
            watcher.accept(message);
        }
    }

    private void route(ApplicationMessage message, @Nullable MqttSession publisher, boolean mayQueue) {
        targets.clear();
        toPump.clear();
        matches.find(message.topic().name(), publisher);
        for (Match match : matches.sessions()) {
            toSession(message, match, mayQueue);
        }
        for (SharedGroup group : matches.groups()) {
            toGroup(message, group, mayQueue);
        }
    }

    private void toSession(ApplicationMessage message, Match match, boolean mayQueue) {
        int qos = Math.min(message.qos(), match.qos()); // [MQTT-3.8.4-8]
        boolean retain = message.retain() && match.retainAsPublished(); // [MQTT-3.3.1-12] [MQTT-3.3.1-13]
        MqttSession session = match.session();
        Recipient recipient = session.recipient();
        if (qos == 0 && recipient != null && recipient.isCaughtUp() && recipient.hasMemoryFor(message)) {
            recipient.sendNow(message, retain, match.subscriptionIds());
        } else if (!session.permissions().mayReceive(message.topic().name())) {
            state.drops().countWithheld(session);
        } else if (qos > 0 || (recipient != null && takesQos0(session.queue(), mayQueue))) {
            targets.add(new Target(session.key(), qos, retain, match.subscriptionIds()));
            if (recipient != null) {
                toPump.add(recipient);
            }
        }
    }

    private void toGroup(ApplicationMessage message, SharedGroup group, boolean mayQueue) {
        SessionSubscription partial = group.partialMemberFor(message.topic().name());
        if (partial != null) {
            toMember(message, partial, mayQueue);
        } else if (group.hasFullMember()) {
            toFullMembers(message, group, mayQueue);
        }
    }

    /** A queue holds a message once, so a member that another subscription has given it gets no second copy. */
    private void toMember(ApplicationMessage message, SessionSubscription member, boolean mayQueue) {
        Request request = member.request();
        long queue = member.session().key();
        int qos = Math.min(message.qos(), request.qos());
        targets.removeIf(target -> target.queue() == queue && target.qos() < qos);
        if (targets.stream().noneMatch(target -> target.queue() == queue)) {
            toSession(
                    message,
                    new Match(member.session(), qos, request.retainAsPublished(), member.identifiers()),
                    mayQueue);
        }
    }

    private void toFullMembers(ApplicationMessage message, SharedGroup group, boolean mayQueue) {
        SessionSubscription member = message.qos() == 0 && group.queue().isEmpty() ? group.nextReady() : null;
        if (member != null
                && Objects.requireNonNull(member.session().recipient()).hasMemoryFor(message)) {
            boolean retain = message.retain() && member.request().retainAsPublished();
            Objects.requireNonNull(member.session().recipient()).sendNow(message, retain, member.identifiers());
        } else if (message.qos() > 0 || (group.anyConnected() && takesQos0(group.queue(), mayQueue))) {
            targets.add(new Target(group.queue().key(), message.qos(), message.retain(), PendingDelivery.NO_IDS));
        }
    }

    /** A QoS 0 message never pushes another out of a full queue. */
    private boolean takesQos0(MessageQueue queue, boolean mayQueue) {
        boolean takes = mayQueue && queue.bytes() < maxQos0Backlog && queue.size() < maxQueuedMessages;
        if (!takes) {
            state.drops().count(Drop.SLOW_SUBSCRIBER, 1, queue.owner());
        }
        return takes;
    }

    private void commit(ApplicationMessage message, long session, int packetId) {
        boolean retained = message.retain() && !refusesToRetain(message);
        List<Target> listed = targets.size() == 1 ? List.of(targets.get(0)) : List.copyOf(targets);
        state.commit(new Published(message, retained, session, packetId, listed));
        for (Recipient recipient : toPump) {
            recipient.pump();
        }
        for (SharedGroup group : matches.groups()) {
            drain(group);
        }
    }
}
