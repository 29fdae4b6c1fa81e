package dev.millrace.broker.internal.protocol;

import dev.millrace.broker.internal.codec.Packet.Acknowledgement;
import dev.millrace.broker.internal.codec.Packet.Filter;
import dev.millrace.broker.internal.codec.Packet.Request;
import dev.millrace.broker.internal.codec.PacketType;
import dev.millrace.broker.internal.codec.ProtocolException;
import dev.millrace.broker.internal.codec.Reason;
import dev.millrace.broker.internal.codec.ReplyEncoder;
import dev.millrace.broker.internal.journal.ApplicationMessage;
import dev.millrace.broker.internal.journal.PendingDelivery;
import dev.millrace.broker.internal.journal.StateChange;
import dev.millrace.broker.internal.journal.StateChange.Dequeued;
import dev.millrace.broker.internal.journal.StateChange.Exchanged;
import dev.millrace.broker.internal.journal.StateChange.Retained;
import dev.millrace.broker.internal.journal.StateChange.RetainedDone;
import dev.millrace.broker.internal.journal.StateChange.RetainedScan;
import dev.millrace.broker.internal.journal.StateChange.Sent;
import dev.millrace.broker.internal.journal.StateChange.SentRetained;
import dev.millrace.broker.internal.journal.StateChange.Step;
import dev.millrace.broker.internal.protocol.PublishWriter.Ready;
import dev.millrace.broker.internal.state.BrokerState;
import dev.millrace.broker.internal.state.Inflight;
import dev.millrace.broker.internal.state.MessageQueue;
import dev.millrace.broker.internal.state.MqttSession;
import dev.millrace.broker.internal.state.Recipient;
import dev.millrace.broker.internal.state.SessionSubscription;
import dev.millrace.broker.internal.state.SharedGroup;
import dev.millrace.broker.internal.transport.NetworkConnection;
import dev.millrace.broker.internal.transport.Outbox;
import java.time.InstantSource;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Sends one client its messages, at the pace of its socket and its acknowledgements. What it left unfinished last time
 * goes first, then the retained messages of new subscriptions, then its queue, then the queues of its groups.
 */
final class MessageSender implements Recipient {
    /** Then other clients get their turn. */
    private static final int MAX_STEPS_AT_A_TIME = 1024;

    /** Each client's window once all together have their share of the heap in flight. At twice the share it is 1. */
    private static final int SMALL_WINDOW = 20;

    private final InstantSource clock;
    private final BrokerState state;
    private final NetworkConnection connection;
    private final Outbox outbox;
    private final MqttSession session;
    private final ReplyEncoder replies;
    private final PublishWriter writer;
    private final long maxTotalInflight;
    private final int window;
    private final Set<Integer> toResend = new LinkedHashSet<>(2);

    MessageSender(
            ConnectedClient client,
            PublishWriter writer,
            BrokerState state,
            BrokerSettings settings,
            InstantSource clock) {
        this.clock = clock;
        this.state = state;
        this.connection = client.connection();
        this.outbox = client.outbox();
        this.session = client.session();
        this.replies = client.replies();
        this.writer = writer;
        this.maxTotalInflight = settings.memory().inflight();
        this.window = Math.min(client.capacity().receiveMaximum(), settings.maxInflight());
        session.inflight().forEach(sent -> toResend.add(sent.packetId())); // [MQTT-4.4.0-1]
    }

    @Override
    public boolean isCaughtUp() {
        return outbox.hasRoom() && session.queue().isEmpty() && !session.isOwedRetained() && toResend.isEmpty();
    }

    @Override
    public boolean hasWindow() {
        int unacknowledged = session.inflight().size() - toResend.size();
        long all = state.inflightMessages();
        int share = all < maxTotalInflight ? window : all < 2 * maxTotalInflight ? SMALL_WINDOW : 1;
        return unacknowledged < Math.min(window, share); // [MQTT-3.3.4-9]
    }

    @Override
    public boolean hasMemoryFor(ApplicationMessage message) {
        return outbox.hasMemoryFor(message.content());
    }

    @Override
    public void sendNow(ApplicationMessage message, boolean retain, int[] subscriptionIds) {
        Ready ready = writer.prepare(message, null, 0, subscriptionIds);
        if (ready != null) {
            writer.write(ready, retain, false, 0);
        }
    }

    @Override
    public void pump() {
        for (int steps = 0; outbox.hasRoom() && step(); steps++) {
            if (steps == MAX_STEPS_AT_A_TIME) {
                connection.wake();
                return;
            }
        }
    }

    @Override
    public boolean takeFrom(SharedGroup group, SessionSubscription membership) {
        PendingDelivery shared = group.queue().peek();
        if (shared == null) {
            return true;
        }
        Request request = membership.request();
        int qos = Math.min(shared.qos(), request.qos());
        boolean retain = shared.retain() && request.retainAsPublished();
        return send(group.queue(), new PendingDelivery(shared.message(), qos, retain, membership.identifiers()));
    }

    /** PUBACK, PUBREC or PUBCOMP. One for no packet in flight is harmless: a client may repeat itself after a cut. */
    void acknowledged(Acknowledgement packet) {
        int packetId = packet.packetId();
        Inflight sent = session.inflight(packetId);
        if (sent == null) {
            if (packet.type() == PacketType.PUBREC && !packet.failed()) {
                replies.acknowledge(outbox.buffer(), PacketType.PUBREL, packetId, Reason.PACKET_IDENTIFIER_NOT_FOUND);
            }
            return;
        }
        if ((packet.type() == PacketType.PUBACK) != (sent.delivery().qos() == 1)
                || (packet.type() == PacketType.PUBCOMP && !sent.received())) {
            throw ProtocolException.violation(packet.type() + " is not the answer that packet " + packetId + " awaits");
        }
        if (!toResend.isEmpty()) {
            toResend.remove(packetId);
        }
        if (packet.type() == PacketType.PUBREC && !packet.failed()) {
            release(packetId);
        } else {
            commit(new Exchanged(session.key(), packetId, Step.COMPLETED)); // [MQTT-4.4.0-2]
            pump();
        }
    }

    /** Deals with one message. Returns false if there is none, or the next must wait for an acknowledgement or for memory. */
    private boolean step() {
        if (!toResend.isEmpty()) {
            return resend();
        }
        if (session.isOwedRetained()) {
            return sendRetained();
        }
        PendingDelivery next = session.queue().peek();
        if (next != null) {
            return send(session.queue(), next);
        }
        for (SessionSubscription membership : session.memberships()) {
            SharedGroup group = Objects.requireNonNull(membership.group());
            if (!group.queue().isEmpty() && hasWindow() && group.mayTake(membership)) {
                return takeFrom(group, membership);
            }
        }
        return false;
    }

    private boolean send(MessageQueue from, PendingDelivery delivery) {
        if ((delivery.qos() > 0 && !hasWindow()) || !outbox.mayLoad(delivery.message())) {
            return false;
        }
        Ready ready = writer.prepare(
                writer.unexpired(writer.read(delivery.message())),
                delivery.message(),
                delivery.qos(),
                delivery.subscriptionIds());
        int packetId = ready == null || delivery.qos() == 0 ? 0 : session.freePacketId();
        commit(
                packetId == 0
                        ? new Dequeued(from.key(), delivery.id())
                        : new Sent(session.key(), packetId, from.key(), delivery));
        if (ready != null) {
            writer.write(ready, delivery.retain(), false, packetId);
        }
        return true;
    }

    private boolean sendRetained() {
        Map.Entry<Filter, RetainedScan> scan = session.retainedScan();
        Filter filter = scan.getKey();
        Retained retained =
                state.retained().next(filter.topics(), scan.getValue().after());
        if (retained == null) {
            commit(new RetainedDone(session.key(), filter));
            return true;
        }
        SessionSubscription subscription = Objects.requireNonNull(session.subscription(filter));
        if ((subscription.request().qos() > 0 && !hasWindow()) || !outbox.mayLoad(retained.message())) {
            return false;
        }
        boolean owed = retained.message().id() < scan.getValue().before() && retained.expiresAt() >= clock.millis();
        // Asking here spares a filtering login's # from reading every retained message of the site from the disk.
        owed &= !session.permissions().filters() || session.permissions().mayReceive(retained.topic());
        ApplicationMessage message = owed ? writer.read(retained.message()) : null;
        if (message == null || (subscription.request().noLocal() && isOwn(message))) {
            session.passRetained(filter, retained.topic());
            return true;
        }
        int qos = Math.min(message.qos(), subscription.request().qos());
        Ready ready = writer.prepare(message, retained.message(), qos, subscription.identifiers());
        int packetId = ready == null || qos == 0 ? 0 : session.freePacketId();
        if (packetId == 0) {
            session.passRetained(filter, retained.topic());
        } else {
            PendingDelivery delivery = new PendingDelivery(retained.message(), qos, true, subscription.identifiers());
            commit(new SentRetained(session.key(), packetId, filter, retained.topic(), delivery));
        }
        if (ready != null) {
            writer.write(ready, true, false, packetId);
        }
        return true;
    }

    private boolean resend() {
        Inflight sent =
                Objects.requireNonNull(session.inflight(toResend.iterator().next()));
        if (!sent.received() && !(hasWindow() && outbox.mayLoad(sent.delivery().message()))) {
            return false;
        }
        PendingDelivery delivery = sent.delivery();
        // Its delivery has begun, so it no longer expires [MQTT-4.3.3-7].
        Ready ready = sent.received()
                ? null
                : writer.prepare(
                        writer.read(delivery.message()),
                        delivery.message(),
                        delivery.qos(),
                        delivery.subscriptionIds());
        toResend.remove(sent.packetId());
        if (ready != null) {
            writer.write(ready, delivery.retain(), true, sent.packetId()); // [MQTT-3.3.1-1]
        } else if (delivery.qos() == 2) {
            // Even if the message cannot go again: the client may have it, and would keep its packet id taken.
            release(sent.packetId());
        } else {
            commit(new Exchanged(session.key(), sent.packetId(), Step.COMPLETED));
        }
        return true;
    }

    private void release(int packetId) {
        commit(new Exchanged(session.key(), packetId, Step.RECEIVED));
        if (session.isJournaled()) {
            outbox.holdUntilSynced(); // No crash may bring back the PUBLISH once PUBREL has gone [MQTT-4.3.3-6].
        }
        replies.acknowledge(outbox.buffer(), PacketType.PUBREL, packetId, Reason.SUCCESS);
    }

    private boolean isOwn(ApplicationMessage message) {
        return session.clientId().equals(message.sender().client().id());
    }

    private void commit(StateChange change) {
        state.commit(session, change);
    }
}
