package dev.millrace.server.internal.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.codec.Content;
import dev.millrace.broker.internal.codec.Topic;
import dev.millrace.broker.internal.journal.ApplicationMessage;
import dev.millrace.broker.internal.journal.EncodedClient;
import dev.millrace.core.internal.message.MessageProperties;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TopicTreeTest {
    private final LastValues values = new LastValues(1 << 20);
    private final TopicTree tree = new TopicTree(values, 100);

    private static ApplicationMessage message(String topic, String payload, long time) {
        return new ApplicationMessage(
                time,
                EncodedClient.UNKNOWN,
                Topic.of(topic),
                0,
                false,
                Content.of(MessageProperties.NONE, payload.getBytes(UTF_8)));
    }

    private void arrive(String... topics) {
        Stream.of(topics).forEach(topic -> values.arrived(message(topic, "1", 10)));
    }

    private List<String> shown(String search, String... open) {
        return tree.window(List.of(open), search, 0, 100).lines().stream()
                .map(line -> line.topic() + " " + line.topics() + " " + line.messages())
                .toList();
    }

    private MessageView last(String topic) {
        return MessageView.of(values.get(topic).snapshot(LastValue.MAX_PAYLOAD_BYTES, "node"));
    }

    @Test
    void branchesTotalTheirTopicsAndOpenInNaturalOrder() {
        arrive("a/n10", "a/n9", "a/n9", "a", "/x");
        assertThat(shown("")).containsExactly(" 1 1", "a 3 4");

        arrive("a/n10");
        assertThat(shown("", "a", "", "gone/away")).containsExactly(" 1 1", "/x 1 1", "a 3 5", "a/n9 1 2", "a/n10 1 2");
    }

    @Test
    void aSearchTakesTextOrAFilterAndSeesNewTopics() {
        arrive("Tele/a/STATE", "Tele/b/LWT");
        assertThat(shown("state")).containsExactly("Tele/a/STATE 1 1");

        arrive("x/state");
        assertThat(shown("state")).hasSize(2);
        assertThat(shown("Tele/+/LWT")).containsExactly("Tele/b/LWT 1 1");
    }

    @Test
    void whatIsRecalledNeverReplacesANewerValue() {
        values.arrived(message("live", "new", 10));
        values.recalled(message("live", "old", 10));
        values.recalled(message("quiet", "later", 5));
        values.recalled(message("quiet", "earlier", 4));

        assertThat(last("live").payload()).isEqualTo("new");
        assertThat(last("quiet").payload()).isEqualTo("later");
    }

    @Test
    void aLongPayloadIsCutAtACharacterAndStaysText() {
        values.arrived(message("long", "€".repeat(30_000), 1));

        assertThat(last("long").payload()).isEqualTo("€".repeat(LastValue.MAX_PAYLOAD_BYTES / 3));
        assertThat(last("long").truncated()).isTrue();
        assertThat(last("long").size()).isEqualTo(90_000);
    }

    @Test
    void largePayloadsLeaveRoomForTopicsAndKnownTopicsStayLiveWhenItIsFull() {
        IntStream.range(0, 100).forEach(i -> values.arrived(message("large/" + i, "x".repeat(60_000), 1)));
        assertThat(values.full()).isFalse();

        IntStream.range(0, 10_000).forEach(i -> arrive("small/" + i));
        values.arrived(message("small/0", "fresh", 11));
        assertThat(values.full()).isTrue();
        assertThat(values.get("small/9999")).isNull();
        assertThat(last("small/0").payload()).isEqualTo("fresh");
    }

    @Test
    void deepTopicsCannotOutgrowTheTree() {
        arrive("a" + "/x".repeat(60), "b" + "/x".repeat(60));

        assertThat(shown("")).containsExactly("a 1 1");
        assertThat(tree.window(List.of(), "", 0, 1).full()).isTrue();
    }
}
