package dev.millrace.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testkit.Authority;
import dev.millrace.testkit.ChildProcess;
import dev.millrace.testkit.Finished;
import dev.millrace.testkit.Identity;
import dev.millrace.testkit.KeyType;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.MosquittoClients;
import dev.millrace.testkit.Ports;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What an operator is told when a node cannot start, or starts with something left to do. */
class StartupIT {
    private final MillraceProcess node = MillraceProcess.create().setting("history.enabled", "false");

    @AfterEach
    void stop() {
        node.close();
    }

    private static void assertOneLine(Finished run, int status, String... parts) {
        assertThat(run.stderr().lines()).singleElement().asString().contains(parts);
        assertThat(run.stdout()).isEmpty();
        assertThat(run.status()).isEqualTo(status);
    }

    @Test
    void aMisspelledKeyIsNamedWithItsLineAndTheNearestKey() {
        node.config("broker:\n  alow_anonymous: true\n");

        assertOneLine(node.cli("serve").run(), 2, "line 2", "alow_anonymous", "allow_anonymous");
        assertThat(node.dataDirectory()).doesNotExist();
    }

    @Test
    void aWrongTemplateInTheFileIsNamedWithItsPosition() {
        node.config("""
                integrations:
                  - name: mine
                    topics: [t]
                    to: embedded
                    sql: INSERT INTO t VALUES (${paylod})
                """);

        assertOneLine(node.cli("serve").run(), 2, "line 5", "integrations[0].sql", "23", "payload");
        assertThat(node.dataDirectory()).doesNotExist();
    }

    @ParameterizedTest
    @ValueSource(strings = {"broker.listen_addr", "http.listen_addr"})
    void aBusyPortIsNamedWithItsSetting(String key) throws IOException {
        try (ServerSocket taken = new ServerSocket(0, 1, Ports.address(0).getAddress())) {
            String address = Ports.HOST + ":" + taken.getLocalPort();

            assertOneLine(node.setting(key, address).cli("serve").run(), 1, address, key, "in use");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"broker.listen_addr", "http.listen_addr"})
    void aBusyPortStopsTheStartBeforeAnyIntegrationRuns(String key) throws IOException {
        node.config("""
                integrations:
                  - {name: mine, topics: [t], to: "sqlite:///mine.db", table: t}
                """);
        try (ServerSocket taken = new ServerSocket(0, 1, Ports.address(0).getAddress())) {
            Finished run = node.setting(key, Ports.HOST + ":" + taken.getLocalPort())
                    .cli("serve")
                    .run();

            assertThat(run.stderr()).contains("in use").doesNotContain("mine started", "mine stopped");
            assertThat(node.directory().resolve("mine.db")).doesNotExist();
        }
    }

    /** A file in the way, since permissions do not stop root. */
    @Test
    void aDirectoryThatCannotBeWrittenIsNamed() throws IOException {
        Path data = Files.createFile(node.directory().resolve("file")).resolve("data");

        assertOneLine(node.cli("serve", "--data", data.toString()).run(), 1, data.toString(), "--data");
    }

    @Test
    void withNoUsersItStartsAndSaysHowToLetAClientIn() {
        node.unset("broker.allow_anonymous").start().process().awaitLine("mosquitto_pub");

        assertThat(node.process().stderr()).contains("No client can connect", "MILLRACE_BROKER_USERS");
        assertThat(MosquittoClients.publish(node.mqttPort(), "-t", "t", "-m", "x")
                        .status())
                .isNotZero();

        String password = node.cli("login", "add", "lamp", "--profile", "device")
                .run()
                .orFail()
                .strip();
        assertThat(MosquittoClients.publish(
                                node.mqttPort(), "-u", "lamp", "-P", password, "-q", "1", "-t", "lamp/on", "-m", "1")
                        .status())
                .isZero();
    }

    @Test
    void withTlsItServesMqttAndItsOwnCommands() {
        Authority authority = Authority.create(node.directory(), "ca");
        Identity identity = authority.server(KeyType.EC);
        int port = Ports.free();
        for (String section : List.of("http", "broker")) {
            node.setting(section + ".tls_cert_file", identity.certificate().toString())
                    .setting(section + ".tls_key_file", identity.key().toString());
        }
        node.setting("broker.tls_enabled", "true")
                .setting("broker.tls_listen_addr", Ports.HOST + ":" + port)
                .unset("history.enabled");

        try (ChildProcess serve = node.cli("serve").start()) {
            serve.awaitLine("https://127.0.0.1:" + node.httpPort());
            MosquittoClients.publish(
                            port, "--cafile", authority.certificate().toString(), "-q", "1", "-t", "t", "-m", "x")
                    .orFail();

            serve.awaitUntil(
                    "the row",
                    () -> node.cli("sql", "--format", "csv", "SELECT payload FROM messages")
                            .run()
                            .orFail()
                            .equals("payload\nx\n"));
            assertThat(serve.terminate().status()).isZero();
        }
    }

    @Test
    void aCheckBeforeTheFirstStartWritesNothing() {
        node.config("""
                integrations:
                  - {name: mine, topics: [t], to: "sqlite:///mine.db", sql: "INSERT INTO t VALUES (${payload})"}
                """);

        Finished run = node.cli("check").run();

        assertThat(run.stdout()).contains("settings: ok", "mine: failed", "no such table: t");
        assertThat(run.status()).isOne();
        assertThat(node.dataDirectory()).doesNotExist();
        assertThat(node.directory().resolve("mine.db")).doesNotExist();
    }

    @Test
    void aBuiltInTableThatIsTurnedOffIsDisabledAndStaysOutOfTheUsersList() {
        node.unset("history.enabled").start().kill();

        node.setting("broker.discovery", "false").start();

        assertThat(new IntegrationApi(node, "readings").status().get("state").asString())
                .isEqualTo("disabled");
        assertThat(node.api().get(IntegrationApi.ALL).orFail().get("items")).isEmpty();
    }
}
