package dev.millrace.shape.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.message.MessageProperties.UserProperty;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.template.Placeholders;
import dev.millrace.core.internal.template.TextTemplate;
import dev.millrace.core.internal.template.TopicSelector;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlaceholdersTest {
    private static final Client CLIENT = new Client("c1", "ann", null);
    private static final TopicSelector TOPICS =
            TopicSelector.parse(List.of("tele/{device}/SENSOR", "{site}/x/{device}"), List.of("tele/test/#"));
    private static final Placeholders KNOWN = new Placeholders("mine", TOPICS, Map.of("zone", "a"), "executor");

    private static Message message(String payload) {
        List<UserProperty> user = List.of(new UserProperty("k", "first"), new UserProperty("k", "second"));
        MessageProperties properties = new MessageProperties(false, null, null, null, null, user);
        return new Message(
                "e-1", 1500, "edge", CLIENT, "tele/plug/SENSOR", payload.getBytes(UTF_8), 1, true, properties, null);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            id | e-1
            clientId | c1
            clientCertCn |
            ts | 1500
            time | 1970-01-01T00:00:01.500Z
            eventType | PUBLISH_MSG
            tbmqNode | edge
            tbmqIeNode | executor
            props.k | first
            props.none |
            metadata.zone | a
            metadata.integrationName | mine
            metadata.none |
            topic.device | plug
            topic.site |
            payload.a.b[1] | 0.00000010
            payload.a | {"b":[true,1.0E-7]}
            payload["odd }.key"] | 007
            payload.a.b[2] |
            payload.big | 123456789012345678901234567890
            """)
    void readsAMessagesField(String name, String expected) {
        Message message = message(
                "{\"a\":{\"b\":[true,0.00000010]},\"odd }.key\":\"007\",\"big\":123456789012345678901234567890}");
        DataRecord record = PayloadDecoder.JSON.whole(message);
        assertThat(KNOWN.forMessages(name).text(record, record.payload())).isEqualTo(expected);
    }

    @Test
    void readsAnEventsOwnFieldsAndLeavesTheOthersNull() {
        String details = "{\"subscriptions\":[{\"topicFilter\":\"a\"}],\"keepAlive\":60}";
        DataRecord event = PayloadDecoder.JSON.whole(
                new Event("e", 1, "n", CLIENT, Event.Type.CLIENT_SUBSCRIBED, "s", "::1", details));
        assertThat(KNOWN.forEvents("subscriptions").value(event, event.payload()))
                .isEqualTo("[{\"topicFilter\":\"a\"}]");
        assertThat(KNOWN.forEvents("keepAlive").value(event, event.payload())).isEqualTo(60L);
        assertThat(KNOWN.forEvents("reason").value(event, event.payload())).isNull();
        assertThatThrownBy(() -> KNOWN.forEvents("props.k")).hasMessageContaining("events have no field ${props.k}");
    }

    @ParameterizedTest
    @CsvSource({
        "clientid,clientId",
        "props,needs a key",
        "metadata.,needs a key",
        "sessionId,messages have no field",
        "topic.room,{room}",
        "payload..a,is written like"
    })
    void saysWhatIsWrongWithAName(String name, String hint) {
        assertThatThrownBy(() -> KNOWN.forMessages(name))
                .isInstanceOf(InvalidInputException.class)
                .hasMessageContaining(hint);
    }

    @Test
    void parsesJsonOnlyForAPathIntoIt() {
        assertThat(TextTemplate.parse("a/${topic.device}/${props.none}/${payload}", KNOWN)
                        .render(PayloadDecoder.JSON.whole(message("{broken"))))
                .isEqualTo("a/plug//{broken");
    }

    @Test
    void selectsTopicsByNamedLevelsAndExclusions() {
        assertThat(TOPICS).accepts("tele/a/SENSOR", "s/x/d").rejects("tele/test/SENSOR", "tele/a/STATE");
        assertThat(TOPICS.names()).containsExactly("device", "site");
        assertThat(TOPICS.level("s/x/d", "device")).isEqualTo("d");
        assertThatThrownBy(() -> TopicSelector.parse(List.of("a/x{b}"), List.of()))
                .hasMessageContaining("whole level");
    }
}
