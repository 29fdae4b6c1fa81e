package dev.millrace.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.server.internal.Json;
import dev.millrace.testkit.Api;
import dev.millrace.testkit.DeviceSamples;
import dev.millrace.testkit.DeviceSamples.Sample;
import dev.millrace.testkit.Finished;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.MosquittoClients;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** One node as it first starts, with outside clients. */
class ServeIT {
    private static MillraceProcess node;
    private static String firstWords;

    @BeforeAll
    static void start() {
        node = MillraceProcess.create()
                .setting("broker.users", "me:se:cret")
                .setting("history.exclude", "noisy/#")
                .start();
        Publishing.publish(node, "first", "1");
        new IntegrationApi(node, "messages").awaitCaughtUp();
        new IntegrationApi(node, "client_events").awaitCaughtUp();
        node.process().awaitLine("SELECT");
        firstWords = node.process().stderr();
    }

    @AfterAll
    static void stop() {
        node.close();
    }

    private static Finished publish(String... arguments) {
        return MosquittoClients.publish(node.mqttPort(), arguments);
    }

    private static JsonNode rows(String columns, String condition) {
        new IntegrationApi(node, "messages").awaitCaughtUp();
        return node.api().sql("SELECT " + columns + " FROM messages WHERE " + condition + " ORDER BY rowid");
    }

    @Test
    void aFirstStartNamesItsListenersAndWhatToTryAndWarnsOfNothing() {
        assertThat(firstWords)
                .contains("mqtt://127.0.0.1:" + node.mqttPort(), "http://127.0.0.1:" + node.httpPort())
                .contains(node.dataDirectory().toString(), "mosquitto_pub", "FROM messages")
                .doesNotContain("WARN", "ERROR", node.token(), "se:cret");
        assertThat(node.process().stdout()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"311", "5"})
    void whatMosquittoPublishesIsHeardAndStored(String version) {
        String topic = "heard/" + version;
        try (MosquittoClients.Subscriber subscriber =
                MosquittoClients.subscribe(node.mqttPort(), "-V", version, "-q", "2", "-t", "heard/+")) {
            for (String qos : List.of("0", "1", "2")) {
                publish(
                                "-V",
                                version,
                                "-u",
                                "me",
                                "-P",
                                "se:cret",
                                "-i",
                                "pen",
                                "-q",
                                qos,
                                "-t",
                                topic,
                                "-m",
                                qos + ".5")
                        .orFail();
            }

            assertThat(subscriber.awaitMessages(3)).containsExactly(topic + " 0.5", topic + " 1.5", topic + " 2.5");
        }
        assertThat(rows("qos, value, client_id, username", "topic = '" + topic + "'"))
                .hasToString("[[0,0.5,\"pen\",\"me\"],[1,1.5,\"pen\",\"me\"],[2,2.5,\"pen\",\"me\"]]");
    }

    @Test
    void aWrongPasswordIsRefusedAndRecordedThoughAnonymousClientsAreLetIn() {
        assertThat(publish("-u", "me", "-P", "wrong", "-i", "guesser", "-t", "t", "-m", "x")
                        .status())
                .isNotZero();

        assertThat(node.awaitNumber(
                        "SELECT count(*) FROM client_events WHERE client_id = 'guesser'"
                                + " AND event_type = 'CLIENT_AUTHENTICATION_FAILED'",
                        1))
                .isOne();
    }

    @Test
    void everySampleAndOddPayloadComesBackByteForByte(@TempDir Path directory) throws IOException {
        List<Sample> sent = new ArrayList<>(DeviceSamples.all());
        byte[] noise = new byte[5 << 20];
        new Random(1).nextBytes(noise);
        Stream.of(
                        new byte[0],
                        new byte[] {0, 1, 2, (byte) 0xFF},
                        "Küche".getBytes(ISO_8859_1),
                        "\uFEFF{\"a\":1}".getBytes(UTF_8),
                        "a\0b".getBytes(UTF_8),
                        new byte[] {(byte) 0xED, (byte) 0xA0, (byte) 0x80},
                        " two\r\nlines\\ ".getBytes(UTF_8),
                        "🌡é".repeat(1 << 20).getBytes(UTF_8),
                        noise)
                .forEach(payload -> sent.add(new Sample("odd", "odd/payload", payload, false)));

        for (Sample sample : sent) {
            List<String> words = new ArrayList<>(List.of("-i", "samples", "-q", "1", "-t", sample.topic()));
            words.addAll(
                    sample.payload().length == 0
                            ? List.of("-n")
                            : List.of(
                                    "-f",
                                    Files.write(directory.resolve("payload"), sample.payload())
                                            .toString()));
            words.addAll(sample.retain() ? List.of("-r") : List.of());
            publish(words.toArray(String[]::new)).orFail();
        }

        JsonNode rows = rows("topic, payload, is_base64, retain", "client_id = 'samples'");
        assertThat(rows.size()).isEqualTo(sent.size());
        for (int i = 0; i < sent.size(); i++) {
            JsonNode row = rows.get(i);
            String text = row.get(1).asString();
            byte[] stored = row.get(2).asBoolean() ? Base64.getDecoder().decode(text) : text.getBytes(UTF_8);
            assertThat(row.get(0).asString()).isEqualTo(sent.get(i).topic());
            assertThat(Arrays.mismatch(stored, sent.get(i).payload()))
                    .as("payload %d", i)
                    .isEqualTo(-1);
            assertThat(row.get(3).asBoolean()).isEqualTo(sent.get(i).retain());
        }
    }

    @Test
    void valueIsSetOnlyForAFiniteNumber() {
        Publishing.publish(node, "values", "21.5", "\"-3\"", "nan", "None", "ON", "1e999");

        assertThat(rows("value", "topic = 'values'")).hasToString("[[21.5],[-3.0],[null],[null],[null],[null]]");
    }

    @Test
    void historyLeavesOutWhatIsExcludedAndTheBrokersOwnTopics() {
        try (MosquittoClients.Subscriber subscriber =
                MosquittoClients.subscribe(node.mqttPort(), "-t", "$SYS/broker/#")) {
            subscriber.awaitMessages(1);
        }
        Publishing.publish(node, "noisy/fan", "1");
        Publishing.publish(node, "quiet/fan", "1");

        assertThat(rows("topic", "topic LIKE '%/fan' OR topic LIKE '$%'")).hasToString("[[\"quiet/fan\"]]");
    }

    @Test
    void aClientIsListedAndCanBeDisconnected() {
        try (MosquittoClients.Subscriber ignored =
                MosquittoClients.subscribe(node.mqttPort(), "-V", "5", "-i", "watcher", "-q", "1", "-t", "watched/#")) {
            JsonNode client = node.api()
                    .get("/api/broker/clients")
                    .orFail()
                    .get("items")
                    .valueStream()
                    .filter(item -> item.get("client_id").asString().equals("watcher"))
                    .findFirst()
                    .orElseThrow();
            String session = client.get("session_id").asString();
            assertThat(client.get("ip_address").asString()).isEqualTo("127.0.0.1");
            assertThat(client.get("subscriptions")).hasToString("[{\"topic_filter\":\"watched/#\",\"qos\":1}]");

            assertThat(node.api().delete("/api/broker/clients/" + session).status())
                    .isEqualTo(204);

            assertThat(node.awaitNumber(
                            "SELECT count(*) FROM client_events WHERE event_type = 'CLIENT_DISCONNECTED'"
                                    + " AND session_id = '" + session + "'",
                            1))
                    .isOne();
            assertThat(node.api().delete("/api/broker/clients/" + session).status())
                    .isEqualTo(404);
        }
    }

    @Test
    void metricsCountWhatPasses() {
        double received = metric("millrace_broker_messages_received_total");
        double stored = metric("millrace_integration_processed_total{integration=\"messages\"}");

        Publishing.publish(node, "counted", "1", "2", "3");
        new IntegrationApi(node, "messages").awaitCaughtUp();

        assertThat(metric("millrace_broker_messages_received_total")).isEqualTo(received + 3);
        assertThat(metric("millrace_integration_processed_total{integration=\"messages\"}"))
                .isEqualTo(stored + 3);
        assertThat(metric("millrace_integration_lag{integration=\"messages\"}")).isZero();
        assertThat(metric("millrace_log_sync_seconds_total")).isPositive();
        assertThat(metric("millrace_broker_received_bytes_total")).isPositive();
    }

    private static double metric(String name) {
        return node.api()
                .get("/metrics")
                .body()
                .lines()
                .filter(line -> line.startsWith(name + " "))
                .mapToDouble(line -> Double.parseDouble(line.substring(name.length())))
                .findFirst()
                .orElseThrow();
    }

    @Test
    void onlyTheHealthRoutesAnswerWithoutTheToken() {
        Api stranger = new Api(node.httpPort(), "wrong");

        assertThat(Stream.of("/healthz", "/readyz", "/metrics", "/api/integrations", "/api/broker/clients")
                        .map(path -> stranger.get(path).status()))
                .containsExactly(200, 200, 401, 401, 401);
        assertThat(stranger.post("/api/sql", "{\"sql\":\"SELECT 1\"}").status()).isEqualTo(401);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "DELETE FROM messages",
                "SELECT 1; DELETE FROM messages",
                "FROM read_blob('data/control.db')",
                "SELEKT 1",
                " "
            })
    void theQueryRouteTakesNothingButOneQuery(String sql) {
        Api.Reply reply = node.api().post("/api/sql", Json.MAPPER.writeValueAsString(Map.of("sql", sql)));

        assertThat(reply.status()).isEqualTo(400);
        assertThat(rows("payload", "topic = 'first'")).hasSize(1);
    }

    @Test
    void aQueryIsBoundedInRowsAndTime() {
        JsonNode cut =
                node.api().post("/api/sql", "{\"sql\":\"FROM range(100001)\"}").orFail();
        Api.Reply slow = node.api()
                .post(
                        "/api/sql",
                        "{\"sql\":\"SELECT sum(hash(range)) FROM range(1000000000000)\",\"timeout\":\"200ms\"}");

        assertThat(cut.get("rows").size()).isEqualTo(100_000);
        assertThat(cut.get("truncated").asBoolean()).isTrue();
        assertThat(slow.status()).isEqualTo(400);
        assertThat(slow.body()).contains("time limit");
    }

    @Test
    void csvCellsCannotBecomeFormulas() {
        String query = "SELECT unnest(['=1+1', '@x', ' +cmd', '-2.5', 'a,\"b\"', '', NULL]) AS \"=c\"";

        Api.Reply reply = node.api()
                .send(node.api()
                        .request("/api/sql")
                        .header("Accept", "text/csv")
                        .POST(HttpRequest.BodyPublishers.ofString(
                                Json.MAPPER.writeValueAsString(Map.of("sql", query)))));

        assertThat(reply.body()).isEqualTo("'=c\n'=1+1\n'@x\n' +cmd\n-2.5\n\"a,\"\"b\"\"\"\n\"\"\n\n");
    }

    @Test
    void aSecondProcessOnTheSameDirectoryIsRefusedByName() {
        Finished second = node.cli("serve").run();

        assertThat(second.status()).isOne();
        assertThat(second.stderr().lines())
                .singleElement()
                .asString()
                .contains(
                        node.dataDirectory().toString(),
                        "process " + node.process().pid());
        assertThat(rows("payload", "topic = 'first'")).hasSize(1);
    }
}
