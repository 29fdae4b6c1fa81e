package dev.millrace.broker.internal.protocol;

import dev.millrace.broker.internal.codec.Packet;
import dev.millrace.broker.internal.codec.Packet.Acknowledgement;
import dev.millrace.broker.internal.codec.Packet.Disconnect;
import dev.millrace.broker.internal.codec.Packet.Publish;
import dev.millrace.broker.internal.codec.Packet.Subscribe;
import dev.millrace.broker.internal.codec.Packet.Unsubscribe;
import dev.millrace.broker.internal.codec.PacketType;
import dev.millrace.broker.internal.codec.ProtocolException;
import dev.millrace.broker.internal.codec.ProtocolVersion;
import dev.millrace.broker.internal.codec.Reason;
import dev.millrace.broker.internal.codec.ReplyEncoder;
import dev.millrace.broker.internal.journal.ApplicationMessage;
import dev.millrace.broker.internal.journal.StateChange;
import dev.millrace.broker.internal.journal.StateChange.Exchanged;
import dev.millrace.broker.internal.journal.StateChange.Published;
import dev.millrace.broker.internal.journal.StateChange.Step;
import dev.millrace.broker.internal.state.MqttSession;
import dev.millrace.broker.internal.state.SessionMemory;
import dev.millrace.core.internal.message.MqttText;
import java.util.List;

/** A client that has been let in: what it publishes, and how it leaves. */
final class SessionHandler {
    /** How many QoS 1 and 2 messages an MQTT 5 client is told that it may have unacknowledged. */
    static final int RECEIVE_MAXIMUM = 1024;

    private final Services services;
    private final ClientConnection connection;
    private final Outbox outbox;
    private final MqttSession session;
    private final ConnectionParameters terms;
    private final ReplyEncoder replies;
    private final MessageSender courier;
    private final SubscribeHandler subscribing;
    private int aliases;
    private int aliasBytes;

    SessionHandler(
            Services services,
            ClientConnection connection,
            MqttSession session,
            ConnectionParameters terms,
            ReplyEncoder replies) {
        this.services = services;
        this.connection = connection;
        this.outbox = connection.outbox();
        this.session = session;
        this.terms = terms;
        this.replies = replies;
        this.courier = new MessageSender(services, connection, session, terms, replies);
        this.subscribing = new SubscribeHandler(services, outbox, session, replies, courier);
    }

    ClientConnection connection() {
        return connection;
    }

    MqttSession session() {
        return session;
    }

    ConnectionParameters terms() {
        return terms;
    }

    MessageSender courier() {
        return courier;
    }

    boolean isOverdue(long silentMillis) {
        return terms.keepAliveSeconds() > 0 && silentMillis >= terms.keepAliveSeconds() * 1500L;
    }

    void handle(Packet packet) {
        if (packet instanceof Publish publish) {
            publish(publish);
        } else if (packet instanceof Acknowledgement acknowledgement) {
            if (acknowledgement.type() == PacketType.PUBREL) {
                release(acknowledgement.packetId());
            } else {
                courier.acknowledged(acknowledgement);
            }
        } else if (packet instanceof Subscribe subscribe) {
            subscribing.subscribe(subscribe);
        } else if (packet instanceof Unsubscribe unsubscribe) {
            subscribing.unsubscribe(unsubscribe);
        } else if (packet instanceof Disconnect disconnect) {
            disconnect(disconnect);
        } else {
            replies.pong(outbox.buffer()); // [MQTT-3.12.4-1]
        }
    }

    private void publish(Publish packet) {
        services.traffic().messagesReceived++;
        // Until it is released, the same packet id is the same message [MQTT-4.3.3-10].
        Reason outcome = packet.qos() == 2 && session.holds(packet.packetId()) ? Reason.SUCCESS : accept(packet);
        if (packet.qos() == 0) {
            return;
        }
        // A forwarder takes any acknowledgement for a sign that the broker is well, even that of a forbidden message.
        boolean full = outcome == Reason.QUOTA_EXCEEDED
                || (outcome == Reason.NOT_AUTHORIZED && services.turns().logFull());
        if (full && terms.version() != ProtocolVersion.V5) {
            // An acknowledgement could only say yes, and the client would forget the message.
            throw new ProtocolException(Reason.QUOTA_EXCEEDED, "the log is full, so the message was not acknowledged");
        }
        if (outcome == Reason.SUCCESS) {
            outbox.holdUntilSynced();
        }
        replies.acknowledge(
                outbox.buffer(), packet.qos() == 1 ? PacketType.PUBACK : PacketType.PUBREC, packet.packetId(), outcome);
    }

    private Reason accept(Publish packet) {
        String topic = packet.topic().name();
        services.router().checkDepth(topic);
        String topicFlaw = MqttText.flawOfTopic(topic);
        if (topicFlaw != null && !clearsRetained(packet)) {
            return refuse(packet, Reason.TOPIC_NAME_INVALID, topicFlaw);
        }
        if (packet.flaw() != null) {
            return refuse(packet, Reason.PAYLOAD_FORMAT_INVALID, packet.flaw());
        }
        if (packet.qos() == 2 && !services.state().memory().allowsPacketId(session)) {
            return refuse(packet, Reason.QUOTA_EXCEEDED, SessionMemory.FULL);
        }
        // Too many at QoS 1 cost nothing that reading more slowly does not cure, so only QoS 2 is held to the number.
        if (packet.qos() == 2 && terms.version() == ProtocolVersion.V5 && session.heldCount() >= RECEIVE_MAXIMUM) {
            throw new ProtocolException( // [MQTT-3.3.4-7]
                    Reason.RECEIVE_MAXIMUM_EXCEEDED, "more than " + RECEIVE_MAXIMUM + " messages are in flight");
        }
        if (!Router.mayPublish(session.permissions(), topic)) {
            services.events()
                    .authorizationFailed(
                            EventSubject.of(session.latest()),
                            LifecycleEvents.Action.PUBLISH,
                            topic,
                            session.permissions());
            return Reason.NOT_AUTHORIZED;
        }
        ApplicationMessage message = new ApplicationMessage(
                services.clock().millis(),
                session.latest().sender(),
                packet.topic(),
                packet.qos(),
                packet.retain(),
                packet.content());
        if (topicFlaw != null) {
            services.state().commit(new Published(message, true, StateChange.NOBODY, 0, List.of()));
            return Reason.SUCCESS;
        }
        if (packet.qos() > 0
                && terms.version() == ProtocolVersion.V5
                && services.router().refusesToRetain(message)) {
            return Reason.QUOTA_EXCEEDED;
        }
        return services.router().publish(message, session, packet.packetId()) ? Reason.SUCCESS : Reason.QUOTA_EXCEEDED;
    }

    /** A retained message that is stored under a flawed topic can be cleared, though no subscriber is told. */
    private boolean clearsRetained(Publish packet) {
        return packet.retain()
                && packet.content().payload().length == 0
                && services.state().retained().get(packet.topic().name()) != null;
    }

    /** Where no acknowledgement can say no, only closing the connection tells the client. */
    private Reason refuse(Publish packet, Reason reason, String explanation) {
        if (packet.qos() == 0 || terms.version() != ProtocolVersion.V5) {
            throw new ProtocolException(reason, explanation);
        }
        services.events().refusedPublish(EventSubject.of(session.latest()), explanation);
        return reason;
    }

    /** The client has set this many topic aliases, whose topics are this long together. */
    void aliasesAre(int count, int bytes) {
        if (count > aliases || bytes > aliasBytes) {
            if (!services.state().memory().takeAliases(session, count - aliases, Math.max(0, bytes - aliasBytes))) {
                throw new ProtocolException(Reason.QUOTA_EXCEEDED, SessionMemory.FULL);
            }
            aliases = count;
            aliasBytes = Math.max(aliasBytes, bytes);
        }
    }

    private void release(int packetId) {
        boolean held = session.holds(packetId);
        if (held) {
            services.state().commit(session, new Exchanged(session.key(), packetId, Step.RELEASED));
        }
        if (session.isJournaled()) {
            // After PUBCOMP the client reuses the id, and a crash must not bring back that it is taken [MQTT-4.3.3-12].
            outbox.holdUntilSynced();
        }
        // Before MQTT 5, a refused message is acknowledged without being held.
        replies.acknowledge(
                outbox.buffer(),
                PacketType.PUBCOMP,
                packetId,
                held ? Reason.SUCCESS : Reason.PACKET_IDENTIFIER_NOT_FOUND);
    }

    private void disconnect(Disconnect packet) {
        long agreed = session.latest().expirySeconds();
        long expiry = packet.sessionExpirySeconds() == null ? agreed : packet.sessionExpirySeconds();
        if (agreed == 0 && expiry != 0) {
            throw ProtocolException.violation(
                    "DISCONNECT gives a session expiry where CONNECT gave none"); // [MQTT-3.14.2-2]
        }
        connection.finish();
        // [MQTT-3.14.4-3]
        leave(packet.normal() ? "NORMAL_DISCONNECT" : "DISCONNECT_WITH_WILL", expiry, !packet.normal());
    }

    /** The broker ends the connection. */
    void cutOff(Reason reason, String explanation) {
        replies.disconnect(outbox.buffer(), reason, explanation);
        EventSubject peer = EventSubject.of(session.latest());
        if (reason == Reason.SERVER_SHUTTING_DOWN) {
            // The client has not failed. The next start treats it as it does after a crash, and waits for it.
            services.events().disconnected(peer, reason.name());
            services.presence().suspend(session);
        } else {
            services.events().cutOff(peer, reason, explanation);
            leave(reason.name(), session.latest().expirySeconds(), true);
        }
    }

    /** The socket closed with no DISCONNECT. */
    void lost() {
        leave("CONNECTION_LOST", session.latest().expirySeconds(), true); // [MQTT-3.1.2-8]
    }

    private void leave(String why, long expirySeconds, boolean withWill) {
        services.events().disconnected(EventSubject.of(session.latest()), why);
        services.presence().leave(session, expirySeconds, withWill);
    }
}
