package dev.millrace.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testkit.Api;
import dev.millrace.testkit.Database;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.Postgres;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Rollups and latest values as a node's user meets them. */
class RollupsIT {
    private static final String TANK = "/api/devices/homeassistant:tank";

    @AutoClose
    private final MillraceProcess node = MillraceProcess.create();

    private void announceTank(String unit) {
        Publishing.publish(node, "homeassistant/sensor/tank/level/config", """
                {"name": "Level", "stat_t": "tank", "unit_of_meas": "%s", "dev": {"ids": "tank"}}""".formatted(unit));
    }

    private JsonNode awaitReadings() {
        return new IntegrationApi(node, "readings").awaitCaughtUp();
    }

    @Test
    void oldReadingsGainTheirRollupThroughAKillAndADeviceKeepsItsLastValue() throws Exception {
        int rows = Integer.getInteger("millrace.readings", 1_000_000);
        String file = Files.createDirectories(node.dataDirectory())
                .resolve("millrace.duckdb")
                .toString();
        try (Connection old = DriverManager.getConnection("jdbc:duckdb:" + file);
                Statement statement = old.createStatement()) {
            statement.execute(
                    "CREATE TABLE readings AS SELECT to_timestamp(1600000000 + n) AS time, 'old' AS device_id,"
                            + " 'Old' AS device, 'e' || n % 3 AS entity, (n % 1000)::DOUBLE AS value, NULL::VARCHAR AS text,"
                            + " 'W' AS unit FROM range(" + rows + ") AS r (n)");
        }
        node.start();
        announceTank("m");
        Publishing.publish(node, "tank", "2");
        announceTank("cm");
        Publishing.publish(node, "tank", "300", "100");
        awaitReadings();
        node.awaitNumber("SELECT (count(*) > 0)::INTEGER FROM readings_1h WHERE device_id = 'old'", 1);
        node.kill();

        Api api = node.start().api();
        node.awaitNumber("SELECT (count(*) = 0)::INTEGER FROM millrace_upkeep WHERE filled_from > '1600-01-02'", 1);
        String digest = "SELECT sum(hash(t, device_id, entity, unit, n, lo, hi, mean))::VARCHAR FROM ";
        assertThat(api.column(digest + "(SELECT time AS t, device_id, entity, unit, value_count AS n, value_min AS lo,"
                        + " value_max AS hi, value_avg AS mean FROM readings_1h)"))
                .isEqualTo(
                        api.column(
                                digest + "(SELECT time_bucket(INTERVAL 1 HOUR, time) AS t, device_id, entity, unit,"
                                        + " count(*) AS n, min(value) AS lo, max(value) AS hi, avg(value) AS mean FROM readings GROUP BY ALL)"));
        assertThat(api.number("SELECT sum(value_count)::BIGINT FROM readings_1h"))
                .isEqualTo(rows + 3);
        assertThat(api.number("SELECT epoch(min(time))::BIGINT FROM latest_readings"))
                .isEqualTo(1_600_000_000L + rows - 3);

        // Discovery may read a message again after a kill, but not after a stop.
        node.stop().orFail();
        api = node.start().api();
        JsonNode tank = api.get(TANK).orFail();
        assertThat(tank.at("/entities/0/value").asInt()).isEqualTo(100);
        assertThat(tank.get("last_seen")).isEqualTo(tank.at("/entities/0/time"));
        assertThat(api.get("/api/devices")
                        .orFail()
                        .at("/items/0/entities/0/unit")
                        .asString())
                .isEqualTo("cm");

        String year = "/api/history/series?device_id=homeassistant:tank&entity=Level&span=365d";
        JsonNode chart = api.get(year).orFail();
        assertThat(chart.get("units")).map(JsonNode::asString).containsExactly("cm", "m");
        assertThat(chart.get("count").asInt()).isEqualTo(2);
        assertThat(api.get(year + "&unit=m").orFail().at("/points/0/2").asInt()).isEqualTo(2);
        node.process()
                .awaitUntil(
                        "the topics",
                        () -> node.api().get("/metrics").body().contains("topic_bytes{topic=\"tank\"} 19"));
        assertThat(api.get("/api/overview")
                        .orFail()
                        .at("/disk/largest_topics/1/messages")
                        .asInt())
                .isEqualTo(3);

        Api.Reply refused = api.post(
                "/api/integrations",
                IntegrationApi.body(
                        "twice",
                        "topics",
                        List.of("a"),
                        "to",
                        "embedded",
                        "table",
                        "a",
                        "rollups",
                        List.of(Map.of("every", "60m"), Map.of("every", "1h"))));
        assertThat(refused.body()).contains("rollups must not hold the same length twice");
    }

    @Test
    void historyGoesOnForARoleThatMayNotCreateTheTablesUntilAnAdministratorHas() {
        try (Database admin = Postgres.shared().createDatabase()) {
            String role = admin.name() + "_writer";
            admin.execute("""
                    CREATE ROLE %1$s LOGIN PASSWORD 'writer';
                    REVOKE CREATE ON SCHEMA public FROM PUBLIC;
                    CREATE PUBLICATION everything FOR ALL TABLES;
                    CREATE TABLE readings (time timestamptz, device_id text, device text, entity text, value float8, text text, unit text);
                    GRANT SELECT, INSERT ON readings TO %1$s""".formatted(role));
            // The filling is looked at as often as the shortest keep, or else only once a minute.
            node.setting("history.to", admin.as(role, "writer").uri())
                    .setting("history.keep_client_events", "1s")
                    .start();
            announceTank("m");
            Publishing.publish(node, "tank", "1", "2");

            String notice = awaitReadings().get("reason").asString();
            assertThat(admin.column("SELECT value::integer FROM readings")).containsExactly("1", "2");
            assertThat(notice).contains("history goes on without latest_readings and readings_1h, because the role");
            admin.execute(notice.substring(notice.lastIndexOf("run: ") + "run: ".length()));

            node.process().awaitUntil("the tables to be taken up", () -> {
                Publishing.publish(node, "tank", "3");
                return !awaitReadings().get("reason").asString("").contains("readings_1h");
            });
            node.process()
                    .awaitUntil(
                            "the rollup",
                            () -> admin.number(
                                            "SELECT count(*) - coalesce((SELECT sum(value_count) FROM readings_1h), 0)::bigint FROM readings")
                                    == 0);
            assertThat(admin.column("SELECT value::integer FROM latest_readings"))
                    .containsExactly("3");
        }
    }
}
