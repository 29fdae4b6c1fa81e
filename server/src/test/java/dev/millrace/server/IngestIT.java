package dev.millrace.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testkit.ChildProcess;
import dev.millrace.testkit.Command;
import dev.millrace.testkit.Database;
import dev.millrace.testkit.Finished;
import dev.millrace.testkit.KafkaServer;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.Mosquitto;
import dev.millrace.testkit.Ports;
import dev.millrace.testkit.Postgres;
import dev.millrace.testkit.Scratch;
import dev.millrace.testkit.Unchecked;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The shipped jar, from real brokers into real databases. */
class IngestIT {
    private static final String TOTALS = "SELECT count(*) || ' ' || count(DISTINCT n) FROM orders";

    @AutoClose
    private static final KafkaServer KAFKA = KafkaServer.start();

    @AutoClose
    private final Database database = Postgres.shared().createDatabase();

    @AutoClose
    private final Scratch scratch = Scratch.create("ingest");

    private Command ingest(String source, String topic, String destination, String table) {
        return MillraceProcess.command(
                        "ingest",
                        "--source-uri",
                        source,
                        "--source-table",
                        topic,
                        "--dest-uri",
                        destination,
                        "--dest-table",
                        table)
                .environment("JDK_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1 -Djava.io.tmpdir=" + scratch.path())
                .directory(scratch.path());
    }

    private Command ingest(String source, String topic) {
        return ingest(source, topic, database.uri(), "orders");
    }

    private static List<String> numbered(int from, int to) {
        return IntStream.range(from, to).mapToObj(n -> "{\"n\":" + n + "}").toList();
    }

    private static void produce(String topic, List<? extends @Nullable String> values) {
        Map<String, Object> settings =
                Map.of("bootstrap.servers", KAFKA.address(), "max.in.flight.requests.per.connection", 1);
        try (Producer<String, String> producer =
                new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            values.stream()
                    .map(value -> producer.send(new ProducerRecord<>(topic, "a-key", value)))
                    .toList()
                    .forEach(sent -> Unchecked.get(sent::get));
        }
    }

    @Test
    void omniloadsMemoryExampleRunsAsWritten() throws SQLException {
        Finished run = ingest(
                        "memory+mqb://?topic=orders&capacity=4096",
                        "orders",
                        "duckdb:///mqbridge.duckdb",
                        "dest.orders")
                .run();
        assertThat(run.orFail()).matches("Loaded 0 messages into dest.orders in [\\d.]+ s.\n");
        assertThat(run.stderr()).as("no bar in a pipe").doesNotContain("\r");
        try (Connection file = DriverManager.getConnection(
                        "jdbc:duckdb:" + scratch.path().resolve("mqbridge.duckdb"));
                Statement statement = file.createStatement()) {
            assertThat(statement
                            .executeQuery("SELECT _mqb_id, _mqb_metadata FROM dest.orders")
                            .next())
                    .isFalse();
        }
    }

    @Test
    void omniloadsKafkaExampleRunsAsWrittenAndTwoRunsAddUp() {
        database.execute("CREATE ROLE postgres SUPERUSER LOGIN PASSWORD 'postgres'");
        Database home = new Database(database.port(), "postgres", "postgres", "postgres");
        Command command = ingest(
                "kafka+mqb://" + KAFKA.address().replace(Ports.HOST, "localhost") + "?group_id=omniload",
                "orders",
                "postgres://postgres:postgres@localhost:" + database.port() + "/?sslmode=disable",
                "public.orders");

        produce("orders", Arrays.asList("{\"orderId\":1,\"total\":21}", null, "[".repeat(101)));
        assertThat(command.run().orFail())
                .startsWith("Loaded 1 message into public.orders")
                .endsWith("; 1 empty made no row; 1 rejected, see public.orders_rejects.\n");
        produce("orders", List.of("[{\"orderId\":2,\"total\":21.37},{\"orderId\":3,\"total\":\"free\"}]"));
        assertThat(command.run().orFail()).startsWith("Loaded 1 message into");

        assertThat(home.column(
                        "SELECT concat_ws('|', _mqb_id, order_id, total, total__v_text, _mqb_metadata ->> 'kafka_key')"
                                + " FROM public.orders ORDER BY order_id"))
                .containsExactly("0:0|1|21|a-key", "0:3|2|21.37|a-key", "0:3|3|free|a-key");
        assertThat(home.column("SELECT _mqb_id || ' ' || reason FROM public.orders_rejects"))
                .containsExactly("0:2 the payload's JSON is nested more than 100 deep");
    }

    @Test
    void aLimitAFailedLoadAndAKillLoseNothingFromKafka() throws SQLException {
        produce("interrupted", numbered(0, 1000));
        String source = "kafka://" + KAFKA.address() + "?idle_timeout_ms=0&group_id=";
        interruptThenFinish(source + "first", "interrupted");

        Finished again =
                ingest(source + "second&max_messages=600", "interrupted").run();
        assertThat(again.orFail()).startsWith("Loaded 0 messages").endsWith("; 600 merged, being there already.\n");
        assertThat(again.stderr()).contains("Stopped at max_messages (600)");
        assertThat(database.column(TOTALS)).as("what came again was merged").containsExactly("1000 1000");
    }

    @Test
    void aLimitAFailedLoadAndAKillLoseNothingFromMqtt() throws SQLException {
        try (Mosquitto mosquitto =
                Mosquitto.start("max_inflight_messages 20", "max_queued_messages 0", "set_tcp_nodelay true")) {
            assertThat(ingest(mosquitto.uri() + "?idle_timeout_ms=0", "shop/#")
                            .run()
                            .orFail())
                    .startsWith("Loaded 0");
            Command.program(
                            "mosquitto_pub",
                            "-h",
                            Ports.HOST,
                            "-p",
                            "" + mosquitto.port(),
                            "-q",
                            "1",
                            "-t",
                            "shop/a",
                            "-l")
                    .input(String.join("\n", numbered(0, 1000)) + "\n")
                    .run()
                    .orFail();
            interruptThenFinish(mosquitto.uri() + "?protocol=v3", "shop/#");
        }
    }

    /** The source holds the messages numbered 0 to 999. */
    private void interruptThenFinish(String source, String topic) throws SQLException {
        Finished limited =
                ingest(source, topic).arguments("--yield-limit", "130").run();
        assertThat(limited.orFail()).startsWith("Loaded 130 messages");
        assertThat(limited.stderr()).doesNotContain("max_messages");
        assertThat(database.column(TOTALS)).containsExactly("130 130");

        whenInserting(700, "RAISE 'the disk is full' USING ERRCODE = 'disk_full'");
        Finished failed = ingest(source, topic).run();
        assertThat(failed.status()).isEqualTo(1);
        assertThat(failed.stderr()).contains("the disk is full");
        long stored = database.number("SELECT count(*) FROM orders");
        assertThat(stored).isBetween(131L, 700L);
        assertThat(failed.stdout()).startsWith("Loaded " + (stored - 130) + " messages");

        whenInserting(900, "PERFORM pg_advisory_xact_lock(1)");
        try (Connection gate = database.connect();
                Statement statement = gate.createStatement()) {
            statement.execute("SELECT pg_advisory_lock(1)");
            try (ChildProcess doomed = ingest(source, topic).start()) {
                doomed.awaitUntil(
                        "the commit in hand",
                        () -> database.number(
                                        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'")
                                > 0);
                doomed.kill();
            }
        }

        database.execute("DROP TRIGGER hold ON orders");
        ingest(source, topic).run().orFail();
        assertThat(database.column(TOTALS)).containsExactly("1000 1000");
    }

    private void whenInserting(int n, String action) {
        database.execute("""
                CREATE OR REPLACE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN %s; RETURN NEW; END $$;
                CREATE OR REPLACE TRIGGER hold BEFORE INSERT ON orders FOR EACH ROW WHEN (NEW.n = %d) EXECUTE FUNCTION hold()
                """.formatted(action, n));
    }

    @Test
    void aSignalEndsTheRunWithItsSummary() {
        produce("signalled", numbered(0, 3));
        String source = "kafka://" + KAFKA.address() + "?group_id=signalled&format=text&idle_timeout_ms=600000";
        try (ChildProcess run =
                ingest("", "signalled").environment("SOURCE_URI", source).start()) {
            run.awaitUntil(
                    "the table",
                    () -> database.number("SELECT count(*) FROM pg_tables WHERE tablename = 'orders'") > 0);
            run.awaitUntil("its rows", () -> database.number("SELECT count(*) FROM orders") == 3);
            Finished stopped = run.terminate();
            assertThat(stopped.stdout()).startsWith("Loaded 3 messages");
            assertThat(stopped.status()).isEqualTo(143);
        }
        assertThat(database.column("SELECT value FROM orders ORDER BY _mqb_id")).isEqualTo(numbered(0, 3));
    }
}
