package dev.millrace.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import dev.millrace.testkit.Api;
import dev.millrace.testkit.ChildProcess;
import dev.millrace.testkit.Command;
import dev.millrace.testkit.Database;
import dev.millrace.testkit.Finished;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.Ports;
import dev.millrace.testkit.Postgres;
import dev.millrace.testkit.RabbitMq;
import dev.millrace.testkit.Scratch;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** What the shipped jar leaves with a source when a run ends early. */
class IngestLimitsIT {
    @AutoClose
    private static final RabbitMq RABBIT = RabbitMq.start();

    @AutoClose
    private final Database database = Postgres.shared().createDatabase();

    @AutoClose
    private final Scratch scratch = Scratch.create("ingest-limits");

    private Command ingest(String source, String destination, String table) {
        return MillraceProcess.command(
                        "ingest", "--source-uri", source, "--dest-uri", destination, "--dest-table", table)
                .environment("JDK_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1");
    }

    @Test
    void aPipeIsReadPastTheDefaultLimit() {
        String pipe = scratch.path().resolve("pipe").toString();
        Command.of("mkfifo", pipe).run().orFail();
        try (ChildProcess writer = Command.of("sh", "-c", "exec > \"$0\"; seq 100499; printf 100500", pipe)
                .start()) {
            Finished run = ingest("memory://?batch_size=5000&url=pipe://" + pipe, database.uri(), "lines")
                    .run();

            assertThat(run.orFail()).startsWith("Loaded 100500 messages");
            writer.awaitExit().orFail();
        }
        assertThat(database.number("SELECT count(DISTINCT value) FROM lines")).isEqualTo(100_500);
    }

    @Test
    void neitherALimitNorAnOutageCostsRabbitMqAMessage() throws Exception {
        // This queue drops a message the first time that it takes it back.
        fill("quorum", Map.of("x-queue-type", "quorum", "x-delivery-limit", 0));
        fill("stream", Map.of("x-queue-type", "stream"));
        String source = "amqp://" + RABBIT.address() + "?queue=";
        String down = "postgres://nobody@" + Ports.HOST + ":" + Ports.free() + "/none";
        assertThat(ingest(source + "quorum", down, "quorum").run().status()).isEqualTo(1);

        for (String queue : List.of("quorum", "stream")) {
            Command command = ingest(source + queue, database.uri(), queue);
            assertThat(ingest(source + queue, database.uri(), queue)
                            .arguments("--yield-limit", "10")
                            .run()
                            .orFail())
                    .startsWith("Loaded 10 messages");
            assertThat(command.run().orFail()).startsWith("Loaded 90 messages");
            assertThat(database.column("SELECT count(*) || ' ' || count(DISTINCT n) FROM " + queue))
                    .containsExactly("100 100");
        }
    }

    @Test
    void exactlyOnceReadsAStreamAndTakesNothingFromAQueue() throws Exception {
        fill("offsets", Map.of("x-queue-type", "stream"));
        fill("fragile", Map.of("x-queue-type", "quorum", "x-delivery-limit", 0));
        String source = "amqp://" + RABBIT.address() + "?queue=";
        String yaml =
                "integrations: [{name: filed, from: '%sfragile', to: '%s', table: filed, delivery: exactly_once}]";
        try (MillraceProcess node = MillraceProcess.create()
                .config(yaml.formatted(source, database.uri()))
                .start()) {
            Function<String, Api.Reply> save = queue -> node.api()
                    .post(
                            "/api/integrations",
                            IntegrationApi.body(
                                    queue,
                                    "from",
                                    source + queue,
                                    "to",
                                    database.uri(),
                                    "table",
                                    queue,
                                    "delivery",
                                    "exactly_once"));

            save.apply("offsets").orFail();
            assertThat(save.apply("fragile").body()).contains("400", "cannot be read by position");

            JsonNode status = new IntegrationApi(node, "offsets")
                    .await("done", now -> now.get("processed").asLong() == 100);
            assertThat(status.get("delivery").asString()).isEqualTo("exactly_once");
            assertThat(new IntegrationApi(node, "filed")
                            .awaitState("paused")
                            .get("reason")
                            .asString())
                    .contains("cannot be read by position");
        }
        assertThat(database.number("SELECT count(DISTINCT n) FROM offsets")).isEqualTo(100);
        assertThat(ingest(source + "fragile", database.uri(), "fragile").run().orFail())
                .startsWith("Loaded 100 messages");
    }

    private static void fill(String queue, Map<String, Object> arguments) throws Exception {
        ConnectionFactory factory = new ConnectionFactory();
        factory.setHost(Ports.HOST);
        factory.setPort(RABBIT.port());
        try (Connection connection = factory.newConnection()) {
            Channel channel = connection.createChannel();
            channel.confirmSelect();
            channel.queueDeclare(queue, true, false, false, arguments);
            for (int n = 0; n < 100; n++) {
                channel.basicPublish("", queue, null, ("{\"n\":" + n + "}").getBytes(UTF_8));
            }
            channel.waitForConfirmsOrDie();
        }
    }
}
