package dev.millrace.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.server.internal.Json;
import dev.millrace.testkit.Api;
import dev.millrace.testkit.Database;
import dev.millrace.testkit.Finished;
import dev.millrace.testkit.MillraceCluster;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.Mosquitto;
import dev.millrace.testkit.MosquittoClients;
import dev.millrace.testkit.Postgres;
import java.net.http.HttpRequest.BodyPublishers;
import java.time.Instant;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** One site's story, in order: a node becomes a cluster, is set up further, loses its leader, and is restored as a node. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class MembersIT {
    private static final String FILE = """
            broker: {users: "ann:first-secret"}
            integrations:
              - {name: declared, topics: [declared], to: embedded, table: declared}
            """;

    private static final String TABLES =
            "SELECT table_name FROM duckdb_tables() WHERE table_name NOT LIKE 'millrace%' ORDER BY 1";

    private static MillraceCluster cluster;
    private static Database database;
    private static Mosquitto outside;
    private static String formerToken;
    private static String viewerToken;
    private static int leader;

    @BeforeAll
    static void create() {
        cluster = MillraceCluster.create();
        database = Postgres.shared().createDatabase();
        outside = Mosquitto.start();
        for (int i = 0; i < MillraceCluster.SIZE; i++) {
            cluster.member(i).config(FILE).setting("node", "machine-" + i);
        }
    }

    @AfterAll
    static void close() {
        cluster.close();
        database.close();
        outside.close();
    }

    private static MillraceProcess follower(int which) {
        return cluster.member((leader + which) % MillraceCluster.SIZE);
    }

    private static Api.Reply write(MillraceProcess member, String sql) {
        return member.api().post("/api/sql/write", Json.MAPPER.writeValueAsString(Map.of("sql", sql)));
    }

    private static int publishAs(MillraceProcess member, String user, String password) {
        return MosquittoClients.publish(member.mqttPort(), "-u", user, "-P", password, "-q", "1", "-t", "t", "-m", "m")
                .status();
    }

    private static String[] numbers(int from, int to) {
        return IntStream.range(from, to).mapToObj(Integer::toString).toArray(String[]::new);
    }

    private static void awaitAgreement() {
        MillraceProcess asked = cluster.member(0);
        String contents = asked.api().column(TABLES).stream()
                .map(table -> "SELECT '%s', count(*), sum(hash(t)) FROM %1$s t".formatted(table))
                .collect(Collectors.joining(" UNION ALL ", "", " ORDER BY 1"));
        asked.process()
                .awaitUntil(
                        "equal tables",
                        () -> cluster.members().stream()
                                        .map(member -> member.api().sql(contents))
                                        .distinct()
                                        .count()
                                == 1);
    }

    @Test
    @Order(1)
    void aNodeFoundsAClusterWithAllItHasOnceNothingInItWouldDiffer() {
        MillraceProcess first = cluster.member(0);
        try (MillraceProcess single = MillraceProcess.create()
                .config(FILE)
                .setting("node", "machine-0")
                .setting("data_dir", first.dataDirectory().toString())) {
            single.start();
            write(single, "CREATE TABLE stamped (v INTEGER, seen TIMESTAMPTZ DEFAULT now())")
                    .orFail();
            IntegrationApi archive = IntegrationApi.create(single, "archive", "to", "sqlite:///a.db", "table", "a");
            formerToken = single.api()
                    .post("/api/tokens", "{\"name\": \"old\", \"role\": \"viewer\"}")
                    .orFail()
                    .get("token")
                    .asString();
            Publishing.publish(single, "declared", numbers(0, 10));
            single.stop();

            Finished refused = first.cli("serve").run();
            assertThat(refused.status()).isNotZero();
            assertThat(refused.stderr()).contains("integration archive, to is on one machine's disk", "stamped.seen");

            single.start();
            archive.edit("enabled", false);
            write(single, "ALTER TABLE stamped ALTER seen DROP DEFAULT").orFail();
            single.stop();
        }

        leader = cluster.start().awaitWhole();
        for (MillraceProcess member : cluster.members()) {
            assertThat(new Api(member.httpPort(), formerToken).number("SELECT count(*) FROM declared"))
                    .isEqualTo(10);
        }
    }

    @Test
    @Order(2)
    void whatWouldDifferIsRefusedWithTheReason() {
        Api api = follower(1).api();
        assertThat(api.put("/api/integrations/archive", "{\"enabled\": true}").body())
                .contains("one machine's disk");
        assertThat(api.post(IntegrationApi.ALL, IntegrationApi.body("p", "to", "parquet:///p", "table", "p"))
                        .body())
                .contains("use a bucket");
        assertThat(api.post(
                                IntegrationApi.ALL,
                                IntegrationApi.body(
                                        "n", "to", "embedded", "sql", "INSERT INTO stamped VALUES (1, now())"))
                        .body())
                .contains("column 32", "another result");
        Api.Reply random = write(follower(2), "INSERT INTO stamped (v) VALUES (random())");
        assertThat(random.status()).isEqualTo(400);
        assertThat(random.body()).contains("another result");
    }

    @Test
    @Order(3)
    void whatIsSetThroughOneMemberHoldsOnAllAtOnce() {
        Api api = follower(1).api();
        viewerToken = api.post("/api/tokens", "{\"name\": \"viewer\", \"role\": \"viewer\"}")
                .orFail()
                .get("token")
                .asString();
        api.post("/api/broker/logins", "{\"name\": \"meter\", \"password\": \"meter-secret\", \"publish\": [\"t\"]}")
                .orFail();
        write(follower(1), "CREATE TABLE small (v INTEGER CHECK (v < 100), node TEXT)")
                .orFail();
        assertThat(api.delete("/api/tokens/old").status()).isEqualTo(204);

        for (MillraceProcess member : cluster.members()) {
            assertThat(new Api(member.httpPort(), viewerToken).number("SELECT count(*) FROM small"))
                    .isZero();
            assertThat(new Api(member.httpPort(), formerToken)
                            .post("/api/sql", "{\"sql\": \"SELECT 1\"}")
                            .status())
                    .isEqualTo(401);
        }
    }

    @Test
    @Order(4)
    void aReloadReachesEveryMemberAndOneWithAnotherFileSaysSo() {
        String next = FILE.replace("first-secret", "next-secret");
        follower(0).config(next);
        follower(1).config(next);
        follower(1).api().post("/api/reload", "").orFail();
        follower(2)
                .process()
                .awaitUntil(
                        "a warning",
                        () -> follower(2)
                                .process()
                                .stderr()
                                .contains("settings differ from the leader's in broker.users,"));
        follower(0)
                .process()
                .awaitUntil(
                        "the status to tell",
                        () -> follower(0).api().get("/api/cluster").body().contains("broker.users"));

        follower(2).config(next).process().signal("HUP");
        follower(0)
                .process()
                .awaitUntil(
                        "all to agree",
                        () -> !follower(0).api().get("/api/cluster").body().contains("broker.users"));
    }

    @Test
    @Order(5)
    void lettersJobsSeriesSourcesAndDevicesOutliveTheLeader() {
        MillraceProcess near = follower(1);
        IntegrationApi small = IntegrationApi.create(
                near, "small", "to", "embedded", "sql", "INSERT INTO small VALUES (${payload}, ${node})");
        IntegrationApi changes = IntegrationApi.withTable(near, database, "changes", "integer", "on_change", Map.of());
        IntegrationApi drained = IntegrationApi.create(
                near, "drained", "from", outside.uri() + "?topic=drained", "to", "embedded", "table", "drained");
        Publishing.publish(near, "homeassistant/sensor/boiler/config", """
                {"name": "Heat", "unique_id": "heat", "state_topic": "boiler", "device": {"identifiers": ["boiler"]}}""");
        Publishing.publish(near, "boiler", "60");
        small.publish(numbers(90, 110));
        changes.publish("1", "1", "2");
        assertThat(small.awaitCaughtUp().get("dead_letters").asInt()).isEqualTo(10);
        changes.awaitCaughtUp();
        drained.awaitState("running");
        outside.process().awaitUntil("a row from outside", () -> {
            MosquittoClients.publish(outside.port(), "-q", "1", "-t", "drained", "-m", "{\"n\": 0}")
                    .orFail();
            return drained.status().get("processed").asInt() > 0;
        });
        write(near, "CREATE OR REPLACE TABLE small AS FROM small").orFail();
        Publishing.publish(near, "large", "x".repeat(3 << 20).getBytes(UTF_8));
        Publishing.publish(near, "declared", numbers(10, 500));
        write(near, "DELETE FROM declared WHERE value < 5").orFail();
        IntegrationApi declared = new IntegrationApi(near, "declared");
        declared.replay(Instant.EPOCH);
        near.api().post(small.path() + "/dead-letters/retry", "").orFail();

        MillraceProcess dead = follower(0);
        dead.kill();
        MosquittoClients.publish(outside.port(), "-q", "1", "-t", "drained", "-m", "{\"n\": 7}")
                .orFail();
        near.process()
                .awaitUntil("another leader", () -> near.api().get(small.path()).status() == 200);
        assertThat(publishAs(near, "meter", "meter-secret")).isZero();
        assertThat(publishAs(near, "ann", "next-secret")).isZero();
        assertThat(publishAs(near, "ann", "first-secret")).isNotZero();
        changes.publish("2", "3");
        small.publish("110");
        Publishing.publish(near, "boiler", "61");

        assertThat(changes.awaitValues(database)).containsExactly("1", "2", "3");
        assertThat(small.awaitCaughtUp().get("dead_letters").asInt()).isZero();
        declared.awaitCaughtUp();
        Api far = follower(2).api();
        assertThat(far.column("SELECT v FROM small ORDER BY v")).containsExactly(numbers(90, 111));
        assertThat(far.column("SELECT DISTINCT node FROM small")).containsExactly("machine-0");
        assertThat(far.column("SELECT value::INTEGER FROM declared ORDER BY 1")).containsExactly(numbers(0, 500));
        follower(2).awaitNumber("SELECT count(*) FROM readings", 2);
        assertThat(far.column("SELECT value::INTEGER FROM readings ORDER BY 1")).containsExactly("60", "61");
        assertThat(follower(2).awaitNumber("SELECT max(n) FROM drained", 7)).isEqualTo(7);

        assertThat(dead.cli("login", "remove", "meter").run().stderr()).contains("only through the cluster");
        dead.start();
    }

    @Test
    @Order(6)
    void importsAndRepairsReachEveryMember() {
        MillraceProcess near = follower(1);
        Api api = near.api();
        String device = api.column("SELECT device_id FROM readings").get(0);
        api.send(api.request("/api/import?table=readings")
                        .POST(BodyPublishers.ofString(
                                "time,device_id,entity,value\n2020-01-01T00:00:00Z," + device + ",old,1.5\n")))
                .orFail();
        api.put("/api/devices/" + device, "{\"name\": \"Cellar\"}").orFail();
        api.post("/api/devices/" + device + "/recompute", "{}").orFail();
        api.post("/api/erase", "{\"topic\": \"large\"}").orFail();

        for (MillraceProcess member : cluster.members()) {
            member.awaitNumber("SELECT (count(*) = 0)::INTEGER FROM messages WHERE topic = 'large'", 1);
            assertThat(member.api().column("SELECT device || ' ' || value FROM readings ORDER BY time"))
                    .containsExactly("Cellar 1.5", "Cellar 60.0", "Cellar 61.0");
            assertThat(member.api().number("SELECT sum(value_count) FROM readings_1h"))
                    .isEqualTo(3);
        }
        awaitAgreement();
        assertThat(api.get("/api/cluster").body()).doesNotContain("embedded database");
    }

    @Test
    @Order(7)
    void aFollowersBackupRestoresAsANode() {
        leader = cluster.awaitWhole();
        MillraceProcess member = follower(1);
        String archive = member.directory().resolve("site.zip").toString();
        member.cli("backup", archive).run().orFail();
        cluster.members().forEach(MillraceProcess::kill);

        try (MillraceProcess single = MillraceProcess.create().config(FILE)) {
            single.cli("restore", archive).run().orFail();
            single.start();
            IntegrationApi small = new IntegrationApi(single, "small");
            small.publish("111");
            small.awaitCaughtUp();
            write(single, "INSERT INTO stamped VALUES (1, now())").orFail();
            assertThat(new Api(single.httpPort(), viewerToken).column("SELECT v FROM small ORDER BY v"))
                    .containsExactly(numbers(90, 112));
        }
    }
}
