package dev.millrace.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testkit.Database;
import dev.millrace.testkit.KafkaServer;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.NatsServer;
import dev.millrace.testkit.Postgres;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** From each source that can seek: a cursor that is lost with the first rows, and one that was left behind. */
class LostCursorsIT {
    @AutoClose
    private static final MillraceProcess NODE =
            MillraceProcess.create().setting("history.enabled", "false").start();

    @AutoClose
    private static final KafkaServer KAFKA = KafkaServer.start();

    @AutoClose
    private static final NatsServer NATS = NatsServer.start();

    @AutoClose
    private final Database database = Postgres.shared().createDatabase();

    private record Flow(IntegrationApi integration, Consumer<String> publisher) {}

    private Flow from(String source, String name) {
        if (source.equals("log")) {
            IntegrationApi integration = IntegrationApi.withTable(NODE, database, name, "text");
            return new Flow(integration, integration::publish);
        }
        if (source.equals("nats")) {
            String uri = "nats://" + NATS.address() + "?stream=" + name + "&subject=" + name;
            IntegrationApi integration = IntegrationApi.withTable(NODE, database, name, "text", "from", uri);
            // By then it has made the stream.
            integration.await("reading", status -> status.get("lag").isNumber());
            return new Flow(integration, payload -> publishToNats(name, payload));
        }
        String topic = "kafka://" + KAFKA.address() + "?topic=" + name;
        IntegrationApi.create(NODE, name + "_uplink", "topics", List.of(name), "to", topic);
        IntegrationApi integration =
                IntegrationApi.withTable(NODE, database, name, "text", "from", topic + "&group_id=" + name);
        return new Flow(integration, integration::publish);
    }

    private static void publishToNats(String subject, String payload) {
        try (Socket socket = new Socket(
                InetAddress.getLoopbackAddress(),
                URI.create("nats://" + NATS.address()).getPort())) {
            socket.getOutputStream()
                    .write("CONNECT {\"verbose\":false}\r\nPUB %s %d\r\n%s\r\nPING\r\n"
                            .formatted(subject, payload.length(), payload)
                            .getBytes(UTF_8));
            BufferedReader answers = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
            assertThat(answers.lines().anyMatch("PONG"::equals)).isTrue();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns the table once it has the row. */
    private List<String> land(Flow flow, String payload) {
        String table = "TABLE " + flow.integration().name();
        flow.publisher().accept(payload);
        NODE.process().awaitUntil(payload, () -> database.column(table).contains(payload));
        return database.column(table);
    }

    @ParameterizedTest
    @ValueSource(strings = {"log", "kafka", "nats"})
    void rowsFromBeforeTheFirstCommitAreWrittenAgainAfterAFailover(String source) {
        Flow flow = from(source, "lost_" + source);
        land(flow, "one");
        land(flow, "two");
        flow.integration().edit("enabled", false);

        database.execute("DROP TABLE millrace_cursors; DELETE FROM lost_" + source);
        flow.integration().edit("enabled", true);

        assertThat(land(flow, "three")).containsExactly("one", "two", "three");
    }

    @ParameterizedTest
    @ValueSource(strings = {"log", "kafka", "nats"})
    void aSpellOfAtLeastOnceIsNotWrittenAgain(String source) {
        Flow flow = from(source, "spell_" + source);
        land(flow, "before");
        flow.integration().edit("delivery", "at_least_once");
        land(flow, "during");
        flow.integration().edit("delivery", "exactly_once");

        assertThat(land(flow, "after")).containsExactly("before", "during", "after");
    }
}
