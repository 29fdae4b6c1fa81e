package dev.millrace.bench.internal;

import dev.millrace.testkit.Database;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.Ports;
import dev.millrace.testkit.Unchecked;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.json.JsonMapper;

/** Reading the embedded database through the PostgreSQL port, beside a real PostgreSQL that has the same rows. */
final class PortScenarios {
    private static final int PANELS = 20;
    private static final Duration REFRESH = Duration.ofSeconds(5);

    /** A reading a second from each of a hundred devices. Both databases take it. */
    private static final String SAMPLES = """
            CREATE TABLE samples AS SELECT to_timestamp(1767225600 + floor(n / 100.0)) AS time, 'device-' || n %% 100 AS device,
              'temperature'::TEXT AS entity, (n %% 4001)::FLOAT8 / 100 AS value FROM generate_series(0, %s - 1) AS series(n)""";

    private static final String HOURLY =
            "SELECT date_trunc('hour', time) AS hour, avg(value) FROM samples GROUP BY 1 ORDER BY 1";

    /** As Grafana writes a panel of one device's last hour. */
    private static final String PANEL = """
            SELECT floor(extract(epoch from time)/10)*10 AS "time", avg(value) FROM messages
            WHERE time BETWEEN '%s' AND '%s' AND topic = 'load/%s/state' GROUP BY 1 ORDER BY 1""";

    private final Setup setup;

    PortScenarios(Setup setup) {
        this.setup = setup;
    }

    List<Scenario> all() {
        int some = setup.size(1_000_000);
        int many = setup.size(10_000_000);
        return List.of(
                compared(
                        "port-rows",
                        "A million rows to psql",
                        Unit.ROWS,
                        some,
                        database -> () -> some / seconds(database, "SELECT * FROM samples", some)),
                compared(
                        "port-average",
                        "An hourly average over ten million rows, to psql",
                        Unit.MILLISECONDS,
                        many,
                        database -> () -> 1000 * seconds(database, HOURLY, (many + 359_999) / 360_000)),
                new Scenario(
                        "port-dashboard",
                        "First publish to last row in messages, while 20 panels refresh every 5 s",
                        Unit.ROWS,
                        List.of(
                                new Entrant("Beside the dashboard", resources -> besideADashboard(resources, some)),
                                new Entrant("Alone", resources -> LandingPlaces.history(resources, some)))));
    }

    private static Scenario compared(String name, String title, Unit unit, int rows, Function<Database, Trial> work) {
        Entrant millrace = new Entrant("Millrace", resources -> {
            MillraceProcess node = resources.own(MillraceProcess.create());
            Database port = withPort(node);
            node.start()
                    .api()
                    .post(
                            "/api/sql/write",
                            JsonMapper.shared().writeValueAsString(Map.of("sql", SAMPLES.formatted(rows))))
                    .orFail();
            return work.apply(port);
        });
        Entrant postgres = new Entrant("PostgreSQL", resources -> {
            Database database = LandingPlaces.postgres(resources);
            database.execute(SAMPLES.formatted(rows));
            database.execute("VACUUM ANALYZE samples");
            return work.apply(database);
        });
        return new Scenario(name, title, unit, List.of(millrace, postgres));
    }

    private static Database withPort(MillraceProcess node) {
        int port = Ports.free();
        node.setting("embedded.listen_addr", Ports.HOST + ":" + port);
        return new Database(port, "millrace", "admin", node.token());
    }

    /** From psql's start to its end. It gets every row, and prints only their number. */
    private static double seconds(Database database, String sql, int rows) {
        Stopwatch watch = Stopwatch.start();
        String count = database.psql(
                        "--no-align", "--output=/dev/null", "--command=" + sql, "--command=\\echo :ROW_COUNT")
                .environment("PGTZ", "UTC")
                .run()
                .orFail();
        double seconds = watch.seconds();
        if (Integer.parseInt(count.strip()) != rows) {
            throw new IllegalStateException("psql got " + count.strip() + " rows, not " + rows);
        }
        return seconds;
    }

    /** The dashboard is open only during its own entrant's runs, and each run begins with a refresh. */
    private static Trial besideADashboard(Resources resources, int rows) {
        MillraceProcess node = resources.own(MillraceProcess.create());
        Database port = withPort(node);
        Landing landing = LandingPlaces.history(node, rows);
        List<Connection> panels = Stream.generate(() -> resources.own(port.connect()))
                .limit(PANELS)
                .toList();
        Trial watched = () -> {
            CountDownLatch landed = new CountDownLatch(1);
            List<CompletableFuture<Void>> refreshing = IntStream.range(0, PANELS)
                    .mapToObj(panel -> CompletableFuture.runAsync(
                            () -> Unchecked.run(() -> refreshUntil(landed, panels.get(panel), panel)),
                            task -> new Thread(task).start()))
                    .toList();
            try {
                return landing.measure();
            } finally {
                landed.countDown();
                refreshing.forEach(CompletableFuture::join);
            }
        };
        // As often as the other entrant is warmed up, so that the two tables stay the same size.
        watched.measure();
        return watched;
    }

    private static void refreshUntil(CountDownLatch end, Connection connection, int panel)
            throws SQLException, InterruptedException {
        do {
            Instant now = Instant.now();
            try (Statement statement = connection.createStatement()) {
                statement.execute(PANEL.formatted(now.minus(Duration.ofHours(1)), now, panel));
            }
        } while (!end.await(REFRESH.toMillis(), TimeUnit.MILLISECONDS));
    }
}
