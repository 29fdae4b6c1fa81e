package dev.millrace.core.internal.payload;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.pipeline.BadEntryException;
import java.util.HexFormat;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PayloadTest {
    @Property(seed = "1")
    void anyBytesComeBackFromTheirText(@ForAll byte[] payload) {
        assertThat(PayloadText.of(payload).bytes()).isEqualTo(payload);
    }

    @ParameterizedTest
    @CsvSource({
        "'',false",
        "efbbbf41,false",
        "efbfbd,false",
        "f09f9880,false",
        "410042,true",
        "c080,true",
        "eda080,true",
        "e282,true"
    })
    void isTextOnlyWhenItIsUtf8WithoutNul(String hex, boolean base64) {
        byte[] payload = HexFormat.of().parseHex(hex);
        assertThat(PayloadText.of(payload).base64()).isEqualTo(base64);
        assertThat(PayloadText.of(payload).bytes()).isEqualTo(payload);
    }

    @Test
    void readsNumbersThatAreNotFiniteAsNull() {
        String json = "{\"a\":nan,\"b\":[-Infinity,+INF],\"nan\":\"$1 \\\" nan\",\"c\":1.10}";
        assertThat(PayloadJson.parse(json.getBytes(UTF_8)))
                .hasToString("{\"a\":null,\"b\":[null,null],\"nan\":\"$1 \\\" nan\",\"c\":1.10}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " ", "ON", "12 volts", "[12:00:01] booted", "\0\1"})
    void plainTextIsNotJson(String payload) {
        assertThat(PayloadJson.parse(payload.getBytes(UTF_8))).isNull();
    }

    @Test
    void brokenOrDeepJsonIsTheEntrysFault() {
        for (String payload : new String[] {"{\"a\":", "{} x", "[{\"a\"", "[".repeat(101) + "]".repeat(101)}) {
            assertThatThrownBy(() -> PayloadJson.parse(payload.getBytes(UTF_8))).isInstanceOf(BadEntryException.class);
        }
    }
}
