package dev.millrace.broker.internal.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.simulation.Hello;
import dev.millrace.broker.internal.simulation.SimulatedBroker;
import dev.millrace.broker.internal.simulation.SimulatedClient;
import io.netty.handler.codec.mqtt.MqttMessageBuilders;
import io.netty.handler.codec.mqtt.MqttMessageType;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttQoS;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** No reply is larger than the client's Maximum Packet Size [MQTT-3.1.2-24]. */
class ClientPacketSizeTest {
    private static final int SMALLEST_CONNACK = 16;

    private final SimulatedBroker broker = SimulatedBroker.started();

    @ParameterizedTest
    @CsvSource({"named, 16", "'', 60"})
    void aConnAckFitsAndRefusesAClientThatCannotTakeItsTerms(String clientId, int least) {
        for (int size = 1; size < 200; size++) {
            long sentBefore = broker.stats().bytesSent();

            SimulatedClient client = broker.open().hello(taking(size, clientId));

            assertThat(broker.stats().bytesSent() - sentBefore).isLessThanOrEqualTo(size);
            assertThat(client.isClosed()).as("closed at %d bytes", size).isEqualTo(size < least);
            if (size >= 5) {
                assertThat(client.connAckCode()).isEqualTo(size < least ? 0x95 : 0);
            }
            client.drop();
        }
    }

    @Test
    void aClientThatIsRefusedForItsSizeTakesOverNoSession() {
        SimulatedClient first = broker.connect("c");

        broker.open().hello(taking(SMALLEST_CONNACK - 1, "c"));

        assertThat(first.isClosed()).isFalse();
    }

    @Test
    void aSubscribeWhoseAnswerWouldNotFitEndsTheConnectionAndChangesNothing() {
        SimulatedClient client = broker.connect(taking(SMALLEST_CONNACK, "c").persistent());
        subscribe(client, 11);
        assertThat(client.take(MqttMessageType.SUBACK)).hasSize(1);

        subscribe(client, 12);

        assertThat(client.take(MqttMessageType.SUBACK)).isEmpty();
        assertThat(client.disconnectCode()).isEqualTo(0x95);
        assertThat(broker.stats().subscriptions()).isEqualTo(11);
    }

    @Test
    void anUnsubscribeWhoseAnswerWouldNotFitEndsTheConnectionAndChangesNothing() {
        SimulatedClient client = broker.connect(taking(SMALLEST_CONNACK, "c").persistent());
        subscribe(client, 11);
        MqttMessageBuilders.UnsubscribeBuilder packet =
                MqttMessageBuilders.unsubscribe().messageId(client.nextPacketId());
        IntStream.range(0, 12).forEach(number -> packet.addTopicFilter("t/" + number));

        client.send(packet.build());
        broker.settle();

        assertThat(client.disconnectCode()).isEqualTo(0x95);
        assertThat(broker.stats().subscriptions()).isEqualTo(11);
    }

    private void subscribe(SimulatedClient client, int filters) {
        MqttMessageBuilders.SubscribeBuilder packet =
                MqttMessageBuilders.subscribe().messageId(client.nextPacketId());
        IntStream.range(0, filters).forEach(number -> packet.addSubscription(MqttQoS.AT_MOST_ONCE, "t/" + number));
        client.send(packet.build());
        broker.settle();
    }

    private static Hello taking(int bytes, String clientId) {
        return Hello.v5(clientId).with(MqttProperties.MAXIMUM_PACKET_SIZE, bytes);
    }
}
