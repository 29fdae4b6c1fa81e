package dev.millrace.server;

import static dev.millrace.server.IntegrationApi.ALL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.server.internal.Json;
import dev.millrace.testkit.Api;
import dev.millrace.testkit.Database;
import dev.millrace.testkit.Finished;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.MosquittoClients;
import dev.millrace.testkit.Postgres;
import dev.millrace.testkit.load.Audit;
import dev.millrace.testkit.load.LoadRun;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Integrations as their users make and change them, on one node beside a real PostgreSQL. */
class IntegrationsIT {
    private static Database database;
    private static MillraceProcess node;

    @BeforeAll
    static void start() {
        database = Postgres.shared().createDatabase();
        database.execute("CREATE TABLE filed (device text, celsius real, site text)");
        node = MillraceProcess.create()
                .setting("history.to", database.uri())
                .setting("broker.users", "me:mine")
                .environment("DB_PASSWORD", database.password())
                .config("""
                        integrations:
                          - name: filed
                            topics: ["tele/{device}/SENSOR"]
                            to: postgres://127.0.0.1:%d/%s
                            username: %s
                            password: ${env:DB_PASSWORD}
                            metadata: {site: attic}
                            sql: INSERT INTO filed VALUES (${topic.device}, ${payload.AM2301.Temperature}, ${metadata.site})
                        """.formatted(database.port(), database.name(), database.user()))
                .start();
    }

    @AfterAll
    static void stop() {
        node.close();
        database.close();
    }

    private static IntegrationApi table(String name, Object... fields) {
        return IntegrationApi.withTable(node, database, name, "text", fields);
    }

    private static Api.Reply post(String path, String name, Object... fields) {
        return node.api().post(ALL + path, IntegrationApi.body(name, fields));
    }

    private static void publish(String... arguments) {
        MosquittoClients.publish(node.mqttPort(), arguments).orFail();
    }

    @Test
    void oneFromTheFileRunsAndIsReadOnlyInTheApi() {
        IntegrationApi filed = new IntegrationApi(node, "filed");

        Publishing.publish(node, "tele/porch/SENSOR", "{\"AM2301\":{\"Temperature\":21.5}}", "{}");

        assertThat(filed.awaitCaughtUp().get("delivery").asString()).isEqualTo("exactly_once");
        assertThat(database.rows("TABLE filed")).hasToString("[[porch, 21.5, attic], [porch, null, attic]]");
        assertThat(node.api().put(filed.path(), "{\"enabled\":false}").status()).isEqualTo(409);
        assertThat(node.api().delete(filed.path()).status()).isEqualTo(409);
    }

    @Test
    void tbmqsTemplatesRunUnchanged() {
        database.execute("""
                CREATE TABLE mqtt_messages (client_id text, topic text, qos integer, retain boolean, payload text, ts bigint);
                CREATE TABLE mqtt_client_events (event_type text, client_id text, session_id text, ip_address text,
                    username text, ts bigint, details jsonb)""");
        IntegrationApi tbmq = IntegrationApi.create(
                node,
                "tbmq",
                "to",
                database.uri(),
                "events",
                List.of("CLIENT_CONNECTED", "CLIENT_SUBSCRIBED"),
                "sql",
                """
                INSERT INTO mqtt_messages (client_id, topic, qos, retain, payload, ts)
                VALUES (${clientId}, ${topicName}, ${qos}, ${retain}, ${payload}, ${ts})""",
                "events_sql",
                """
                INSERT INTO mqtt_client_events (event_type, client_id, session_id, ip_address, username, ts, details)
                VALUES (${eventType}, ${clientId}, ${sessionId}, ${ipAddress}, ${username}, ${ts}, ${subscriptions})""");
        long before = System.currentTimeMillis();

        MosquittoClients.subscribe(node.mqttPort(), "-i", "ear", "-u", "me", "-P", "mine", "-q", "1", "-t", "a/+")
                .close();
        publish("-i", "pen", "-q", "1", "-r", "-t", "tbmq", "-m", "it's'); --");
        tbmq.awaitCaughtUp();

        assertThat(database.rows("SELECT client_id, topic, qos, retain, payload FROM mqtt_messages"))
                .containsExactly(List.of("pen", "tbmq", 1, true, "it's'); --"));
        assertThat(database.number("SELECT ts FROM mqtt_messages")).isBetween(before, System.currentTimeMillis());
        assertThat(database.rows("""
                        SELECT event_type, ip_address, username, details->0->>'topicFilter', details->0->>'qos'
                        FROM mqtt_client_events WHERE client_id = 'ear' AND session_id <> '' ORDER BY 1"""))
                .hasToString(
                        "[[CLIENT_CONNECTED, 127.0.0.1, me, null, null], [CLIENT_SUBSCRIBED, 127.0.0.1, me, a/+, 1]]");
    }

    @Test
    void anUpdateAndAnInsertKeyedOnAUserPropertyRunUnchanged() {
        database.execute("""
                CREATE TABLE latest (client_id text, payload text); INSERT INTO latest VALUES ('pen', ''), ('other', '');
                CREATE TABLE keyed (msg_id text PRIMARY KEY, payload text)""");
        IntegrationApi latest = IntegrationApi.create(
                node,
                "latest",
                "topics",
                List.of("keyed"),
                "to",
                database.uri(),
                "sql",
                "UPDATE latest SET payload = ${payload} WHERE client_id = ${clientId}");
        IntegrationApi keyed = IntegrationApi.create(
                node,
                "keyed",
                "to",
                database.uri(),
                "sql",
                "INSERT INTO keyed VALUES (${props.msgId}, ${payload}) ON CONFLICT DO NOTHING");

        for (String message : List.of("a1", "b2", "a3")) {
            publish(
                    "-V",
                    "5",
                    "-i",
                    "pen",
                    "-q",
                    "1",
                    "-t",
                    "keyed",
                    "-m",
                    message,
                    "-D",
                    "publish",
                    "user-property",
                    "msgId",
                    message.substring(0, 1));
        }
        latest.awaitCaughtUp();
        keyed.awaitCaughtUp();

        assertThat(database.rows("TABLE latest ORDER BY 1")).hasToString("[[other, ], [pen, a3]]");
        assertThat(database.rows("TABLE keyed ORDER BY 1")).hasToString("[[a, a1], [b, b2]]");
    }

    @Test
    void overlappingFiltersGiveOneRow() {
        IntegrationApi overlap = table("overlap", "topics", List.of("o/#", "o/+", "o/a"), "exclude", List.of("o/b"));

        Publishing.publish(node, "o/a", "a");
        Publishing.publish(node, "o/b", "b");

        assertThat(overlap.awaitValues(database)).containsExactly("a");
    }

    @Test
    void aNewOneStartsNowUnlessItAsksForTheEarliest() {
        Publishing.publish(node, "early", "before");
        IntegrationApi now = table("from_now", "topics", List.of("early"));
        IntegrationApi earliest = table("from_earliest", "topics", List.of("early"), "start", "earliest");
        Publishing.publish(node, "early", "after");

        assertThat(now.awaitValues(database)).containsExactly("after");
        assertThat(earliest.awaitValues(database)).containsExactly("before", "after");
    }

    @Test
    void itIsEditedDisabledAndDeletedWhileTheNodeRuns() {
        IntegrationApi life = table("life");
        JsonNode id = life.read().get("id");
        life.publish("a");
        life.awaitCaughtUp();

        life.edit("sql", "INSERT INTO life VALUES (upper(${payload}))");
        life.publish("b");
        life.awaitCaughtUp();
        life.edit("enabled", false);
        life.publish("c");
        assertThat(life.status().get("state").asString()).isEqualTo("disabled");
        assertThat(database.column("TABLE life")).containsExactly("a", "B");
        life.edit("enabled", true);

        assertThat(life.awaitValues(database)).containsExactly("a", "B", "C");
        assertThat(life.read().get("id")).isEqualTo(id);
        assertThat(life.status().get("processed").asInt()).isEqualTo(3);
        assertThat(life.eventTypes())
                .containsExactly(
                        "started", "updated", "updated", "stopped", "started", "updated", "stopped", "started",
                        "created");

        assertThat(node.api().delete(life.path()).status()).isEqualTo(204);
        assertThat(node.api().get(life.path()).status()).isEqualTo(404);
        life.publish("d");
        IntegrationApi.create(node, "life", "to", database.uri(), "sql", "INSERT INTO life VALUES (${payload})")
                .publish("e");
        assertThat(life.awaitValues(database)).containsExactly("a", "B", "C", "e");
    }

    @Test
    void editsUnderLoadNeitherLoseNorDouble() {
        IntegrationApi busy = table("busy", "topics", List.of("load/#"));
        try (LoadRun load = Publishing.endless(node, List.of()).rate(2000).start()) {
            for (int edit = 1; edit <= 4; edit++) {
                load.awaitAcknowledged(load.acknowledged() + 300);
                busy.edit("pool_size", edit, "enabled", edit != 2);
            }
            assertThat(Audit.of(List.of(load.stop()), busy.awaitValues(database)))
                    .isEqualTo(Audit.CLEAN);
        }
    }

    @Test
    void everyFieldIsReadBackAsItWasSent() {
        String sent = """
                {"name": "whole", "enabled": false, "from": "broker", "topics": ["w/{x}"], "exclude": ["w/y"],
                 "events": ["CLIENT_CONNECTED"], "to": "postgres://127.0.0.1:%d/w", "username": "u",
                 "sql": "INSERT INTO w VALUES (${topic.x})", "events_sql": "INSERT INTO w VALUES (${keepAlive})",
                 "table": null, "latest": null, "keep": null, "rollups": null,
                 "metadata": {"k": "${env:DB_PASSWORD}"}, "start": "earliest", "on_error": "retry",
                 "retries": 0, "retry_pause": "2s", "delivery": "exactly_once", "pool_size": 50, "pool_timeout": "1s",
                 "connect_timeout": "2s", "socket_timeout": "25s", "query_timeout": "4s"}""".formatted(database.port());

        assertThat(node.api().post(ALL, sent).status()).isEqualTo(201);

        ObjectNode read = new IntegrationApi(node, "whole").read().asObject();
        assertThat(read.remove(List.of("revision", "id", "defined_in", "has_password", "status")))
                .isEqualTo(Json.MAPPER.readTree(sent));
        assertThat(node.api().post(ALL, sent).status()).isEqualTo(409);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            sql           | INSERT INTO t VALUES (1);           | position 25
            sql           | INSERT INTO t VALUES ('${payload}') | position 24
            sql           | INSERT INTO t VALUES (${keepAlive}) | position 23
            sql           | DELETE FROM t                       | position 1
            sql           | ` `                                 | required
            name          | readings                            | reserved
            name          | a/b                                 | letters
            topics        | a/#/b                               | a/#/b
            events        | CLIENT_CONECTED                     | CLIENT_CONNECTED
            to            | oracle://db                         | postgres://
            pool_size     | 51                                  | 1 to 50
            query_timeout | 26s                                 | 25s
            on_eror       | skip                                | on_error
            """)
    void aWrongFieldIsRefusedOnSaveByName(String field, String value, String hint) {
        Api.Reply reply = post("", "wrong", "to", database.uri(), "sql", "INSERT INTO t VALUES (1)", field, value);

        assertThat(reply.status()).isEqualTo(400);
        assertThat(reply.json().get("detail").asString()).contains(field, hint);
        assertThat(node.api().get(ALL + "/wrong").status()).isEqualTo(404);
    }

    @Test
    void itNeedsATriggerAndOnlyThatTriggersTemplateIsChecked() {
        assertThat(post("", "idle", "topics", List.of(), "to", database.uri()).body())
                .contains("unless events");
        assertThat(post(
                                "",
                                "idle",
                                "events",
                                "CLIENT_CONNECTED",
                                "topics",
                                List.of(),
                                "to",
                                database.uri(),
                                "sql",
                                "nonsense;")
                        .body())
                .contains("events_sql is required");

        IntegrationApi lenient = table("lenient", "events_sql", "nonsense;");
        lenient.publish("a");
        assertThat(lenient.awaitValues(database)).containsExactly("a");
    }

    @Test
    void secretsAreWriteOnlyAndSurviveAnEditOfWhatWasRead() {
        IntegrationApi secret = table("secret");
        IntegrationApi refused = table("refused", "password", "not-the-password");

        node.api().put(secret.path(), secret.read().toString()).orFail();
        secret.publish("a");

        assertThat(secret.awaitValues(database)).containsExactly("a");
        assertThat(refused.awaitState("waiting").get("reason").asString()).contains("password authentication failed");
        assertThat(List.of(
                        node.api().get(ALL + "?built_in=true").body(),
                        refused.events().toString(),
                        post("/check", "refused").body(),
                        post("", "odd", "to", database.uri() + "?sslmode=odd").body(),
                        node.process().stderr()))
                .allSatisfy(text -> assertThat(text).doesNotContain(database.password(), "not-the-password"));
        Api.Reply moved = node.api().put(refused.path(), "{\"to\":\"postgres://u@localhost:" + database.port() + "\"}");
        assertThat(moved.body()).contains("password must be sent again");
        node.api().delete(refused.path());
    }

    @Test
    void aCheckAsksTheServerAndLeavesNoTrace() {
        try (Database fresh = Postgres.shared().createDatabase()) {
            fresh.execute("CREATE TABLE t (id serial, v text NOT NULL)");

            JsonNode good = post("/check", "probe", "to", fresh.uri(), "sql", "INSERT INTO t (v) VALUES (${payload})")
                    .orFail();
            JsonNode bad = post("/check", "probe", "to", fresh.uri(), "sql", "INSERT INTO t (w) VALUES (${payload})")
                    .orFail();

            assertThat(good.get("ok").asBoolean()).isTrue();
            assertThat(good.get("delivery").asString()).isEqualTo("exactly_once");
            assertThat(bad.get("ok").asBoolean()).isFalse();
            assertThat(bad.get("problems").get(0).asString())
                    .contains("column \"w\" of relation \"t\" does not exist", "42703");
            assertThat(fresh.column("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"))
                    .containsExactly("t");
            assertThat(fresh.column("SELECT is_called FROM t_id_seq")).containsExactly("false");
            assertThat(node.api().get(ALL + "/probe").status()).isEqualTo(404);
        }
    }

    @Test
    void theCheckCommandProbesTheFilesIntegrationsAndTheApis() {
        IntegrationApi astray = table("astray", "sql", "INSERT INTO nowhere VALUES (${payload})");

        Finished run = node.cli("check").run();

        assertThat(run.stdout())
                .contains(
                        "filed: ok, exactly once",
                        "messages: ok",
                        "readings: ok",
                        "astray: failed",
                        "\"nowhere\" does not exist");
        assertThat(run.status()).isOne();
        node.api().delete(astray.path());
    }

    @Test
    void aTemplateFillsAnEmbeddedTableThatTheOperatorMade() {
        node.api()
                .post("/api/sql/write", "{\"sql\":\"CREATE TABLE own (n integer, seen timestamptz)\"}")
                .orFail();
        IntegrationApi own = IntegrationApi.create(
                node, "own", "to", "embedded", "sql", "INSERT INTO own VALUES (${payload.n}, ${time})");

        own.publish("{\"n\":1}", "{\"n\":\"many\"}", "{\"n\":3}");

        assertThat(own.awaitCaughtUp().get("dead_letters").asInt()).isOne();
        assertThat(node.api().column("SELECT n FROM own WHERE seen IS NOT NULL"))
                .containsExactly("1", "3");
        assertThat(post("", "intruder", "to", "embedded", "sql", "UPDATE messages SET topic = ${payload}")
                        .status())
                .isEqualTo(400);
    }

    @ParameterizedTest
    @ValueSource(strings = {"sqlite", "duckdb"})
    void aDatabaseFileIsFilledAndLetGoOf(String kind) throws SQLException {
        String url = "jdbc:" + kind + ":" + node.directory().resolve("mine." + kind);
        try (Connection file = DriverManager.getConnection(url);
                Statement statement = file.createStatement()) {
            statement.execute("CREATE TABLE t (v integer)");
        }
        IntegrationApi local = IntegrationApi.create(
                node, kind, "to", kind + ":///mine." + kind, "sql", "INSERT INTO t VALUES (${payload})");

        local.publish("1", "2");
        local.awaitCaughtUp();
        local.edit("enabled", false);

        try (Connection file = DriverManager.getConnection(url);
                Statement statement = file.createStatement();
                ResultSet sum = statement.executeQuery("SELECT sum(v) FROM t")) {
            sum.next();
            assertThat(sum.getInt(1)).isEqualTo(3);
        }
    }

    @Test
    void historyGoesToPostgresWhereAReplayAddsOnlyWhatIsMissing() {
        IntegrationApi messages = new IntegrationApi(node, "messages");
        Instant before = Instant.now();
        publish("-i", "historian", "-q", "1", "-t", "kept", "-m", "1.5");
        publish("-i", "historian", "-q", "1", "-t", "kept", "-m", "2.5");
        messages.awaitCaughtUp();
        new IntegrationApi(node, "client_events").awaitCaughtUp();
        assertThat(database.column("SELECT event_type FROM client_events WHERE client_id = 'historian'"))
                .contains("CLIENT_CONNECTED");
        database.execute("DELETE FROM messages WHERE topic = 'kept' AND value = 2.5");

        messages.replay(before);
        messages.awaitCaughtUp();

        assertThat(database.column("SELECT value FROM messages WHERE topic = 'kept' ORDER BY 1"))
                .containsExactly("1.5", "2.5");
    }

    @Test
    void aReplayWritesAgainFromItsTimeAndEnds() {
        IntegrationApi again = table("again");
        again.publish("old");
        again.awaitCaughtUp();
        Instant since = Instant.now();
        again.publish("new");
        again.awaitCaughtUp();

        again.replay(since);
        again.awaitCaughtUp();
        again.publish("later");

        assertThat(again.awaitValues(database)).containsExactly("old", "new", "new", "later");
        assertThat(again.eventTypes()).contains("replay_started", "replay_finished");
        assertThat(node.api()
                        .post(again.path() + "/replay", "{\"since\":\"yesterday\"}")
                        .status())
                .isEqualTo(400);
    }
}
