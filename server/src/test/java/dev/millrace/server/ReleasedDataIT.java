package dev.millrace.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testkit.Api;
import dev.millrace.testkit.Command;
import dev.millrace.testkit.Finished;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.MosquittoClients;
import dev.millrace.testkit.Ports;
import dev.millrace.testkit.Repository;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each release leaves a data directory in {@code src/test/releases}, made by the script there. */
class ReleasedDataIT {
    private final MillraceProcess node = MillraceProcess.create();

    @AfterEach
    void stop() {
        node.close();
    }

    static List<Path> releases() throws IOException {
        try (Stream<Path> files = Files.list(Repository.root().resolve("server/src/test/releases"))) {
            return files.filter(file -> file.toString().endsWith(".zip"))
                    .sorted()
                    .toList();
        }
    }

    private List<String> column(String integration, String query) {
        new IntegrationApi(node, integration).awaitCaughtUp();
        return node.api().column(query + " ORDER BY 1");
    }

    @ParameterizedTest
    @MethodSource("releases")
    void itOpensWholeAndCarriesOn(Path release) throws IOException {
        node.cli("restore", release.toString()).run().orFail();
        // As a node of 0.1.0 that has no http.token keeps its own.
        Files.writeString(node.dataDirectory().resolve("token"), node.token() + "\n");
        Api api = node.unset("http.token").start().api();
        assertThat(api.get("/api/tokens").orFail().at("/items/0/role").asString())
                .isEqualTo("admin");
        api.post("/api/sql/write", "{\"sql\": \"CREATE TABLE late (n integer)\"}")
                .orFail();
        Publishing.publish(node, "strict", "3");
        Publishing.publish(node, "auto", "{\"n\": 3}");
        Publishing.publish(node, "boiler", "{\"flow\": 3}");

        assertThat(column("messages", "SELECT payload FROM messages WHERE topic = 'strict'"))
                .containsExactly("1", "2", "3", "bad 1", "bad 2");
        assertThat(column("client_events", "SELECT event_type FROM client_events WHERE client_id = 'away'"))
                .containsExactly("CLIENT_CONNECTED", "CLIENT_DISCONNECTED", "CLIENT_SUBSCRIBED");
        assertThat(column("strict", "SELECT n FROM strict")).containsExactly("1", "2", "3");
        assertThat(column("auto", "SELECT n FROM auto")).containsExactly("1", "2", "3");
        assertThat(column("readings", "SELECT value::INTEGER || unit FROM readings WHERE device = 'Boiler'"))
                .containsExactly("1°C", "2°C", "3°C");
        node.awaitNumber("SELECT coalesce(sum(value_sum), 0)::INTEGER FROM readings_1h WHERE unit = '°C'", 6);
        assertThat(column("readings", "SELECT value::INTEGER FROM latest_readings WHERE device = 'Boiler'"))
                .containsExactly("3");
        assertThat(column("late", "SELECT n FROM late"))
                .as("what waited in the log")
                .containsExactly("1", "2");
        assertThat(api.get("/api/devices").orFail().at("/items/0/state").asString())
                .isEqualTo("accepted");

        IntegrationApi strict = new IntegrationApi(node, "strict");
        strict.edit("sql", "INSERT INTO strict VALUES (-replace(${payload}, 'bad ', '')::INTEGER)");
        strict.retry();
        assertThat(api.column("SELECT n FROM strict WHERE n < 0 ORDER BY 1"))
                .as("dead letters")
                .containsExactly("-2", "-1");

        assertThat(MosquittoClients.publish(
                                node.mqttPort(),
                                "-u",
                                "meter",
                                "-P",
                                "fixture-password",
                                "-q",
                                "1",
                                "-t",
                                "meter/a",
                                "-n")
                        .status())
                .isZero();
        assertThat(receive("-V", "5", "-t", "state", "-C", "1", "-F", "%p %P")).isEqualTo("on room:Küche\n");
        assertThat(receive("-c", "-i", "away", "-q", "1", "-t", "other", "-C", "2"))
                .isEqualTo("1\n2\n");
        assertThat(node.stop().stderr()).doesNotContain("ERROR");
    }

    private String receive(String... arguments) {
        return Command.program("mosquitto_sub", "-h", Ports.HOST, "-p", Integer.toString(node.mqttPort()))
                .arguments(arguments)
                .run()
                .orFail();
    }

    @Test
    void theDirectoryOfANewerReleaseIsRefusedWithEveryFileUntouched() throws Exception {
        node.cli("restore", releases().get(0).toString()).run().orFail();
        try (Connection store = DriverManager.getConnection(
                        "jdbc:sqlite:" + node.dataDirectory().resolve("control.db"));
                Statement statement = store.createStatement()) {
            statement.execute("PRAGMA user_version = 1000");
        }
        Map<Path, ByteBuffer> before = contents();

        Finished serve = node.cli("serve").run();

        assertThat(serve.status()).isEqualTo(1);
        assertThat(serve.stderr()).contains("newer Millrace").hasLineCount(1);
        assertThat(contents()).isEqualTo(before);
    }

    private Map<Path, ByteBuffer> contents() throws IOException {
        Map<Path, ByteBuffer> contents = new HashMap<>();
        try (Stream<Path> files = Files.walk(node.dataDirectory())) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                contents.put(file, ByteBuffer.wrap(Files.readAllBytes(file)));
            }
        }
        return contents;
    }
}
