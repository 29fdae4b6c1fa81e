package dev.millrace.shape.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.payload.RowHeap;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.template.Placeholders;
import dev.millrace.core.internal.template.TopicSelector;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Spaces make a payload large, and must change none of its fields. */
class LargeDocumentTest {
    private static final List<String> PATHS = List.of(".a", ".a.b", ".a[1]", ".a[1].b", "[0]", "[1]", ".z", "[\"0\"]");

    private final Placeholders placeholders =
            new Placeholders("test", TopicSelector.parse(List.of("#"), List.of()), Map.of(), "node");

    private Object outcome(String path, String payload) {
        Message message = new Message(
                "id",
                0,
                "node",
                new Client(null, null, null),
                "topic",
                payload.getBytes(UTF_8),
                0,
                false,
                MessageProperties.NONE,
                null);
        DataRecord record = PayloadDecoder.JSON.whole(message);
        Object[] value = {"nothing"};
        Throwable failure = catchThrowable(
                () -> value[0] = placeholders.forMessages("payload" + path).value(record, record.payload()));
        return failure == null ? value[0] : failure.getClass();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{\"a\":1,\"z\":-1.10}",
                "{\"a\":9223372036854775807,\"z\":9223372036854775808}",
                "{\"a\" : {\"b\" : [ true, null , \"x y\" ] }, \"z\":false}",
                "{\"a\":[0,{\"b\":\"温度 \\u00e9\\/\\n\\\"\\\\\\ud83d\\ude00\\u001f\\u0000\"}],\"z\":\"\"}",
                "{\"a\":{\"b\":1},\"a\":2,\"0\":3}",
                "{\"a\":\"half \\ud83d\",\"z\":\"\\\\ud83d\\ude00\"}",
                "\uFEFF{\"a\":nan,\"z\":\"nan\"}",
                "[[],{}]",
                "{\"a\":1} x",
                "{\"a\":\"\\x\"}",
                "{\"a\":1,\"z\":",
                "\"text\"",
                "[12:00:01] booted",
                "ON",
                ""
            })
    void aLargePayloadHasTheFieldsOfASmallOne(String payload) {
        String spaces = " ".repeat(RowHeap.SHORT + 1);
        for (String path : PATHS) {
            Object expected = outcome(path, payload);
            assertThat(outcome(path, payload + spaces)).as(path).isEqualTo(expected);
            assertThat(outcome(path, payload.replaceFirst("^\uFEFF?", "$0" + spaces)))
                    .as(path)
                    .isEqualTo(expected);
        }
    }
}
