package dev.millrace.broker.internal.simulation;

import static io.netty.handler.codec.mqtt.MqttMessageType.PUBACK;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBCOMP;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBLISH;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREC;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.netty.handler.codec.mqtt.MqttFixedHeader;
import io.netty.handler.codec.mqtt.MqttMessageType;
import io.netty.handler.codec.mqtt.MqttPublishMessage;
import io.netty.handler.codec.mqtt.MqttPublishVariableHeader;
import io.netty.handler.codec.mqtt.MqttQoS;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A client with a persistent session that keeps its half of the protocol across connections, and its own books. */
public final class FaithfulClient {
    /** Payloads that the broker has taken, in the order that it said so. */
    public final List<String> acknowledged = new ArrayList<>();

    /** Payloads that the broker has said no to. */
    public final List<String> refused = new ArrayList<>();

    /** Payloads that reached the application. */
    public final List<String> received = new ArrayList<>();

    private final SimulatedBroker broker;
    private final String clientId;
    private final Map<Integer, Outgoing> unfinished = new LinkedHashMap<>();
    private final Map<String, Integer> timesSent = new HashMap<>();
    private final Set<Integer> unreleased = new HashSet<>();
    private SimulatedClient socket;
    private boolean welcomed;
    private boolean hasSession;
    private int lastPacketId;

    private record Outgoing(String topic, String payload, int qos, boolean taken) {}

    public FaithfulClient(SimulatedBroker broker, String clientId) {
        this.broker = broker;
        this.clientId = clientId;
    }

    /** Connects, subscribes, and waits for both to be acknowledged. */
    public FaithfulClient subscribe(String filter, int qos) {
        do {
            react();
            broker.settle();
        } while (!welcomed);
        assertThat(socket.subscribe(filter, qos)).isEqualTo(qos);
        return this;
    }

    /** At QoS 1 or 2. The payload names the message, so it is not used twice. */
    public void publish(String topic, String payload, int qos) {
        Outgoing message = new Outgoing(topic, payload, qos, false);
        lastPacketId = lastPacketId % 0xFFFF + 1;
        unfinished.put(lastPacketId, message);
        if (welcomed && !socket.isClosed()) {
            send(lastPacketId, message);
        }
    }

    /** At QoS 1 each sending is a message of its own, as far as the broker can know. */
    public int timesSent(String payload) {
        return timesSent.getOrDefault(payload, 0);
    }

    public int unfinished() {
        return unfinished.size();
    }

    public void dropConnection() {
        if (socket != null) {
            socket.drop();
        }
    }

    /** The broker's data was replaced, so the session that it has is not the one that this client knew. */
    public void forgetSession() {
        unfinished.clear();
        unreleased.clear();
        hasSession = false;
        welcomed = false;
        socket = null;
    }

    /** Answers what has arrived, and reconnects if need be. Returns whether there was anything to do. */
    public boolean react() {
        boolean acted = socket != null && answer();
        if (socket == null || socket.isClosed()) {
            welcomed = false;
            socket = broker.open().silent();
            socket.send(Hello.v5(clientId).persistent().build());
            return true;
        }
        return acted;
    }

    private boolean answer() {
        boolean welcome = !welcomed && socket.hasConnAck() && socket.connAckCode() == 0;
        if (welcome) {
            if (hasSession) {
                assertThat(socket.connAck().sessionPresent())
                        .as("the session of %s is present", clientId)
                        .isTrue();
            }
            welcomed = true;
            hasSession = true;
            unfinished.forEach(this::send);
        }
        List<ReceivedPacket> packets = socket.takeAll();
        packets.forEach(this::take);
        return welcome || !packets.isEmpty();
    }

    private void take(ReceivedPacket packet) {
        int packetId = packet.packetId();
        switch (packet.type()) {
            case PUBLISH -> {
                if (packet.qos() < 2 || unreleased.add(packetId)) {
                    received.add(packet.payload());
                }
            }
            case PUBREL -> unreleased.remove(packetId);
            case PUBACK, PUBREC -> {
                Outgoing message = unfinished.get(packetId);
                (packet.code() == 0 ? acknowledged : refused).add(message.payload());
                if (message.qos() == 2 && packet.code() == 0) {
                    unfinished.put(packetId, new Outgoing(message.topic(), message.payload(), 2, true));
                } else {
                    unfinished.remove(packetId);
                }
            }
            case PUBCOMP -> unfinished.remove(packetId);
            default -> {}
        }
        socket.answer(packet);
    }

    private void send(int packetId, Outgoing message) {
        if (message.taken()) {
            socket.send(Packets.acknowledgement(MqttMessageType.PUBREL, packetId));
            return;
        }
        boolean duplicate = timesSent.merge(message.payload(), 1, Integer::sum) > 1;
        socket.send(new MqttPublishMessage(
                new MqttFixedHeader(MqttMessageType.PUBLISH, duplicate, MqttQoS.valueOf(message.qos()), false, 0),
                new MqttPublishVariableHeader(message.topic(), packetId),
                Unpooled.wrappedBuffer(message.payload().getBytes(UTF_8))));
    }
}
