package dev.millrace.broker.internal.protocol;

import dev.millrace.broker.internal.codec.Packet.Publish;
import dev.millrace.broker.internal.codec.PacketType;
import dev.millrace.broker.internal.codec.ProtocolException;
import dev.millrace.broker.internal.codec.ProtocolVersion;
import dev.millrace.broker.internal.codec.Reason;
import dev.millrace.broker.internal.journal.ApplicationMessage;
import dev.millrace.broker.internal.journal.StateChange;
import dev.millrace.broker.internal.journal.StateChange.Exchanged;
import dev.millrace.broker.internal.journal.StateChange.Published;
import dev.millrace.broker.internal.journal.StateChange.Step;
import dev.millrace.broker.internal.state.BrokerState;
import dev.millrace.broker.internal.state.MqttSession;
import dev.millrace.broker.internal.state.SessionMemory;
import dev.millrace.broker.internal.transport.TrafficCounters;
import dev.millrace.core.internal.message.MqttText;
import dev.millrace.log.internal.Log;
import java.time.InstantSource;
import java.util.List;

/** Takes or refuses what clients publish, and acknowledges it. */
final class PublishHandler {
    /** How many QoS 1 and 2 messages an MQTT 5 client is told that it may have unacknowledged. */
    static final int RECEIVE_MAXIMUM = 1024;

    private final BrokerState state;
    private final Router router;
    private final Log log;
    private final LifecycleEvents events;
    private final TrafficCounters traffic;
    private final InstantSource clock;

    PublishHandler(
            BrokerState state,
            Router router,
            Log log,
            LifecycleEvents events,
            TrafficCounters traffic,
            InstantSource clock) {
        this.state = state;
        this.router = router;
        this.log = log;
        this.events = events;
        this.traffic = traffic;
        this.clock = clock;
    }

    void publish(ConnectedClient client, Publish packet) {
        traffic.messagesReceived++;
        // Until it is released, the same packet id is the same message [MQTT-4.3.3-10].
        Reason outcome = packet.qos() == 2 && client.session().holds(packet.packetId())
                ? Reason.SUCCESS
                : accept(client, packet);
        if (packet.qos() == 0) {
            return;
        }
        // A forwarder takes any acknowledgement for a sign that the broker is well, even that of a forbidden message.
        boolean full = outcome == Reason.QUOTA_EXCEEDED || (outcome == Reason.NOT_AUTHORIZED && log.full());
        if (full && client.version() != ProtocolVersion.V5) {
            // An acknowledgement could only say yes, and the client would forget the message.
            throw new ProtocolException(Reason.QUOTA_EXCEEDED, "the log is full, so the message was not acknowledged");
        }
        if (outcome == Reason.SUCCESS) {
            client.outbox().holdUntilSynced();
        }
        client.replies()
                .acknowledge(
                        client.outbox().buffer(),
                        packet.qos() == 1 ? PacketType.PUBACK : PacketType.PUBREC,
                        packet.packetId(),
                        outcome);
    }

    private Reason accept(ConnectedClient client, Publish packet) {
        MqttSession session = client.session();
        String topic = packet.topic().name();
        router.checkDepth(topic);
        String topicFlaw = MqttText.flawOfTopic(topic);
        if (topicFlaw != null && !clearsRetained(packet)) {
            return refuse(client, packet, Reason.TOPIC_NAME_INVALID, topicFlaw);
        }
        if (packet.flaw() != null) {
            return refuse(client, packet, Reason.PAYLOAD_FORMAT_INVALID, packet.flaw());
        }
        if (packet.qos() == 2 && !state.memory().allowsPacketId(session)) {
            return refuse(client, packet, Reason.QUOTA_EXCEEDED, SessionMemory.FULL);
        }
        // Too many at QoS 1 cost nothing that reading more slowly does not cure, so only QoS 2 is held to the number.
        if (packet.qos() == 2 && client.version() == ProtocolVersion.V5 && session.heldCount() >= RECEIVE_MAXIMUM) {
            throw new ProtocolException( // [MQTT-3.3.4-7]
                    Reason.RECEIVE_MAXIMUM_EXCEEDED, "more than " + RECEIVE_MAXIMUM + " messages are in flight");
        }
        if (!Router.mayPublish(session.permissions(), topic)) {
            events.authorizationFailed(client.subject(), LifecycleEvents.Action.PUBLISH, topic, session.permissions());
            return Reason.NOT_AUTHORIZED;
        }
        ApplicationMessage message = new ApplicationMessage(
                clock.millis(),
                session.latest().sender(),
                packet.topic(),
                packet.qos(),
                packet.retain(),
                packet.content());
        if (topicFlaw != null) {
            state.commit(new Published(message, true, StateChange.NOBODY, 0, List.of()));
            return Reason.SUCCESS;
        }
        if (packet.qos() > 0 && client.version() == ProtocolVersion.V5 && router.refusesToRetain(message)) {
            return Reason.QUOTA_EXCEEDED;
        }
        return router.publish(message, session, packet.packetId()) ? Reason.SUCCESS : Reason.QUOTA_EXCEEDED;
    }

    /** A retained message that is stored under a flawed topic can be cleared, though no subscriber is told. */
    private boolean clearsRetained(Publish packet) {
        return packet.retain()
                && packet.content().payload().length == 0
                && state.retained().get(packet.topic().name()) != null;
    }

    /** Where no acknowledgement can say no, only closing the connection tells the client. */
    private Reason refuse(ConnectedClient client, Publish packet, Reason reason, String explanation) {
        if (packet.qos() == 0 || client.version() != ProtocolVersion.V5) {
            throw new ProtocolException(reason, explanation);
        }
        events.refusedPublish(client.subject(), explanation);
        return reason;
    }

    /** PUBREL. */
    void release(ConnectedClient client, int packetId) {
        MqttSession session = client.session();
        boolean held = session.holds(packetId);
        if (held) {
            state.commit(session, new Exchanged(session.key(), packetId, Step.RELEASED));
        }
        // After PUBCOMP the client reuses the id, and a crash must not bring back that it is taken [MQTT-4.3.3-12].
        client.holdIfJournaled();
        // Before MQTT 5, a refused message is acknowledged without being held.
        client.replies()
                .acknowledge(
                        client.outbox().buffer(),
                        PacketType.PUBCOMP,
                        packetId,
                        held ? Reason.SUCCESS : Reason.PACKET_IDENTIFIER_NOT_FOUND);
    }
}
