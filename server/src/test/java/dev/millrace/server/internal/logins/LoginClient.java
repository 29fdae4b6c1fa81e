package dev.millrace.server.internal.logins;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testkit.ChildProcess;
import dev.millrace.testkit.Ports;
import dev.millrace.testkit.Unchecked;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.mqtt.MqttConnAckMessage;
import io.netty.handler.codec.mqtt.MqttDecoder;
import io.netty.handler.codec.mqtt.MqttEncoder;
import io.netty.handler.codec.mqtt.MqttMessage;
import io.netty.handler.codec.mqtt.MqttMessageBuilders;
import io.netty.handler.codec.mqtt.MqttMessageBuilders.ConnectBuilder;
import io.netty.handler.codec.mqtt.MqttMessageType;
import io.netty.handler.codec.mqtt.MqttPublishMessage;
import io.netty.handler.codec.mqtt.MqttQoS;
import io.netty.handler.codec.mqtt.MqttSubAckMessage;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import javax.net.SocketFactory;

/** An MQTT 3.1.1 client that waits for each answer, so that a test can tell what it was not sent. */
final class LoginClient implements AutoCloseable {
    static final int BAD_PASSWORD = 4;
    static final int NOT_AUTHORIZED = 5;

    final int code;
    final boolean resumed;
    private final Socket socket;
    private final EmbeddedChannel codec = new EmbeddedChannel(MqttEncoder.INSTANCE, new MqttDecoder(1 << 24));
    private final List<String> received = new ArrayList<>();
    private int packetId;

    LoginClient(SocketFactory sockets, int port, ConnectBuilder hello) {
        socket = Unchecked.get(() -> sockets.createSocket(Ports.HOST, port));
        Unchecked.run(() -> {
            socket.setSoTimeout((int) ChildProcess.PATIENCE.toMillis());
            socket.setTcpNoDelay(true);
        });
        send(hello.build());
        MqttConnAckMessage answer = (MqttConnAckMessage) await(MqttMessageType.CONNACK);
        code = answer.variableHeader().connectReturnCode().byteValue();
        resumed = answer.variableHeader().isSessionPresent();
    }

    /** For a clean session. Null leaves a field out. */
    static ConnectBuilder hello(String id, String name, String password) {
        return MqttMessageBuilders.connect()
                .clientId(id)
                .cleanSession(true)
                .username(name)
                .password(password == null ? null : password.getBytes(UTF_8));
    }

    /** One that has been let in. */
    static LoginClient in(int port, ConnectBuilder hello) {
        LoginClient client = new LoginClient(SocketFactory.getDefault(), port, hello);
        assertThat(client.code).as("the CONNACK's code").isZero();
        return client;
    }

    static int code(SocketFactory sockets, int port, ConnectBuilder hello) {
        try (LoginClient client = new LoginClient(sockets, port, hello)) {
            return client.code;
        }
    }

    boolean subscribe(String filter) {
        send(MqttMessageBuilders.subscribe()
                .messageId(++packetId)
                .addSubscription(MqttQoS.AT_LEAST_ONCE, filter)
                .build());
        return ((MqttSubAckMessage) await(MqttMessageType.SUBACK))
                        .payload()
                        .grantedQoSLevels()
                        .get(0)
                == 1;
    }

    void publish(String payload, boolean retain, List<String> topics) {
        for (String topic : topics) {
            send(MqttMessageBuilders.publish()
                    .messageId(++packetId)
                    .qos(MqttQoS.AT_LEAST_ONCE)
                    .retained(retain)
                    .topicName(topic)
                    .payload(Unpooled.copiedBuffer(payload, UTF_8))
                    .build());
        }
        topics.forEach(topic -> await(MqttMessageType.PUBACK));
    }

    /** The topic and payload of each message that the broker has sent since the last call. */
    List<String> messages() {
        // Until nothing is new, since acknowledging a message may release another.
        for (int before = -1; before != received.size(); ) {
            before = received.size();
            send(MqttMessage.PINGREQ);
            await(MqttMessageType.PINGRESP);
        }
        List<String> messages = List.copyOf(received);
        received.clear();
        return messages;
    }

    /** Leaves without a DISCONNECT, and returns once the broker has noticed. */
    void fail() {
        Unchecked.run(socket::shutdownOutput);
        awaitClosed();
    }

    void awaitClosed() {
        Unchecked.run(() -> socket.getInputStream().readAllBytes());
    }

    private void send(MqttMessage packet) {
        codec.writeOutbound(packet);
        ByteBuf bytes = codec.readOutbound();
        Unchecked.run(() -> socket.getOutputStream().write(ByteBufUtil.getBytes(bytes)));
        bytes.release();
    }

    private MqttMessage await(MqttMessageType type) {
        while (true) {
            MqttMessage packet = codec.readInbound();
            if (packet == null) {
                byte[] bytes = new byte[8192];
                int count = Unchecked.get(() -> socket.getInputStream().read(bytes));
                assertThat(count).as("bytes, while waiting for %s", type).isPositive();
                codec.writeInbound(Unpooled.wrappedBuffer(bytes, 0, count));
            } else if (packet instanceof MqttPublishMessage message) {
                received.add(message.variableHeader().topicName() + " "
                        + message.payload().toString(UTF_8));
                message.release();
                if (message.fixedHeader().qosLevel() == MqttQoS.AT_LEAST_ONCE) {
                    send(MqttMessageBuilders.pubAck()
                            .packetId(message.variableHeader().packetId())
                            .build());
                }
            } else {
                assertThat(packet.fixedHeader().messageType()).isEqualTo(type);
                return packet;
            }
        }
    }

    @Override
    public void close() {
        Unchecked.run(socket::close);
    }
}
