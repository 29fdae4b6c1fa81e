package dev.millrace.bench.internal;

import dev.millrace.testkit.ChildProcess;
import dev.millrace.testkit.Command;
import dev.millrace.testkit.Database;
import dev.millrace.testkit.Repository;
import dev.millrace.testkit.Scratch;
import dev.millrace.testkit.Unchecked;
import dev.millrace.testkit.load.Load;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.duckdb.DuckDBAppender;
import org.duckdb.DuckDBConnection;

/** From publishers to rows, beside each database's own fastest way in, and beside the usual script. */
final class LandingScenarios {
    private final Setup setup;
    private final int rows;

    LandingScenarios(Setup setup) {
        this.setup = setup;
        rows = setup.size(1_000_000);
    }

    List<Scenario> all() {
        Entrant template = new Entrant("Millrace", resources -> LandingPlaces.templates(resources, rows, 1));
        Entrant script = new Entrant("Mosquitto and a script", this::script);
        return List.of(
                new Scenario(
                        "postgres",
                        "First publish to last row in PostgreSQL, by a template",
                        Unit.ROWS,
                        List.of(
                                template,
                                new Entrant(
                                        "Millrace, history on",
                                        resources -> LandingPlaces.templateWithHistory(resources, rows)),
                                new Entrant("psql \\copy", this::copy),
                                script)),
                new Scenario(
                        "embedded",
                        "First publish to last row in the embedded database",
                        Unit.ROWS,
                        List.of(
                                new Entrant("Millrace", resources -> LandingPlaces.history(resources, rows)),
                                new Entrant("Bare Appender", this::appender),
                                script,
                                new Entrant(
                                        "Mosquitto, no rows",
                                        resources -> new Throughput(
                                                setup,
                                                BrokerScenarios.hundredToOne(Brokers.mosquitto(resources)
                                                        .port()))))),
                new Scenario(
                        "automatic",
                        "First publish to last row in an automatic PostgreSQL table",
                        Unit.ROWS,
                        List.of(
                                new Entrant(
                                        "Automatic table", resources -> LandingPlaces.automaticTable(resources, rows)),
                                new Entrant("Template", template.start()))));
    }

    private Trial script(Resources resources) {
        Database database = LandingPlaces.postgres(resources);
        LandingPlaces.createTable(database, "mqtt_messages");
        int port = Brokers.mosquitto(resources).port();
        String source =
                Repository.root().resolve("bench/peers/paho_to_postgres.py").toString();
        ChildProcess script =
                resources.own(Command.program("paho-python", source, Integer.toString(port), database.uri())
                        .start());
        script.awaitLine("subscribed");
        // A twentieth of the rows, or each of its runs would take minutes.
        return new Landing(
                port,
                rows / 20,
                new Landing.Destination(
                        script,
                        () -> lastTotal(script.stdout()),
                        totals -> totals.requireIn("mqtt_messages", Landing.SEQUENCE_IN_PAYLOAD, database::number)));
    }

    private static long lastTotal(String output) {
        String total = output.substring(output.lastIndexOf(' ') + 1).strip();
        return total.matches("\\d+") ? Long.parseLong(total) : 0;
    }

    private Trial copy(Resources resources) {
        Database database = LandingPlaces.postgres(resources);
        LandingPlaces.createTable(database, "copied");
        Path file = resources.own(Scratch.create("copy")).path().resolve("rows");
        long now = System.currentTimeMillis();
        Stream<String> lines = IntStream.range(0, rows)
                .mapToObj(Row::numbered)
                .map(row ->
                        String.join("\t", row.clientId(), row.topic(), "1", "f", row.payload(), Long.toString(now)));
        Unchecked.run(() -> Files.write(file, lines.toList(), StandardOpenOption.CREATE));
        return () -> {
            Stopwatch watch = Stopwatch.start();
            String answer = database.psql("-c", "\\copy copied FROM '" + file + "'")
                    .run()
                    .orFail();
            return Long.parseLong(answer.strip().substring("COPY ".length())) / watch.seconds();
        };
    }

    private Trial appender(Resources resources) {
        Path file = resources.own(Scratch.create("appender")).path().resolve("bare.duckdb");
        DuckDBConnection connection = resources.own(
                Unchecked.get(() -> (DuckDBConnection) DriverManager.getConnection("jdbc:duckdb:" + file)));
        Statement statement = resources.own(Unchecked.get(connection::createStatement));
        Unchecked.run(() -> statement.execute("""
                CREATE TABLE messages (id text USING COMPRESSION fsst, time timestamptz, topic text, payload text,
                    is_base64 boolean, value double, qos integer, retain boolean, client_id text, username text,
                    props json)"""));
        List<Row> prepared = IntStream.range(0, rows).mapToObj(Row::numbered).toList();
        return () -> Unchecked.get(() -> {
            Stopwatch watch = Stopwatch.start();
            statement.execute("BEGIN");
            append(connection, prepared);
            statement.execute("COMMIT");
            return rows / watch.seconds();
        });
    }

    private static void append(DuckDBConnection connection, List<Row> prepared) throws SQLException {
        OffsetDateTime now = OffsetDateTime.now(ZoneOffset.UTC);
        try (DuckDBAppender appender = connection.createAppender("messages")) {
            for (Row row : prepared) {
                appender.beginRow()
                        .append(row.id())
                        .append(now)
                        .append(row.topic())
                        .append(row.payload());
                appender.append(false).appendNull().append(1).append(false);
                appender.append(row.clientId()).appendNull().appendNull().endRow();
            }
        }
    }

    /** What a message of the load becomes. */
    private record Row(String id, String clientId, String topic, String payload) {
        static Row numbered(int number) {
            int publisher = number % Landing.PUBLISHERS;
            return new Row(
                    "0123456789abcdef-" + number,
                    "01234567x" + publisher,
                    "load/" + publisher + "/state",
                    Load.reading(publisher, number / Landing.PUBLISHERS));
        }
    }
}
