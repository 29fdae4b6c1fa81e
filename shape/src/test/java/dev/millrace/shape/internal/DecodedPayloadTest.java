package dev.millrace.shape.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.payload.RowHeap;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.record.LeafVisitor;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DecodedPayloadTest {
    private static final String PADDING = " ".repeat(RowHeap.SHORT);

    private static DecodedPayload payload(String sent) {
        return new DecodedPayload(sent.getBytes(UTF_8));
    }

    private static List<String> walk(String sent) {
        List<String> seen = new ArrayList<>();
        payload(sent).walk(new LeafVisitor() {
            @Override
            public void start() {
                seen.clear();
            }

            @Override
            public void row(int index) {
                seen.add("row " + index);
            }

            @Override
            public void enter(String key) {
                seen.add(key + " {");
            }

            @Override
            public void leave() {
                seen.add("}");
            }

            @Override
            public void leaf(String key, Object value, String spelled) {
                seen.add(key + "=" + spelled
                        + (value == null ? "" : " " + value.getClass().getSimpleName()));
            }
        });
        return seen;
    }

    @ParameterizedTest
    @ValueSource(strings = {"21.5", "21.5\0", "21.5\r\n\0", "\uFEFF21.5", "\uFEFF21.5\0"})
    void aNumberIsTheSameHoweverItIsFramed(String sent) {
        assertThat(payload(sent).number()).isEqualTo(21.5);
        assertThat(payload(sent).plainText()).isEqualToIgnoringWhitespace("21.5");
        assertThat(walk(sent)).containsExactly("row -1", "value=21.5 Double");
    }

    @ParameterizedTest
    @ValueSource(strings = {"%s", "%s\0", "%s\n\0\0\0", "\uFEFF%s", "\uFEFF%s\0"})
    void andSoIsADocument(String frame) {
        for (String json : List.of("{\"a\":1}", "{\"a\":1" + PADDING + "}")) {
            String sent = frame.formatted(json);
            assertThat(payload(sent).at(List.of("a"))).isEqualTo(1L);
            assertThat(payload(sent).tree()).hasToString("{\"a\":1}");
            assertThat(walk(sent)).containsExactly("row -1", "a=1 Long");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"21.5", "007", "true", "\"on\"", "{\"a\":nan}", "[1]"})
    void theTextOfJsonOrANumberEndsAtItsNul(String text) {
        assertThat(payload(text + "\0").text()).isEqualTo(text);
    }

    @ParameterizedTest
    @ValueSource(strings = {"\0", "5\0\0\0", "on\0", "[\1\2]\0", "{\"a\":}\0", "1\0" + "2\0", "\uFEFF\0"})
    void afterAnythingElseANulIsData(String sent) {
        String base64 = Base64.getEncoder().encodeToString(sent.getBytes(UTF_8));
        assertThat(payload(sent).text()).isEqualTo(base64);
        assertThat(payload(sent).number()).isNull();
        assertThat(walk(sent)).containsExactly("row -1", "value=" + base64 + " byte[]");
    }

    @Test
    void plainTextKeepsItsByteOrderMark() {
        assertThat(payload("\uFEFFon").text()).isEqualTo("\uFEFFon");
        assertThat(walk("\uFEFFon")).containsExactly("row -1", "value=\uFEFFon String");
    }

    @Test
    void showsAnArrayOfObjectsAsRows() {
        assertThat(walk("[{\"a\":{\"b\":1.50,\"c\":{}},\"d\":nan},{\"e\":[1, 2]}]"))
                .containsExactly(
                        "row 0", "a {", "b=1.50 Double", "c={} JsonValue", "}", "d=null", "row 1", "e=[1,2] JsonValue");
        assertThat(walk("[{\"a\":1},2]")).containsExactly("row -1", "value=[{\"a\":1},2] JsonValue");
    }

    @Test
    void saysInOurWordsWhatIsWrongWithJson() {
        for (String padding : List.of("", PADDING)) {
            assertRefused(
                    "{\"a\":[1,2" + padding,
                    "the payload is not valid JSON: it ends before all that it opens is closed");
            assertRefused("[".repeat(101) + padding, "the payload's JSON is nested more than 100 deep");
            assertRefused(
                    "{\"a\":1e99999999999}" + padding,
                    "the payload is not valid JSON: a number's exponent is out of range");
            assertRefused(
                    "{\"a\":" + "1".repeat(1001) + "}" + padding, "the payload has a number of more than 1000 digits");
        }
        assertRefused("{\"a\":[1}", "the payload is not valid JSON: it goes wrong near character 8, in {\"a\":[1}");
    }

    private static void assertRefused(String sent, String reason) {
        assertThatThrownBy(() -> payload(sent).at(List.of("a")))
                .isInstanceOf(BadEntryException.class)
                .hasMessage(reason);
    }
}
