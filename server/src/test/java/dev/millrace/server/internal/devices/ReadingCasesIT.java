package dev.millrace.server.internal.devices;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import dev.millrace.testkit.MillraceProcess;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Situations from public bug reports and the producers' source, model-written: messages, a query and its rows. */
class ReadingCasesIT {
    private static MillraceProcess node;

    static Stream<Named<JsonNode>> cases() throws IOException {
        try (InputStream in = ReadingCasesIT.class.getResourceAsStream("readings.jsonl")) {
            return new String(in.readAllBytes(), UTF_8)
                    .lines()
                    .map(JsonMapper.shared()::readTree)
                    .map(sample -> named(sample.get("case").asString(), sample));
        }
    }

    @BeforeAll
    static void publishAll() throws IOException {
        node = MillraceProcess.create().start();
        cases().map(sample -> sample.getPayload().path("integration"))
                .filter(JsonNode::isObject)
                .forEach(integration -> node.api()
                        .post("/api/integrations", integration.toString())
                        .orFail());
        try (Sender sender = Sender.withNewLogin(node, "anyone", "full")) {
            cases().flatMap(sample -> sample.getPayload().get("publish").valueStream())
                    .forEach(message -> sender.publish(
                            message.get("topic").asString(),
                            message.get("payload").asString()));
            // Readings land in order, so once the last is there, no row that a case does not expect can follow.
            sender.announce("last", "value", "m");
            sender.publish("last/state", "full");
            sender.publish("last/state", "1");
        }
        node.awaitNumber("SELECT count(*) FROM readings WHERE device = 'last' AND value = 1", 1);
    }

    @AfterAll
    static void stop() {
        node.close();
    }

    @ParameterizedTest
    @MethodSource("cases")
    void givesItsReadings(JsonNode sample) {
        if (sample.has("integration")) {
            node.awaitNumber(
                    "SELECT count(*) FROM " + sample.at("/integration/table").asString(),
                    sample.get("expect").size());
        }
        assertThat(rows(node.api().sql(sample.get("query").asString()))).isEqualTo(rows(sample.get("expect")));
    }

    private static List<List<Object>> rows(JsonNode rows) {
        return rows.valueStream()
                .map(row -> row.valueStream()
                        .<Object>map(cell -> cell.isNumber() ? cell.asDouble() : cell)
                        .toList())
                .toList();
    }

    @Test
    void whatIsNotReadIsShownOnItsDevice() {
        JsonNode device = node.api().get("/api/devices/homeassistant:last").orFail();
        assertThat(device.at("/counters/unread_values").asLong()).isEqualTo(1);
        assertThat(device.at("/unread/0/what").asString()).isEqualTo("Level");
        assertThat(device.at("/unread/0/reason").asString()).isEqualTo("\"full\" is not a number");
    }
}
