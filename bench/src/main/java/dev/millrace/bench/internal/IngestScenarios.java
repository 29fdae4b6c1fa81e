package dev.millrace.bench.internal;

import dev.millrace.testkit.Command;
import dev.millrace.testkit.Database;
import dev.millrace.testkit.KafkaServer;
import dev.millrace.testkit.Repository;
import dev.millrace.testkit.Scratch;
import dev.millrace.testkit.load.Load;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** {@code millrace ingest} from Kafka into PostgreSQL, timed from launch to exit. */
final class IngestScenarios {
    private static final String TABLE = "readings";
    private static final int PARTITIONS = 4;

    private final int rows;

    IngestScenarios(Setup setup) {
        rows = setup.size(1_000_000);
    }

    List<Scenario> all() {
        return List.of(new Scenario(
                "ingest",
                "From Kafka into a keyed PostgreSQL table, in a 256 MB heap",
                Unit.ROWS,
                List.of(
                        new Entrant(
                                "Millrace", resources -> ingest(resources, LandingPlaces.postgres(resources), rows)),
                        new Entrant("psql \\copy", this::copy),
                        new Entrant(
                                "A tenth of the messages",
                                resources -> ingest(resources, LandingPlaces.postgres(resources), rows / 10)))));
    }

    /** Each run is a new group's, into a new table. */
    private static Trial ingest(Resources resources, Database database, int messages) {
        KafkaServer kafka = resources.own(KafkaServer.forBenchmarks("num.partitions=" + PARTITIONS));
        produce(kafka, messages);
        // The launcher, since it has flags of its own for this command.
        String launcher = Repository.root().resolve("millrace").toString();
        return () -> {
            database.execute("DROP TABLE IF EXISTS " + TABLE);
            String source =
                    "kafka://" + kafka.address() + "?max_messages=" + messages + "&group_id=" + UUID.randomUUID();
            Stopwatch watch = Stopwatch.start();
            Command.of(
                            launcher,
                            "ingest",
                            "--source-uri",
                            source,
                            "--source-table",
                            TABLE,
                            "--dest-uri",
                            database.uri())
                    .environment("JAVA_OPTS", "-Xmx256m")
                    .run()
                    .orFail();
            return checked(database, messages, watch.seconds());
        };
    }

    private static void produce(KafkaServer kafka, int messages) {
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                kafka.address(),
                "batch.size",
                256 << 10,
                "max.in.flight.requests.per.connection",
                1);
        try (Producer<String, String> producer =
                new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            for (int i = 0; i < messages; i++) {
                // The check of the table notices any that Kafka refused.
                Future<?> unused = producer.send(
                        new ProducerRecord<>(TABLE, i % PARTITIONS, null, Load.reading(i % Landing.PUBLISHERS, i)));
            }
        }
    }

    /** Millrace makes the table and its rows once, so that both are exactly what it has to write. */
    private Trial copy(Resources resources) {
        Database database = LandingPlaces.postgres(resources);
        try (Resources once = new Resources()) {
            ingest(once, database, rows).warmUp();
        }
        Path file = resources.own(Scratch.create("copy")).path().resolve("rows");
        database.psql("-c", "\\copy " + TABLE + " TO '" + file + "'").run().orFail();
        return () -> {
            database.execute("TRUNCATE " + TABLE);
            Stopwatch watch = Stopwatch.start();
            database.psql("-c", "\\copy " + TABLE + " FROM '" + file + "'")
                    .run()
                    .orFail();
            return checked(database, rows, watch.seconds());
        };
    }

    private static double checked(Database database, long messages, double seconds) {
        new Landing.Totals(messages, messages * (messages - 1) / 2).requireIn(TABLE, "seq", database::number);
        return messages / seconds;
    }
}
