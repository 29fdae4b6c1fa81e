package dev.millrace.bench.internal;

import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.Scratch;
import dev.millrace.testkit.Unchecked;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** A CSV file of readings into a node with a small heap, beside DuckDB's own load of it. Both have all the cores. */
final class ImportScenario {
    private static final int THREADS = Math.min(4, Runtime.getRuntime().availableProcessors());
    private static final int DEVICES = 250;
    private static final int ENTITIES = 4;

    private final int rows;

    ImportScenario(Setup setup) {
        rows = setup.size(10_000_000);
    }

    Scenario scenario() {
        return new Scenario(
                "import",
                "A CSV file to readings, with their rollup and latest values",
                Unit.ROWS,
                List.of(new Entrant("Millrace", this::millrace), new Entrant("DuckDB's read_csv", this::duckDb)));
    }

    /** A thousand entities, each with a reading every minute. */
    private Path file(Path directory) {
        Path file = directory.resolve("readings.csv");
        run("jdbc:duckdb:", """
                COPY (SELECT strftime(TIMESTAMP '2025-01-01' + to_minutes(range // %3$d), '%%Y-%%m-%%dT%%H:%%M:%%SZ') AS time,
                    'tasmota:plug' || range %% %4$d AS device_id, 'Plug ' || range %% %4$d AS device,
                    'Power ' || range %% %3$d // %4$d AS entity, hash(range) %% 100000 / 100 AS value, 'W' AS unit
                FROM range(%1$d)) TO '%2$s'""".formatted(rows, file, DEVICES * ENTITIES, DEVICES));
        return file;
    }

    private Trial millrace(Resources resources) {
        MillraceProcess node = resources
                .own(MillraceProcess.create())
                .jvmOption("-Xmx256m")
                .setting("embedded.threads", Integer.toString(THREADS))
                .start();
        Path file = file(node.directory());
        AtomicInteger runs = new AtomicInteger();
        return () -> {
            Stopwatch watch = Stopwatch.start();
            node.cli("import", file.toString(), "--table", "readings", "--force")
                    .start()
                    .awaitExit(Duration.ofHours(1))
                    .orFail();
            double rate = rows / watch.seconds();
            long all = (long) rows * runs.incrementAndGet();
            if (node.api().number("SELECT count(*) FROM readings") != all
                    || node.api().number("SELECT sum(value_count)::bigint FROM readings_1h") != all) {
                throw new IllegalStateException("readings and its rollup do not both count " + all + " rows");
            }
            return rate;
        };
    }

    private Trial duckDb(Resources resources) {
        Path directory = resources.own(Scratch.create("import")).path();
        Path file = file(directory);
        String database = "jdbc:duckdb:" + directory.resolve("bare.duckdb");
        run(
                database,
                "CREATE TABLE readings (time TIMESTAMPTZ, device_id TEXT, device TEXT, entity TEXT, value DOUBLE,"
                        + " text TEXT, unit TEXT)");
        return () -> {
            Stopwatch watch = Stopwatch.start();
            run(database, "SET threads = " + THREADS + "; INSERT INTO readings BY NAME FROM read_csv('" + file + "')");
            return rows / watch.seconds();
        };
    }

    private static void run(String database, String sql) {
        Unchecked.run(() -> {
            try (Connection connection = DriverManager.getConnection(database);
                    Statement statement = connection.createStatement()) {
                statement.execute(sql);
            }
        });
    }
}
