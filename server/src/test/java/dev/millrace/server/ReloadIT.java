package dev.millrace.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testkit.Api;
import dev.millrace.testkit.Database;
import dev.millrace.testkit.Finished;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.MosquittoClients;
import dev.millrace.testkit.Postgres;
import dev.millrace.testkit.TcpProxy;
import dev.millrace.testkit.Unchecked;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** One node whose settings file keeps changing, and one client that stays connected through it all. */
class ReloadIT {
    private static final String PLAIN = "log: {max_size: 1GiB}\n";

    private static MillraceProcess node;
    private static Database database;
    private static TcpProxy network;
    private static PlainMqttClient client;

    @BeforeAll
    static void start() throws IOException {
        node = MillraceProcess.create().config(PLAIN).start();
        database = Postgres.shared().createDatabase();
        network = TcpProxy.to(database.port());
        client = new PlainMqttClient(node.mqttPort(), "steady", false);
    }

    @AfterAll
    static void stop() throws IOException {
        client.close();
        node.close();
        network.close();
        database.close();
    }

    @BeforeEach
    void reset() {
        network.admit();
        reload(PLAIN).orFail();
    }

    private static Api.Reply reload(String yaml) {
        return node.config(yaml).api().post("/api/reload", "");
    }

    /** With no key in the table, so that a row that is written twice shows. */
    private static String integration(String name, String topics, String table, String more) {
        database.execute("CREATE TABLE IF NOT EXISTS " + table + " (n bigint)");
        return PLAIN
                + """
                integrations:
                  - name: %s
                    topics: [%s]
                    to: %s
                    sql: INSERT INTO %s VALUES (${payload})
                    %s
                """.formatted(name, topics, database.through(network.port()).uri(), table, more);
    }

    private static void publish(String topic, long number) {
        Unchecked.run(() -> client.publish(topic, Long.toString(number).getBytes(UTF_8)));
    }

    private static Finished publishAs(String user, String password) {
        return MosquittoClients.publish(node.mqttPort(), "-u", user, "-P", password, "-q", "1", "-t", "t", "-m", "m");
    }

    @Test
    void everyMessageBecomesOneRowThroughEditsAndRenames() {
        assertThat(reload(integration("first", "flow", "flow", "")).body()).contains("{\"first\":\"added\"}");
        AtomicLong sent = new AtomicLong();
        AtomicBoolean going = new AtomicBoolean(true);
        CompletableFuture<Void> device = CompletableFuture.runAsync(
                () -> {
                    while (going.get()) {
                        publish("flow", sent.incrementAndGet());
                    }
                },
                task -> new Thread(task).start());

        List<String> outcomes = List.of(
                        integration("first", "flow, other", "flow", "") + "history: {exclude: [a]}",
                        integration("first", "flow", "flow", "retries: 9") + "history: {exclude: [b]}",
                        integration("second", "flow", "flow", ""),
                        integration("third", "flow", "flow", ""),
                        integration("third", "flow", "flow", "# a comment"))
                .stream()
                .map(yaml -> {
                    long more = sent.get() + 20;
                    node.process().awaitUntil("more messages", () -> sent.get() >= more || device.isDone());
                    return reload(yaml).orFail().get("integrations").toString().replace("\"", "");
                })
                .toList();
        going.set(false);
        device.join();

        assertThat(outcomes)
                .containsExactly(
                        "{first:changed}",
                        "{first:changed}",
                        "{second:renamed from first}",
                        "{third:renamed from second}",
                        "{}");
        new IntegrationApi(node, "third").awaitCaughtUp();
        new IntegrationApi(node, "messages").awaitCaughtUp();
        assertThat(database.rows("SELECT count(*), count(DISTINCT n) FROM flow").get(0))
                .containsOnly(sent.get());
        assertThat(node.api().number("SELECT count(*) FROM messages WHERE topic = 'flow'"))
                .isEqualTo(sent.get());
        reload(PLAIN).orFail();
        reload(integration("fourth", "flow", "flow", "")).orFail();
        assertThat(reload(integration("third", "flow", "flow", "")).body()).contains("409", "write again what fourth");
    }

    /** Each integration is a name and its topics. */
    private static String sharing(String table, String... integrations) {
        return PLAIN + "integrations:\n"
                + Stream.of(integrations)
                        .map(each -> each.split(": ", 2))
                        .map(each -> integration(each[0], each[1], table, "").split("integrations:\n", 2)[1])
                        .collect(Collectors.joining());
    }

    @Test
    void everyMessageBecomesOneRowThroughMergesSplitsAndALostAnswer() {
        reload(sharing("shared", "left: l", "right: r")).orFail();
        AtomicLong sent = new AtomicLong();
        AtomicBoolean going = new AtomicBoolean(true);
        CompletableFuture<Void> device = CompletableFuture.runAsync(
                () -> {
                    while (going.get()) {
                        publish(sent.get() % 2 == 0 ? "l" : "r", sent.incrementAndGet());
                    }
                },
                task -> new Thread(task).start());
        try {
            for (String yaml : List.of(
                    sharing("shared", "both: l, r"),
                    sharing("shared", "one: l", "two: r"),
                    sharing("shared", "one: r", "two: l"),
                    sharing("shared", "one: l, r"),
                    sharing("shared", "last: l, r"))) {
                long more = sent.get() + 20;
                node.process().awaitUntil("more messages", () -> sent.get() >= more || device.isDone());
                if (yaml.contains("last")) {
                    network.cutAfter("COMMIT").join();
                }
                node.process().awaitUntil("a reload", () -> reload(yaml).status() == 200);
            }
        } finally {
            going.set(false);
            device.join();
        }

        new IntegrationApi(node, "last").awaitCaughtUp();
        assertThat(database.rows("SELECT count(*), count(DISTINCT n) FROM shared")
                        .get(0))
                .containsOnly(sent.get());
    }

    /** Each start finds a backlog, and a database that is down. */
    @Test
    void aRestartStrandsNoMessageOfOneThatIsRenamedSplitMergedOrNarrowed() {
        try (MillraceProcess own = MillraceProcess.create()
                .config(sharing("restarted", "before: l, r"))
                .start()) {
            int sent = 0;
            for (List<String> next : List.of(
                    List.of("after: l, r"),
                    List.of("left: l", "right: r"),
                    List.of("both: l, r"),
                    List.of("both: l"))) {
                network.refuse();
                Publishing.publish(own, "l", "" + ++sent);
                Publishing.publish(own, "r", "" + ++sent);
                own.kill();
                own.config(sharing("restarted", next.toArray(String[]::new))).start();
                Publishing.publish(own, "l", "" + ++sent);
                network.admit();

                int expected = sent;
                own.process()
                        .awaitUntil("the rows", () -> database.number("SELECT count(*) FROM restarted") >= expected);
                next.forEach(each -> new IntegrationApi(own, each.split(":", 2)[0]).awaitCaughtUp());
                assertThat(database.rows("SELECT count(*), count(DISTINCT n) FROM restarted")
                                .get(0))
                        .containsOnly((long) sent);
            }
            assertThat(own.api().get("/api/integrations/before").status()).isEqualTo(404);
        }
    }

    @Test
    void anIntegrationThatTakesOverATopicDoesNotWriteItsEarlierMessagesAgain() {
        reload(sharing("taken", "quiet: q", "busy: b")).orFail();
        publish("b", 1);

        reload(sharing("taken", "quiet: q, b")).orFail();
        publish("b", 2);

        new IntegrationApi(node, "quiet").awaitCaughtUp();
        assertThat(database.column("SELECT n FROM taken ORDER BY n")).containsExactly("1", "2");
    }

    @Test
    void aFilterIsNotDroppedWhileItsMessagesWait() {
        reload(integration("waits", "a, b", "waits", "")).orFail();
        new IntegrationApi(node, "waits").awaitCaughtUp();
        network.refuse();
        publish("b", 1);

        Api.Reply refused = reload(integration("waits", "a", "waits", "") + "history: {enabled: false}");
        assertThat(refused.body()).contains("409", "still wait for the integration waits");
        assertThat(reload(integration("waits", "a, b", "waits", "where: payload > 1"))
                        .status())
                .isEqualTo(409);
        assertThat(node.api().get("/api/overview").orFail().get("history").asString())
                .isEqualTo("embedded");

        reload(integration("waits", "a, b", "waits", "").replace(":" + network.port(), ":" + database.port()))
                .orFail();
        reload(integration("waits", "a", "waits", "")).orFail();
        assertThat(database.column("SELECT n FROM waits")).containsExactly("1");
    }

    @Test
    void aWrongFileChangesNothingAndNamesItsLine() throws IOException {
        String good = "broker: {users: 'new:secret'}\nhistory: {enabled: false}\n";

        assertThat(reload(good + "integrations:\n  - name: a\n    topic: [a]\n").body())
                .contains("400", "millrace.yaml, line 5");
        Finished command = node.cli("reload").run();
        assertThat(command.status()).isEqualTo(2);
        assertThat(command.stderr()).contains("millrace.yaml, line 5");
        assertThat(reload("broker: {users: 'new:secret', jwt: {key_file: absent.pem}}\nhistory: {enabled: false}")
                        .body())
                .contains("400", "absent.pem");
        assertThat(reload("").body()).contains("400", "is empty");
        Files.delete(node.directory().resolve("millrace.yaml"));
        assertThat(node.api().post("/api/reload", "").body()).contains("400", "Cannot read the settings");

        assertThat(publishAs("new", "secret").status()).isNotZero();
        assertThat(node.api().get("/api/overview").orFail().get("history").asString())
                .isEqualTo("embedded");
    }

    @Test
    void aHangUpAppliesUsersAndSaysWhatNeedsARestart() {
        String yaml = "log: {max_size: 2GiB}\nbroker: {users: 'ann:secret'}\nhttp: {token: the-environment-wins}\n";
        node.config(yaml).process().signal("HUP");

        assertThat(node.process().awaitLine("Needs a restart"))
                .endsWith("Applied: broker.users. Needs a restart: log.max_size.");
        publishAs("ann", "secret").orFail();

        publish("still/here", 1);
        JsonNode again = reload("\uFEFF" + yaml.replace("\n", "  \r\n").replace("http: {", "http: {tls_key_file: '', "))
                .orFail();
        assertThat(again.get("applied")).isEmpty();
        assertThat(again.get("needs_restart")).map(JsonNode::asString).containsExactly("log.max_size");
        reload(PLAIN).orFail();
        assertThat(publishAs("ann", "secret").status()).isNotZero();
    }

    @Test
    void historyThatIsTurnedOffAndOnAgainRecordsReadings() {
        reload(PLAIN + "history: {enabled: false}").orFail();
        assertThat(node.api().get("/api/history/messages?topic=meter").status()).isEqualTo(409);
        Unchecked.run(() -> client.publish(
                "homeassistant/sensor/meter/config",
                "{\"name\": \"Power\", \"state_topic\": \"meter\"}".getBytes(UTF_8)));

        assertThat(reload(PLAIN).body()).contains("\"applied\":[\"history.enabled\"]");
        publish("meter", 7);

        new IntegrationApi(node, "readings").awaitCaughtUp();
        assertThat(node.api().column("SELECT value::int FROM readings")).containsExactly("7");
    }

    @Test
    void historyMovesAndItsReadersFollow() {
        publish("moved", 1);

        reload(PLAIN + "history: {to: '" + database.uri() + "'}").orFail();
        publish("moved", 2);

        new IntegrationApi(node, "messages").awaitCaughtUp();
        assertThat(node.api().column("SELECT payload FROM messages WHERE topic = 'moved'"))
                .containsExactly("1");
        assertThat(node.api().get("/api/history/messages?topic=moved").orFail().findValuesAsString("payload"))
                .containsExactly("2");
        String viewer = node.api()
                .post("/api/tokens", "{\"name\": \"guest\", \"role\": \"viewer\"}")
                .orFail()
                .get("token")
                .asString();
        reload(PLAIN + "history: {to: '" + database.as("hush", "hush").uri() + "'}")
                .orFail();
        assertThat(new Api(node.httpPort(), viewer)
                        .get("/api/history/messages?topic=moved")
                        .body())
                .contains("An admin is told why")
                .doesNotContain("hush");
    }
}
