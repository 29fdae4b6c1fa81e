package dev.millrace.broker.internal.protocol;

import static io.netty.handler.codec.mqtt.MqttMessageType.PINGRESP;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBACK;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBLISH;
import static io.netty.handler.codec.mqtt.MqttMessageType.SUBACK;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.broker.internal.access.Access;
import dev.millrace.broker.internal.access.Access.Grant;
import dev.millrace.broker.internal.access.Access.Verdict;
import dev.millrace.broker.internal.access.ConnectRequest;
import dev.millrace.broker.internal.access.Users;
import dev.millrace.broker.internal.simulation.Hello;
import dev.millrace.broker.internal.simulation.Limits;
import dev.millrace.broker.internal.simulation.Packets;
import dev.millrace.broker.internal.simulation.ReceivedPacket;
import dev.millrace.broker.internal.simulation.SimulatedBroker;
import dev.millrace.broker.internal.simulation.SimulatedClient;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.mqtt.MqttMessage;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttProperties.StringProperty;
import io.netty.handler.codec.mqtt.MqttQoS;
import io.netty.handler.codec.mqtt.MqttSubscriptionOption;
import io.netty.handler.codec.mqtt.MqttVersion;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ConnectTest {
    private final SimulatedBroker broker = SimulatedBroker.started();

    @ParameterizedTest
    @EnumSource(MqttVersion.class)
    void everyVersionPublishesAndSubscribesAtEveryQos(MqttVersion version) {
        SimulatedClient client = broker.connect(new Hello(version, "both"));
        assertThat(client.subscribe("t", 2)).isEqualTo(2);
        for (int qos = 0; qos <= 2; qos++) {
            client.publish("t", "at " + qos, qos);
        }
        assertThat(client.messages())
                .extracting(ReceivedPacket::payload, ReceivedPacket::qos)
                .containsExactly(tuple("at 0", 0), tuple("at 1", 1), tuple("at 2", 2));
        assertThat(broker.stats().inflightMessages()).isZero();
    }

    @Test
    void twoClientsWithEmptyIdsGetIdsOfTheirOwn() {
        SimulatedClient first = broker.connect("");
        SimulatedClient second = broker.connect("");
        broker.connect(Hello.v311(""));
        broker.connect(Hello.v311(""));
        assertThat(first.connAck().property(MqttProperties.ASSIGNED_CLIENT_IDENTIFIER))
                .isNotNull()
                .isNotEqualTo(second.connAck().property(MqttProperties.ASSIGNED_CLIENT_IDENTIFIER));
        assertThat(broker.stats().connections()).isEqualTo(4);
    }

    @Test
    void anEmptyIdCannotHaveAPersistentSessionBeforeMqtt5() {
        assertThat(broker.open().hello(Hello.v311("").persistent()).connAckCode())
                .isEqualTo(2);
    }

    @Test
    void theLongestClientIdKeepsItsSession() {
        Hello hello = Hello.v311("x".repeat(0xFFFF)).persistent();
        broker.connect(hello);
        broker.crashAndRestart();
        assertThat(broker.connect(hello).connAck().sessionPresent()).isTrue();
    }

    @Test
    void anAuthenticationMethodIsRefused() {
        Hello hello = Hello.v5("c").with(new StringProperty(MqttProperties.AUTHENTICATION_METHOD, "SCRAM-SHA-1"));
        SimulatedClient client = broker.open().hello(hello);
        assertThat(client.connAckCode()).isEqualTo(0x8C);
        assertThat(client.isClosed()).isTrue();
    }

    @Test
    void aWrongLoginIsRefusedEvenWhereAnonymousClientsAreAllowed() {
        broker.access = new Users("plug:se:cret", true);
        broker.crashAndRestart();
        assertThat(broker.open().hello(Hello.v5("a").login("plug", "se:cret")).connAckCode())
                .isZero();
        assertThat(broker.open().hello(Hello.v5("b").login("plug", "wrong")).connAckCode())
                .isEqualTo(0x86);
        assertThat(broker.open().hello(Hello.v311("c").login("plug", null)).connAckCode())
                .isEqualTo(4);
        assertThat(broker.open()
                        .hello(Hello.v311("d").login("nobody", "se:cret"))
                        .connAckCode())
                .isEqualTo(4);
    }

    @Test
    void packetsBehindConnectAreHandledWhereverTheBytesAreSplit() {
        for (int split = 1; ; split++) {
            SimulatedClient client = broker.open();
            byte[] bytes = ByteBufUtil.getBytes(Unpooled.wrappedBuffer(
                    client.encode(Hello.v5("eager").build()),
                    client.encode(Packets.subscribe(1, "t", MqttSubscriptionOption.onlyFromQos(MqttQoS.AT_LEAST_ONCE))),
                    client.encode(Packets.publish("t", "x".repeat(200), 1, false, 2))));
            if (split == bytes.length) {
                return;
            }
            client.sendBytes(Arrays.copyOfRange(bytes, 0, split));
            client.sendBytes(Arrays.copyOfRange(bytes, split, bytes.length));
            broker.settle();
            assertThat(client.takeAll())
                    .as("split at %d", split)
                    .extracting(ReceivedPacket::type)
                    .containsExactlyInAnyOrder(SUBACK, PUBLISH, PUBACK);
        }
    }

    @Test
    void packetsBehindConnectWaitForASlowPasswordCheck() {
        CompletableFuture<Access.Verdict> verdict = new CompletableFuture<>();
        Access anyone = broker.access;
        broker.access = new Access() {
            @Override
            public CompletableFuture<Verdict> authenticate(ConnectRequest request) {
                String username = request.connect().username();
                return username == null ? anyone.authenticate(request) : verdict;
            }

            @Override
            public Grant current(String principal) {
                return anyone.current(principal);
            }
        };
        broker.crashAndRestart();
        SimulatedClient listener = broker.connect("listener");
        listener.subscribe("t", 0);
        SimulatedClient hasty = broker.open();
        hasty.send(Hello.v311("hasty").login("slow", "pw").build());
        hasty.startPublish("t", "sent before the CONNACK", 0, false);
        broker.settle();
        hasty.drop();
        broker.settle();
        assertThat(listener.payloads()).isEmpty();

        verdict.complete(anyone.current("anonymous"));
        broker.settle();
        assertThat(listener.payloads()).containsExactly("sent before the CONNACK");
        assertThat(broker.stats().connections()).isEqualTo(1);
    }

    @Test
    void aSocketThatSendsNoConnectIsClosedAfterTenSeconds() {
        SimulatedClient mute = broker.open();
        SimulatedClient trickling = broker.open();
        trickling.sendHex("10 7F");
        for (int second = 0; second < 10; second++) {
            trickling.sendHex("00");
            broker.pass(Duration.ofSeconds(1));
        }
        assertThat(List.of(mute, trickling)).noneMatch(SimulatedClient::isClosed);
        broker.pass(Duration.ofMillis(250));
        assertThat(List.of(mute, trickling)).allMatch(SimulatedClient::isClosed);
    }

    @Test
    void aClientIsClosedAfterOneAndAHalfKeepAlivesOfSilence() {
        SimulatedClient client = broker.connect(Hello.v5("c").keepAlive(10));
        SimulatedClient without = broker.connect(Hello.v5("without").keepAlive(0));
        broker.pass(Duration.ofSeconds(14));
        client.send(MqttMessage.PINGREQ);
        broker.pass(Duration.ofSeconds(15));
        assertThat(client.take(PINGRESP)).hasSize(1);
        assertThat(client.isClosed()).isFalse();
        broker.pass(Duration.ofSeconds(1));
        assertThat(client.disconnectCode()).isEqualTo(0x8D);
        assertThat(without.isClosed()).isFalse();
    }

    @Test
    void theLongestKeepAliveBindsOnlyThoseWhoCanBeTold() {
        SimulatedBroker strict = Limits.broker(limits -> limits.keepAlive = Duration.ofSeconds(4));
        SimulatedClient told = strict.connect(Hello.v5("new").keepAlive(600));
        SimulatedClient older = strict.connect(Hello.v311("old").keepAlive(600));
        assertThat(told.connAck().property(MqttProperties.SERVER_KEEP_ALIVE)).isEqualTo(4);
        strict.pass(Duration.ofSeconds(7));
        assertThat(told.isClosed()).isTrue();
        assertThat(older.isClosed()).isFalse();
    }
}
