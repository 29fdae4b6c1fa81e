package dev.millrace.broker.internal.simulation;

import static io.netty.handler.codec.mqtt.MqttMessageType.CONNACK;
import static io.netty.handler.codec.mqtt.MqttMessageType.DISCONNECT;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBACK;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBCOMP;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBLISH;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREC;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREL;
import static io.netty.handler.codec.mqtt.MqttMessageType.SUBACK;
import static io.netty.handler.codec.mqtt.MqttMessageType.UNSUBACK;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.listener.Stranding;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.mqtt.MqttDecoder;
import io.netty.handler.codec.mqtt.MqttEncoder;
import io.netty.handler.codec.mqtt.MqttMessage;
import io.netty.handler.codec.mqtt.MqttMessageBuilders;
import io.netty.handler.codec.mqtt.MqttMessageType;
import io.netty.handler.codec.mqtt.MqttProperties.MqttProperty;
import io.netty.handler.codec.mqtt.MqttQoS;
import io.netty.handler.codec.mqtt.MqttSubscriptionOption;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Queue;

/** One connection to a {@link SimulatedBroker}. Methods that ask the broker something run it until it has answered. */
public final class SimulatedClient {
    private final SimulatedBroker broker;
    private final EmbeddedChannel socket;
    private final EmbeddedChannel codec = new EmbeddedChannel(MqttEncoder.INSTANCE, new MqttDecoder(64 << 20));
    private final Queue<byte[]> unsent = new ArrayDeque<>();
    private final List<ReceivedPacket> received = new ArrayList<>();
    private ReceivedPacket connAck;
    private boolean answering = true;
    private boolean severed;
    private int lastPacketId;
    private long bytesUntilStall = Long.MAX_VALUE;
    private boolean taking = true;

    SimulatedClient(SimulatedBroker broker, ChannelHandler handler) {
        this.broker = broker;
        this.socket = new EmbeddedChannel(new SocketBuffer(), handler);
    }

    public SimulatedClient hello(Hello hello) {
        send(hello.build());
        broker.settle();
        return this;
    }

    public ReceivedPacket connAck() {
        assertThat(connAck).as("the CONNACK").isNotNull();
        return connAck;
    }

    public int connAckCode() {
        return connAck().code();
    }

    public boolean hasConnAck() {
        return connAck != null;
    }

    /** From now on it sends no acknowledgement unless told to. */
    public SimulatedClient silent() {
        answering = false;
        return this;
    }

    /** Returns the SUBACK's code. */
    public int subscribe(String filter, int qos) {
        return subscribe(filter, MqttSubscriptionOption.onlyFromQos(MqttQoS.valueOf(qos)));
    }

    public int subscribe(String filter, MqttSubscriptionOption options, MqttProperty<?>... properties) {
        return ask(Packets.subscribe(nextPacketId(), filter, options, properties), SUBACK);
    }

    public int unsubscribe(String filter) {
        return ask(
                MqttMessageBuilders.unsubscribe()
                        .messageId(nextPacketId())
                        .addTopicFilter(filter)
                        .build(),
                UNSUBACK);
    }

    /** Returns the code of the PUBACK or PUBREC, and 0 at QoS 0. */
    public int publish(String topic, String payload, int qos, MqttProperty<?>... properties) {
        return publish(topic, payload, qos, false, properties);
    }

    public int retain(String topic, String payload, int qos, MqttProperty<?>... properties) {
        return publish(topic, payload, qos, true, properties);
    }

    private int publish(String topic, String payload, int qos, boolean retain, MqttProperty<?>... properties) {
        MqttMessage packet = Packets.publish(topic, payload, qos, retain, nextPacketId(), properties);
        if (qos > 0) {
            return ask(packet, qos == 1 ? PUBACK : PUBREC);
        }
        send(packet);
        broker.settle();
        return 0;
    }

    /** Sends a PUBLISH without running the broker, and returns its packet id. */
    public int startPublish(String topic, String payload, int qos, boolean retain) {
        send(Packets.publish(topic, payload, qos, retain, nextPacketId()));
        return lastPacketId;
    }

    private int ask(MqttMessage question, MqttMessageType answer) {
        send(question);
        broker.settle();
        List<ReceivedPacket> answers = take(answer);
        assertThat(answers).as("%s packets, among %s", answer, received).hasSize(1);
        return answers.get(0).code();
    }

    public void disconnect() {
        send(MqttMessage.DISCONNECT);
        broker.settle();
    }

    /** Closes the socket with no DISCONNECT. What it has not yet sent is lost. */
    public void drop() {
        unsent.clear();
        var unused = socket.close();
        socket.runPendingTasks();
    }

    /** The member that relayed it has failed. */
    public void strand() {
        Stranding.strand(socket);
        drop();
    }

    /** A stalled client does not read, so its socket is full. */
    public void stall(boolean stalled) {
        bytesUntilStall = Long.MAX_VALUE;
        socket.unsafe().outboundBuffer().setUserDefinedWritability(1, !stalled);
        socket.runPendingTasks();
    }

    /** It reads on, and stalls with the write that brings this many bytes. */
    public void stallAfter(long bytes) {
        bytesUntilStall = bytes;
        socket.unsafe().outboundBuffer().setUserDefinedWritability(1, true);
    }

    /** From now on what the broker writes stays in the channel, as it does when the kernel's buffer is full. */
    public void takeNothing() {
        taking = false;
    }

    private final class SocketBuffer extends ChannelOutboundHandlerAdapter {
        @Override
        public void write(ChannelHandlerContext context, Object bytes, ChannelPromise promise) {
            bytesUntilStall -= ((ByteBuf) bytes).readableBytes();
            var unused = context.write(bytes, promise);
            if (bytesUntilStall <= 0) {
                context.channel().unsafe().outboundBuffer().setUserDefinedWritability(1, false);
            }
        }

        @Override
        public void flush(ChannelHandlerContext context) {
            if (taking) {
                context.flush();
            }
        }
    }

    public void send(MqttMessage packet) {
        sendBytes(encode(packet));
    }

    public void sendHex(String hex) {
        sendBytes(HexFormat.of().parseHex(hex.replace(" ", "")));
    }

    /** They reach the broker as one read. */
    public void sendBytes(byte[] bytes) {
        unsent.add(bytes);
    }

    public byte[] encode(MqttMessage packet) {
        codec.writeOutbound(packet);
        ByteBuf encoded = codec.readOutbound();
        byte[] bytes = ByteBufUtil.getBytes(encoded);
        encoded.release();
        return bytes;
    }

    /** How many reads wait because the broker has stopped reading. */
    public int unsent() {
        return unsent.size();
    }

    /** Removes and returns the packets of one type that have arrived. */
    public List<ReceivedPacket> take(MqttMessageType type) {
        List<ReceivedPacket> taken =
                received.stream().filter(packet -> packet.type() == type).toList();
        received.removeIf(packet -> packet.type() == type);
        return taken;
    }

    public List<ReceivedPacket> takeAll() {
        List<ReceivedPacket> taken = List.copyOf(received);
        received.clear();
        return taken;
    }

    public List<ReceivedPacket> messages() {
        return take(PUBLISH);
    }

    public List<String> payloads() {
        return messages().stream().map(ReceivedPacket::payload).toList();
    }

    /** The code of the DISCONNECT with which the broker has closed the connection. */
    public int disconnectCode() {
        List<ReceivedPacket> disconnects = take(DISCONNECT);
        assertThat(disconnects).as("DISCONNECT packets").hasSize(1);
        assertThat(isClosed()).as("closed").isTrue();
        return disconnects.get(0).code();
    }

    public boolean isClosed() {
        return severed || !socket.isOpen();
    }

    public int nextPacketId() {
        lastPacketId = lastPacketId % 0xFFFF + 1;
        return lastPacketId;
    }

    void sever() {
        severed = true;
        socket.releaseOutbound();
    }

    boolean transmit() {
        boolean moved = false;
        while (!unsent.isEmpty() && socket.isOpen() && socket.config().isAutoRead()) {
            socket.writeInbound(Unpooled.wrappedBuffer(unsent.remove()));
            moved = true;
        }
        return moved;
    }

    boolean receive() {
        socket.runPendingTasks();
        boolean moved = !socket.outboundMessages().isEmpty();
        for (ByteBuf bytes = socket.readOutbound(); bytes != null; bytes = socket.readOutbound()) {
            codec.writeInbound(bytes);
        }
        for (MqttMessage message = codec.readInbound(); message != null; message = codec.readInbound()) {
            ReceivedPacket packet = ReceivedPacket.of(message);
            if (packet.type() == CONNACK) {
                connAck = packet;
            } else {
                received.add(packet);
            }
            if (answering) {
                answer(packet);
            }
        }
        return moved;
    }

    /** Sends the acknowledgement that the packet calls for, if any. */
    public void answer(ReceivedPacket packet) {
        if (packet.type() == PUBLISH && packet.qos() > 0) {
            send(Packets.acknowledgement(packet.qos() == 1 ? PUBACK : PUBREC, packet.packetId()));
        } else if (packet.type() == PUBREC && packet.code() < 0x80) {
            send(Packets.acknowledgement(PUBREL, packet.packetId()));
        } else if (packet.type() == PUBREL) {
            send(Packets.acknowledgement(PUBCOMP, packet.packetId()));
        }
    }
}
