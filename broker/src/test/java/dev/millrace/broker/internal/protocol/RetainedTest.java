package dev.millrace.broker.internal.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.broker.internal.simulation.Hello;
import dev.millrace.broker.internal.simulation.Limits;
import dev.millrace.broker.internal.simulation.ReceivedPacket;
import dev.millrace.broker.internal.simulation.SimulatedBroker;
import dev.millrace.broker.internal.simulation.SimulatedClient;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttProperties.IntegerProperty;
import io.netty.handler.codec.mqtt.MqttQoS;
import io.netty.handler.codec.mqtt.MqttSubscriptionOption;
import io.netty.handler.codec.mqtt.MqttSubscriptionOption.RetainedHandlingPolicy;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RetainedTest {
    private final SimulatedBroker broker = SimulatedBroker.started();
    private final SimulatedClient publisher = broker.connect("publisher");

    private static MqttSubscriptionOption options(boolean asPublished, RetainedHandlingPolicy handling) {
        return new MqttSubscriptionOption(MqttQoS.AT_LEAST_ONCE, false, asPublished, handling);
    }

    @Test
    void theLatestMessageOfEachTopicSurvivesACrashAndAClearedTopicStaysCleared() {
        publisher.retain("a", "old", 1);
        publisher.retain("a", "new", 2);
        publisher.retain("b", "at QoS 0", 0);
        publisher.retain("c", "cleared", 1);
        publisher.retain("c", "", 1);
        publisher.retain("$private", "no wildcard finds it", 1);
        broker.crashAndRestart();
        SimulatedClient client = broker.connect("c");
        client.subscribe("#", 1);
        assertThat(client.messages())
                .extracting(ReceivedPacket::payload, ReceivedPacket::qos, ReceivedPacket::retain)
                .containsExactly(tuple("new", 1, true), tuple("at QoS 0", 0, true));
    }

    @ParameterizedTest
    @CsvSource({"SEND_AT_SUBSCRIBE, 2", "SEND_AT_SUBSCRIBE_IF_NOT_YET_EXISTS, 1", "DONT_SEND_AT_SUBSCRIBE, 0"})
    void retainHandlingDecidesWhatSubscribingTwiceBrings(RetainedHandlingPolicy handling, int messages) {
        publisher.retain("t", "x", 1);
        SimulatedClient client = broker.connect("c");
        client.subscribe("t", options(false, handling));
        client.subscribe("t", options(false, handling));
        assertThat(client.messages()).hasSize(messages);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLiveMessageKeepsItsFlagOnlyOnRequest(boolean asPublished) {
        SimulatedClient client = broker.connect("c");
        client.subscribe("t", options(asPublished, RetainedHandlingPolicy.SEND_AT_SUBSCRIBE));
        publisher.retain("t", "x", 1);
        assertThat(client.messages()).extracting(ReceivedPacket::retain).containsExactly(asPublished);
    }

    @Test
    void aRetainedMessageExpires() {
        publisher.retain("t", "x", 1, new IntegerProperty(MqttProperties.PUBLICATION_EXPIRY_INTERVAL, 2));
        broker.pass(Duration.ofSeconds(3));
        publisher.subscribe("t", 1);
        assertThat(publisher.messages()).isEmpty();
    }

    @Test
    void aPayloadOfSeveralMegabytesComesBackWhole() {
        String payload = "0123456789".repeat(600_000);
        publisher.retain("t", payload, 1);
        broker.crashAndRestart();
        SimulatedClient client = broker.connect("c");
        client.subscribe("t", 1);
        assertThat(client.payloads()).containsExactly(payload);
    }

    @Test
    void aHundredThousandTopicsArrivePacedThroughAQueueThatHoldsTen() {
        SimulatedBroker small = Limits.broker(limits -> limits.queuedMessages = 10);
        SimulatedClient filler = small.connect("filler");
        List<String> topics =
                IntStream.range(100_000, 200_000).mapToObj(i -> "t/" + i).toList();
        topics.forEach(topic -> filler.startPublish(topic, "x", 1, true));
        small.settle();

        SimulatedClient client = small.connect(Hello.v5("c").with(MqttProperties.RECEIVE_MAXIMUM, 100));
        client.subscribe("t/#", 1);
        assertThat(client.messages().stream().map(ReceivedPacket::topic).toList())
                .isEqualTo(topics);
    }

    @Test
    void aTopicThatChangesWhileRetainedMessagesAreUnderWayEndsOnItsNewestValue() {
        List.of("a", "b", "c").forEach(topic -> publisher.retain(topic, topic + " old", 1));
        Hello hello = Hello.v5("c").persistent().with(MqttProperties.RECEIVE_MAXIMUM, 1);
        SimulatedClient client = broker.connect(hello).silent();
        client.subscribe("#", 1);
        publisher.retain("b", "b new", 1);
        broker.crashAndRestart();
        assertThat(broker.connect(hello).payloads()).containsExactly("a old", "c old", "b new");
    }
}
