package dev.millrace.broker.internal.protocol;

import static io.netty.handler.codec.mqtt.MqttMessageType.DISCONNECT;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBACK;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.broker.internal.simulation.Hello;
import dev.millrace.broker.internal.simulation.ReceivedPacket;
import dev.millrace.broker.internal.simulation.SimulatedBroker;
import dev.millrace.broker.internal.simulation.SimulatedClient;
import dev.millrace.broker.internal.state.Drop;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttProperties.IntegerProperty;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SessionTest {
    private final SimulatedBroker broker = SimulatedBroker.started();
    private final SimulatedClient publisher = broker.connect("publisher");

    private void subscribeAndLeave(Hello hello) {
        SimulatedClient client = broker.connect(hello);
        client.subscribe("t", 1);
        client.disconnect();
    }

    @Test
    void aSessionKeepsItsSubscriptionsAndWhatNeedsAnAcknowledgement() {
        Hello hello = Hello.v311("c").persistent();
        subscribeAndLeave(hello);
        publisher.publish("t", "at most once", 0);
        publisher.publish("t", "kept", 1);
        SimulatedClient back = broker.connect(hello);
        publisher.publish("t", "live", 0);
        assertThat(back.connAck().sessionPresent()).isTrue();
        assertThat(back.payloads()).containsExactly("kept", "live");
    }

    @Test
    void aCleanStartEndsASessionForGood() {
        Hello hello = Hello.v311("c").persistent();
        subscribeAndLeave(hello);
        publisher.publish("t", "discarded", 1);
        assertThat(broker.connect(Hello.v311("c")).connAck().sessionPresent()).isFalse();
        broker.crashAndRestart();
        SimulatedClient back = broker.connect(hello);
        assertThat(back.connAck().sessionPresent()).isFalse();
        assertThat(back.messages()).isEmpty();
    }

    @Test
    void aTakeoverClosesTheOldConnectionAndResendsWhatItLeftUnacknowledged() {
        Hello hello = Hello.v5("c").persistent();
        SimulatedClient old = broker.connect(hello).silent();
        old.subscribe("t", 1);
        publisher.publish("t", "1", 1);
        publisher.publish("t", "2", 1);
        List<ReceivedPacket> sent = old.messages();

        SimulatedClient successor = broker.connect(hello);
        assertThat(old.disconnectCode()).isEqualTo(0x8E);
        assertThat(successor.messages())
                .extracting(ReceivedPacket::payload, ReceivedPacket::packetId, ReceivedPacket::duplicate)
                .containsExactly(
                        tuple("1", sent.get(0).packetId(), true),
                        tuple("2", sent.get(1).packetId(), true));
    }

    @ParameterizedTest
    @CsvSource({"59, true", "60, false"})
    void aSessionExpiresEvenWhileTheBrokerIsDown(int secondsDown, boolean present) {
        Hello hello = Hello.v5("c").expiry(60);
        subscribeAndLeave(hello);
        broker.cutPower();
        broker.clock.advance(Duration.ofSeconds(secondsDown));
        assertThat(broker.start().connect(hello).connAck().sessionPresent()).isEqualTo(present);
    }

    @Test
    void disconnectCanShortenASessionsLife() {
        SimulatedClient client = broker.connect(Hello.v5("c").persistent());
        client.sendHex("E0 07 00 05 11 00000002");
        broker.pass(Duration.ofSeconds(1));
        assertThat(broker.stats().sessions()).isEqualTo(2);
        broker.pass(Duration.ofSeconds(2));
        assertThat(broker.stats().sessions()).isEqualTo(1);
    }

    @Test
    void aQueuedMessageExpiresOrArrivesWithTheTimeItHasLeft() {
        Hello hello = Hello.v5("c").persistent();
        subscribeAndLeave(hello);
        publisher.publish("t", "stale", 1, new IntegerProperty(MqttProperties.PUBLICATION_EXPIRY_INTERVAL, 5));
        publisher.publish("t", "fresh", 1, new IntegerProperty(MqttProperties.PUBLICATION_EXPIRY_INTERVAL, 60));
        broker.pass(Duration.ofSeconds(10));
        assertThat(broker.connect(hello).messages())
                .extracting(
                        ReceivedPacket::payload,
                        message -> message.property(MqttProperties.PUBLICATION_EXPIRY_INTERVAL))
                .containsExactly(tuple("fresh", 50));
        assertThat(broker.dropped(Drop.EXPIRED)).isEqualTo(1);
    }

    @Test
    void anOperatorDisconnectsAClientAndThenEndsItsSession() {
        SimulatedClient client = broker.connect(Hello.v5("c").persistent());
        client.subscribe("$share/g/t", 1);
        SessionView view = broker.engine().inspector().sessions(null, 1).get(0);
        assertThat(view.subscriptions()).containsExactly(new SessionView.Subscribed("$share/g/t", 1));

        assertThat(broker.engine().disconnect(view.sessionId())).isTrue();
        broker.settle();
        assertThat(client.disconnectCode()).isEqualTo(0x98);
        assertThat(broker.engine().disconnect(view.sessionId())).isTrue();
        assertThat(broker.engine().disconnect(view.sessionId())).isFalse();
        assertThat(broker.stats().subscriptions()).isZero();
    }

    @Test
    void stoppingAcknowledgesWhatWasReceivedAndTellsClientsWhy() {
        publisher.startPublish("t", "last", 1, false);
        broker.settleWithoutDisk();
        broker.stop();
        assertThat(publisher.takeAll())
                .extracting(ReceivedPacket::type, ReceivedPacket::code)
                .containsExactly(tuple(PUBACK, 0), tuple(DISCONNECT, 0x8B));
    }
}
