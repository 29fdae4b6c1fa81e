package dev.millrace.bench.internal;

import dev.millrace.testkit.MariaDb;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.Scratch;
import dev.millrace.testkit.Unchecked;
import dev.millrace.testkit.load.Load;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** From publishers to rows in MariaDB, beside its own fastest way in. */
final class MariaDbScenario {
    private static final String TEMPLATE = "INSERT INTO landed (client_id, topic, qos, retain, payload, ts)"
            + " VALUES (${clientId}, ${topicName}, ${qos}, ${retain}, ${payload}, ${ts})";

    private final int rows;

    MariaDbScenario(Setup setup) {
        rows = setup.size(1_000_000);
    }

    Scenario scenario() {
        return new Scenario(
                "mariadb",
                "First publish to last row in MariaDB, by a template",
                Unit.ROWS,
                List.of(new Entrant("Millrace", this::template), new Entrant("LOAD DATA", this::loadData)));
    }

    /** With a log large enough that a checkpoint seldom falls into some other entrant's run. */
    private static MariaDb server(Resources resources) {
        MariaDb server = resources.own(MariaDb.durable("--innodb-log-file-size=1G", "--innodb-buffer-pool-size=512M"));
        server.run("""
                CREATE DATABASE iot CHARACTER SET utf8mb4;
                CREATE TABLE iot.landed (client_id text, topic text, qos integer, retain boolean, payload text, ts bigint)
                """);
        return server;
    }

    private Trial template(Resources resources) {
        MariaDb server = server(resources);
        MillraceProcess node = LandingPlaces.start(
                Brokers.millrace(resources),
                List.of(Map.of(
                        "name", "landed", "topics", List.of("load/#"), "to", server.uri("iot"), "sql", TEMPLATE)));
        return new Landing(
                node.mqttPort(),
                rows,
                new Landing.Destination(
                        node.process(),
                        () -> LandingPlaces.leastProcessed(node, List.of("landed")),
                        totals -> totals.requireIn(
                                "iot.landed",
                                "json_value(payload, '$.seq')",
                                sql -> Long.parseLong(server.run(sql.replace("AS BIGINT", "AS SIGNED"))))));
    }

    private Trial loadData(Resources resources) {
        MariaDb server = server(resources);
        Path file = resources.own(Scratch.create("load")).path().resolve("rows");
        String now = Long.toString(System.currentTimeMillis());
        Stream<String> lines = IntStream.range(0, rows).mapToObj(number -> {
            int publisher = number % Landing.PUBLISHERS;
            String payload = Load.reading(publisher, number / Landing.PUBLISHERS);
            return String.join("\t", "01234567x" + publisher, "load/" + publisher + "/state", "1", "0", payload, now);
        });
        Unchecked.run(() -> Files.write(file, lines.toList()));
        return () -> {
            Stopwatch watch = Stopwatch.start();
            String loaded =
                    server.run("LOAD DATA LOCAL INFILE '" + file + "' INTO TABLE iot.landed; SELECT row_count()");
            return Long.parseLong(loaded) / watch.seconds();
        };
    }
}
