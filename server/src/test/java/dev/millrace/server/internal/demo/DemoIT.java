package dev.millrace.server.internal.demo;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testkit.Api;
import dev.millrace.testkit.ChildProcess;
import dev.millrace.testkit.Command;
import dev.millrace.testkit.Finished;
import dev.millrace.testkit.MillraceProcess;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class DemoIT {
    private static final String CHANGING =
            "SELECT DISTINCT device FROM readings GROUP BY device, entity HAVING count(DISTINCT value) > 1";

    @Test
    void itFillsReadingsAndCleansUp() {
        // A real node's setting, which the demo must not take over.
        try (ChildProcess demo = MillraceProcess.command("demo")
                .environment("MILLRACE_HISTORY_ENABLED", "false")
                .start()) {
            demo.awaitLine("Ctrl-C");
            Path data = Path.of(printed(demo, "Data +(.+)"));
            Api api = new Api(
                    Integer.parseInt(printed(demo, "HTTP +http://127.0.0.1:(\\d+)")), printed(demo, "Token +(.+)"));
            demo.awaitUntil(
                    "every device's values to change",
                    () -> api.column(CHANGING).size() == 12);

            JsonNode devices = api.get("/api/devices").orFail().get("items");
            assertThat(devices).hasSize(12).allSatisfy(device -> {
                assertThat(device.get("name").asString()).containsIgnoringCase("simulated");
                assertThat(device.get("online").asBoolean()).isTrue();
                assertThat(device.get("counters")).allMatch(count -> count.asInt() == 0);
                assertThat(device.get("entities"))
                        .allMatch(entity -> entity.get("time").isString());
            });
            assertThat(api.get("/api/broker/logins")
                            .orFail()
                            .get("items")
                            .valueStream()
                            .map(login -> login.get("profile").asString()))
                    .containsOnly("shelly", "shelly_gen1", "tasmota", "esphome", "zigbee2mqtt", "sparkplug", "device");
            demo.awaitLine("Alert: The simulated kiln is in range at 8");
            demo.awaitUntil(
                    "the kiln's tags",
                    () -> api.column("SELECT table_name FROM duckdb_tables()").contains("tags_now"));
            demo.awaitUntil("each tag", () -> api.number("SELECT count(*) FROM tags_now") == 3);
            assertThat(api.column("SELECT DISTINCT machine || '/' || tag FROM tags WHERE value > 0"))
                    .containsExactlyInAnyOrder("kiln/Temperature", "kiln/Gas flow", "kiln/Fan speed");
            assertThat(demo.stdout()).startsWith("The Millrace demo is ready.");
            assertThat(MillraceProcess.command("sql", "--data", data.toString(), printed(demo, "\"(SELECT .*)\""))
                            .run()
                            .orFail())
                    .contains("Simulated freezer", "Hydraulics/Pressure", "°C");
            assertThat(Command.program(
                                    "psql",
                                    printed(demo, "psql (postgres://.+)"),
                                    "-Xc",
                                    printed(demo, "\"(SELECT .*)\""))
                            .environment("PGPASSWORD", printed(demo, "PGPASSWORD=(\\S+)"))
                            .run()
                            .orFail())
                    .contains("Simulated freezer", "°C");

            Finished end = demo.terminate();
            assertThat(end.status()).isZero();
            assertThat(end.stderr()).doesNotContain("WARN", "ERROR", "Token admin");
            assertThat(data).doesNotExist();
        }
    }

    @Test
    void itListensOnlyOnLoopback() {
        Finished end = MillraceProcess.command("demo")
                .environment("MILLRACE_BROKER_LISTEN_ADDR", ":0")
                .run();

        assertThat(end.status()).isEqualTo(2);
        assertThat(end.stderr()).contains("only on loopback");
    }

    private static String printed(ChildProcess demo, String pattern) {
        return Pattern.compile(pattern)
                .matcher(demo.stdout())
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
    }
}
