package dev.millrace.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testkit.Database;
import dev.millrace.testkit.MariaDb;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.Mosquitto;
import dev.millrace.testkit.MosquittoClients;
import dev.millrace.testkit.Postgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Payloads near {@code max_packet_size}, in a heap of 256 MB. {@code -Dmillrace.fullSize=true} sends every shape, where
 * the default is one that takes the most, and follows one through a forwarder and a retry.
 */
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class LargePayloadsIT {
    private static final int SIZE = (16 << 20) - 200;

    @AutoClose
    private final MillraceProcess node =
            MillraceProcess.create().patience(Duration.ofMinutes(5)).jvmOption("-Xmx256m");

    @AutoClose
    private final Database database = Postgres.shared().createDatabase();

    enum Shape {
        WIDE_STRING(() -> fill("{\"n\":1,\"a\":\"€\\n\\u0000", "x", "\"}")),
        MANY_ELEMENTS(() -> fill("{\"n\":1,\"a\":[", "{},", "1.5]}")),
        BINARY(() -> {
            byte[] bytes = new byte[SIZE];
            new Random(1).nextBytes(bytes);
            return bytes;
        }),
        ONE_STRING(() -> fill("{\"n\":1,\"a\":\"", "x", "\"}")),
        WIDE_TEXT(() -> fill("😀", "x", "")),
        CYRILLIC(() -> fill("{\"n\":1,\"a\":\"", "я", "\"}")),
        CONTROL_CHARACTERS(() -> fill("€", "\1", "")),
        ESCAPES(() -> fill("{\"n\":1,\"a\":[\"€", "\\\"\\u0001", "\"]}")),
        WIDE_ARRAY(() -> fill("{\"n\":1,\"a\":[\"€\",", "1.5,", "1]}")),
        TO_REPAIR(() -> fill("{\"n\":1,\"a\":[\"€\",", "nan,", "1]}")),
        BROKEN(() -> fill("{\"n\":1,\"a\":\"€", "x", "")),
        DEEP(() -> fill("", "[", "")),
        ONE_KEY(() -> fill("{\"€", "k", "\":1}")),
        ONE_NUMBER(() -> fill("{\"a\":\"€\",\"b\":1", "0", "}")),
        TOO_MANY_ROWS(() -> fill("[", "{\"a\":1},", "{}]")),
        TOO_MANY_KEYS(() -> keys(1_200_000, "", "1")),
        MANY_KEYS(() -> keys(249_000, "€", "\"€" + "v".repeat(42) + "\"")),
        MANY_ROWS(() -> ("[" + ("{\"a\":\"€" + "v".repeat(120) + "\"},").repeat(124_000) + "{}]").getBytes(UTF_8));

        @SuppressWarnings("ImmutableEnumChecker") // Each makes the same bytes every time.
        private final Supplier<byte[]> payload;

        Shape(Supplier<byte[]> payload) {
            this.payload = payload;
        }

        private static byte[] fill(String head, String unit, String tail) {
            return (head + unit.repeat((SIZE - 50) / unit.getBytes(UTF_8).length) + tail).getBytes(UTF_8);
        }

        private static byte[] keys(int count, String prefix, String value) {
            return IntStream.range(0, count)
                    .mapToObj(i -> "\"" + prefix + "k" + i + "\":" + value)
                    .collect(Collectors.joining(",", "{", "}"))
                    .getBytes(UTF_8);
        }
    }

    static Stream<Shape> shapes() {
        return Stream.of(Shape.values()).limit(Boolean.getBoolean("millrace.fullSize") ? Long.MAX_VALUE : 1);
    }

    private void publish(String topic, byte[] payload) throws IOException {
        Path file = Files.write(node.directory().resolve("payload"), payload);
        MosquittoClients.publish(node.mqttPort(), "-q", "1", "-t", topic, "-f", file.toString())
                .orFail();
    }

    private IntegrationApi create(String name, String to, String field, String value) {
        return IntegrationApi.create(node, name, "topics", List.of("big"), "to", to, field, value);
    }

    private static void awaitPassed(IntegrationApi integration, int messages) {
        integration.await(
                "past " + messages,
                status -> status.get("processed").asInt() + status.get("errors").asInt() == messages);
    }

    private static String md5(byte[] bytes) throws Exception {
        return HexFormat.of().formatHex(MessageDigest.getInstance("MD5").digest(bytes));
    }

    @ParameterizedTest
    @MethodSource("shapes")
    void everyKindOfDestinationStoresItOrKeepsADeadLetter(Shape shape) throws Exception {
        database.execute("CREATE TABLE whole (text text, bytes bytea)");
        database.execute("CREATE TABLE fields (n integer, a text, whole text)");
        database.execute("CREATE TABLE numbers (n integer)");
        database.execute("CREATE TABLE documents (document jsonb)");
        node.start();
        String postgres = database.uri();
        String sqlite = "sqlite:///" + node.directory().resolve("big.db");
        List<IntegrationApi> all = List.of(
                create("duck", "embedded", "table", "duck"),
                create("lite", sqlite, "table", "lite"),
                create("grown", postgres, "table", "grown"),
                create("whole", postgres, "sql", "INSERT INTO whole VALUES (${payload}, ${payloadBytes})"),
                create("fields", postgres, "sql", "INSERT INTO fields VALUES (${payload.n}, ${payload.a}, ${payload})"),
                create("numbers", postgres, "sql", "INSERT INTO numbers VALUES (${payload})"),
                create("documents", postgres, "sql", "INSERT INTO documents VALUES (${payload})"),
                new IntegrationApi(node, "messages"));
        byte[] payload = shape.payload.get();

        publish("big", payload);
        publish("big", "7".getBytes(UTF_8));

        all.forEach(integration -> awaitPassed(integration, 2));
        String text = md5(shape == Shape.BINARY ? Base64.getEncoder().encode(payload) : payload);
        assertThat(node.api().column("SELECT md5(payload) FROM messages")).contains(text);
        assertThat(database.rows("SELECT md5(text), md5(bytes) FROM whole")).contains(List.of(text, md5(payload)));
        assertThat(database.column("SELECT n FROM numbers")).containsExactly("7");
        if (shape == Shape.WIDE_STRING) {
            String value = "€\n\uFFFD" + "x".repeat(SIZE - 50);
            assertThat(database.column("SELECT md5(a) FROM grown")).contains(md5(value.getBytes(UTF_8)));
        } else if (shape == Shape.MANY_ELEMENTS) {
            assertThat(database.number("SELECT length(a) FROM fields WHERE n = 1"))
                    .isEqualTo(payload.length - "{\"n\":1,\"a\":}".length());
        }
        assertThat(node.stop().stderr()).doesNotContain("OutOfMemory");
    }

    /** The limit of 16 MiB is MariaDB's default, which only the bytes themselves fit. */
    @ParameterizedTest
    @ValueSource(ints = {16, 64})
    @EnabledIfSystemProperty(named = "millrace.fullSize", matches = "true")
    void mariaDbStoresABinaryPayloadOrItIsADeadLetter(int packetMiB) throws Exception {
        byte[] payload = Arrays.copyOf(Shape.BINARY.payload.get(), 15 << 20);
        try (MariaDb server = MariaDb.durable("--max-allowed-packet=" + packetMiB + "M")) {
            server.run("CREATE DATABASE iot; CREATE TABLE iot.bytes (b longblob); CREATE TABLE iot.texts (t longtext)");
            String uri = server.uri("iot");
            node.patience(Duration.ofSeconds(70)).setting("history.to", uri).start();
            IntegrationApi bytes = create("bytes", uri, "sql", "INSERT INTO bytes VALUES (${payloadBytes})");
            List<IntegrationApi> ofText = List.of(
                    create("texts", uri, "sql", "INSERT INTO texts VALUES (${payload})"),
                    create("grown", uri, "table", "grown"),
                    new IntegrationApi(node, "messages"));
            publish("big", payload);
            publish("big", "7".getBytes(UTF_8));
            awaitPassed(bytes, 2);
            ofText.forEach(integration -> awaitPassed(integration, 2));

            assertThat(server.run("SELECT md5(b) FROM iot.bytes")).contains(md5(payload));
            if (packetMiB == 16) {
                assertThat(ofText)
                        .allSatisfy(integration -> assertThat(integration.deadLetters())
                                .singleElement()
                                .asString()
                                .contains("max_allowed_packet"));
            } else {
                for (String column :
                        List.of("t) FROM iot.texts", "value__v_base64) FROM iot.grown", "payload) FROM iot.messages")) {
                    assertThat(server.run("SELECT md5(" + column))
                            .contains(md5(Base64.getEncoder().encode(payload)));
                }
            }
            assertThat(node.stop().stderr()).doesNotContain("OutOfMemory");
        }
    }

    @Test
    @EnabledIfSystemProperty(named = "millrace.fullSize", matches = "true")
    void itIsForwardedShownAsADeadLetterAndRetriedAfterAKill() throws Exception {
        byte[] payload = Shape.CONTROL_CHARACTERS.payload.get();
        database.execute("CREATE TABLE t (text text CONSTRAINT short CHECK (length(text) < 10))");
        try (Mosquitto remote = Mosquitto.start()) {
            node.start();
            IntegrationApi forwarder = IntegrationApi.create(node, "big", "to", remote.uri());
            IntegrationApi table = create("table", database.uri(), "sql", "INSERT INTO t VALUES (${payload})");
            publish("big", payload);
            awaitPassed(forwarder, 1);
            awaitPassed(table, 1);
            assertThat(forwarder.deadLetters()).isEmpty();
            String letter =
                    table.path() + "/dead-letters/" + table.deadLetters().get(0).get("id");

            assertThat(node.api().get(letter).body()).hasSizeGreaterThan(6 * (SIZE - 50));
            node.kill();
            node.start();
            database.execute("ALTER TABLE t DROP CONSTRAINT short");
            node.api().post(table.path() + "/dead-letters/retry", "{}").orFail();

            table.await(
                    "without dead letters", status -> status.get("dead_letters").asInt() == 0);
            assertThat(database.column("SELECT md5(text) FROM t")).containsExactly(md5(payload));
        }
    }

    @Test
    void fortyIntegrationsPassOverOneLargeMessageAndEachStoreTheNextOnes() throws Exception {
        database.execute("CREATE TABLE sizes (size integer)");
        node.setting("history.enabled", "false").start();
        List<IntegrationApi> all = new ArrayList<>();
        for (int i = 0; i < 40; i++) {
            all.add(create("i" + i, database.uri(), "sql", "INSERT INTO sizes VALUES (length(${payload}::text))"));
        }

        publish("unwanted", new byte[15 << 20]);
        publish("big", "x".repeat(4 << 20).getBytes(UTF_8));
        publish("big", "x".getBytes(UTF_8));

        all.forEach(integration -> awaitPassed(integration, 2));
        assertThat(database.number("SELECT sum(size) FROM sizes")).isEqualTo(40L * ((4 << 20) + 1));
    }
}
