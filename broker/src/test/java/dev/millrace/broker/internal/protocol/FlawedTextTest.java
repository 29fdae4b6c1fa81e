package dev.millrace.broker.internal.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.codec.Content;
import dev.millrace.broker.internal.codec.Topic;
import dev.millrace.broker.internal.journal.ApplicationMessage;
import dev.millrace.broker.internal.journal.EncodedClient;
import dev.millrace.broker.internal.simulation.Hello;
import dev.millrace.broker.internal.simulation.ReceivedPacket;
import dev.millrace.broker.internal.simulation.SimulatedBroker;
import dev.millrace.broker.internal.simulation.SimulatedClient;
import dev.millrace.broker.internal.state.Drop;
import dev.millrace.core.internal.message.MessageProperties;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttProperties.StringProperty;
import io.netty.handler.codec.mqtt.MqttProperties.UserProperty;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The characters on which libmosquitto hangs up reach no subscriber. */
class FlawedTextTest {
    private static final Hello READER = Hello.v5("reader").persistent();

    private final SimulatedBroker broker = SimulatedBroker.started();
    private final SimulatedClient reader = broker.connect(READER);

    FlawedTextTest() {
        reader.subscribe("#", 1);
    }

    @ParameterizedTest
    @ValueSource(ints = {0x01, '\t', '\r', 0x1F, 0x7F, 0x9F, 0xFDD0, 0xFDEF, 0xFFFE, 0xFFFF, 0x1FFFE, 0x10FFFF})
    void theyAreRefusedInTopicsPropertiesAndWills(int codePoint) {
        String text = "a" + Character.toString(codePoint);
        SimulatedClient client = broker.connect("client");

        assertThat(client.retain(text, "x", 1)).isEqualTo(0x90);
        assertThat(List.of(
                        new StringProperty(MqttProperties.CONTENT_TYPE, text),
                        new StringProperty(MqttProperties.RESPONSE_TOPIC, text),
                        new UserProperty(text, "value"),
                        new UserProperty("name", text)))
                .allSatisfy(property ->
                        assertThat(client.publish("a", "x", 2, property)).isEqualTo(0x99));
        client.publish(text, "x", 0);
        assertThat(client.disconnectCode()).isEqualTo(0x90);

        SimulatedClient old = broker.connect(Hello.v311("old"));
        old.startPublish(text, "x", 1, false);
        broker.settle();
        assertThat(old.isClosed()).isTrue();
        assertThat(old.takeAll()).isEmpty();

        assertThat(broker.open().hello(Hello.v5("dying").will(text, "x")).connAckCode())
                .isEqualTo(0x90);
        assertThat(reader.messages()).isEmpty();
        assertThat(broker.loggedPayloads()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {' ', '~', 0xA0, 0x200B, 0x2028, 0xFDCF, 0xFDF0, 0xFEFF, 0xFFFD, 0x1F600, 0x10FFFD})
    void theirNeighboursPass(int codePoint) {
        String text = "a" + Character.toString(codePoint);

        assertThat(reader.publish(text, "x", 1, new UserProperty(text, text))).isZero();

        assertThat(reader.messages()).extracting(ReceivedPacket::topic).containsExactly(text);
    }

    /** The engine itself checks nothing that comes from inside the node. */
    private void store(String topic, String contentType, String payload) {
        MessageProperties properties = new MessageProperties(false, null, contentType, null, null, List.of());
        Content content = Content.of(properties, payload.getBytes(UTF_8));
        broker.engine()
                .publish(
                        new ApplicationMessage(0, EncodedClient.UNKNOWN, Topic.of(topic), 1, true, content),
                        new CompletableFuture<>());
        broker.settle();
    }

    @Test
    void storedOnesAreWithheldFromSubscribersKeptForTablesAndCanBeCleared() {
        reader.silent();
        store("flying\r", null, "unacknowledged");
        reader.drop();
        store("a\r", null, "topic");
        store("b", "text\n", "property");
        store("c", null, "sound");
        broker.crashAndRestart();

        assertThat(broker.connect(READER).payloads()).containsExactly("sound");
        SimulatedClient old = broker.connect(Hello.v311("old"));
        old.subscribe("#", 1);
        assertThat(old.payloads()).containsExactly("property", "sound");
        assertThat(broker.dropped(Drop.INVALID_TEXT)).isEqualTo(5);
        assertThat(broker.loggedPayloads()).containsExactly("unacknowledged", "topic", "property", "sound");

        assertThat(broker.connect("operator").retain("a\r", "", 1)).isZero();
        assertThat(broker.stats().retainedMessages()).isEqualTo(3);
        assertThat(old.messages()).isEmpty();
    }
}
