package dev.millrace.pgwire.internal;

import static dev.millrace.pgwire.internal.TestedPort.SHARED;
import static dev.millrace.pgwire.internal.TestedPort.rows;
import static dev.millrace.pgwire.internal.TestedPort.stateOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.millrace.core.internal.tls.ServerTls;
import dev.millrace.core.internal.token.AccessToken;
import dev.millrace.core.internal.token.Role;
import dev.millrace.testkit.Authority;
import dev.millrace.testkit.Identity;
import dev.millrace.testkit.KeyType;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;

/** Logins, and clients that are slow, idle, gone or no clients at all. */
class PortLimitsTest {
    private static final String ENDLESS = "SELECT sum(hash(range)) FROM range(1000000000000)";
    private static final String LARGE = "SELECT range, md5(range::TEXT) FROM range(100000)";
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private static CompletableFuture<String> failing(Connection connection, String sql) {
        return CompletableFuture.supplyAsync(
                () -> stateOf(() -> rows(connection, sql)), task -> new Thread(task).start());
    }

    @Test
    void onlyTheSecretOfAViewerOrAnAdminLogsIn() throws SQLException {
        TestedPort.addToken("admin", Role.ADMIN);
        TestedPort.addToken("scraper", Role.METRICS);
        try (Connection admin = SHARED.connect("user=admin")) {
            assertThat(rows(admin, "SELECT current_user, current_database()")).containsExactly("admin|millrace");
        }
        assertThat(stateOf(() -> SHARED.connect("password=wrong"))).isEqualTo("28P01");
        assertThat(stateOf(() -> SHARED.connect("user=nobody"))).isEqualTo("28P01");
        assertThat(stateOf(() -> SHARED.connect("user=scraper"))).isEqualTo("28000");
        assertThat(SHARED.client("psql", "-d", "other", "-c", "").run().stderr())
                .contains("ours is millrace");
    }

    @Test
    void aSessionAndItsQueryEndWithItsToken() throws SQLException {
        AccessToken token = TestedPort.addToken("leaver", Role.VIEWER);
        try (Connection connection = SHARED.connect("user=leaver")) {
            CompletableFuture<String> query = failing(connection, ENDLESS);
            token.lifetime().end();
            assertThat(query).succeedsWithin(PATIENCE);
            assertThat(connection.isValid(0)).isFalse();
        }
    }

    @Test
    void withACertificateOnlyTlsIsTaken(@TempDir Path directory) throws SQLException {
        Authority authority = Authority.create(directory, "plant");
        Identity server = authority.server(KeyType.EC);
        try (ServerTls tls = ServerTls.watch(server.certificate(), server.key(), null, renewed -> {});
                TestedPort port = new TestedPort(tls, PATIENCE);
                Connection verified = port.connect("sslmode=verify-full", "sslrootcert=" + authority.certificate())) {
            assertThat(rows(verified, LARGE)).hasSize(100_000);
            assertThat(port.client("psql", "-Atc", "SELECT 1")
                            .environment("PGSSLMODE", "require")
                            .run()
                            .orFail())
                    .startsWith("1");
            assertThat(stateOf(() -> port.connect("sslmode=disable"))).isEqualTo("28000");
        }
    }

    @Test
    void aQueryEndsWhenItIsCancelledOrPastItsTime() throws SQLException {
        try (Connection connection = SHARED.connect("options=-c%20statement_timeout=0")) {
            CompletableFuture<String> query = failing(connection, ENDLESS);
            await().atMost(PATIENCE).until(() -> {
                connection.unwrap(PGConnection.class).cancelQuery();
                return query.isDone();
            });
            assertThat(query.join()).isEqualTo("57014");
            rows(connection, "SET statement_timeout = 200");
            assertThatThrownBy(() -> rows(connection, ENDLESS)).hasMessageContaining("time limit of 0.2 s");
        }
    }

    @Test
    void clientsThatLeaveTakeTheirQueriesWithThem() throws SQLException {
        // More than there are turns, and each would keep its own for ten minutes.
        for (int i = 0; i < 5; i++) {
            try (Connection connection = SHARED.connect("options=-c%20statement_timeout=0")) {
                connection.setNetworkTimeout(Runnable::run, 100);
                assertThat(stateOf(() -> rows(connection, ENDLESS))).isEqualTo("08006");
            }
        }
        try (Connection connection = SHARED.connect()) {
            assertThat(rows(connection, "SELECT 1")).containsExactly("1");
        }
    }

    @Test
    void clientsThatIdleOnAResultHoldNoTurnAndInTheEndNoRows() throws SQLException {
        try (TestedPort port = new TestedPort(null, Duration.ofSeconds(1))) {
            List<ResultSet> open = new ArrayList<>();
            for (int i = 0; i < 5; i++) {
                Connection connection = port.connect("defaultRowFetchSize=1");
                connection.setAutoCommit(false);
                open.add(connection.createStatement().executeQuery(LARGE));
            }
            await().atMost(PATIENCE).until(() -> port.spools.used() == 0);
            for (ResultSet result : open) {
                assertThat(stateOf(() -> rows(result))).isIn("25P03", "08006");
            }
        }
    }

    @Test
    void aValueOfTheLargestPayloadArrivesWhole() throws SQLException {
        try (Connection connection = SHARED.connect();
                ResultSet row = connection
                        .createStatement()
                        .executeQuery("SELECT repeat('é🌡', 2600000), encode(repeat('ab', 500000))")) {
            assertThat(row.next()).isTrue();
            assertThat(row.getString(1).equals("é🌡".repeat(2_600_000))).isTrue();
            assertThat(new String(row.getBytes(2), UTF_8).equals("ab".repeat(500_000)))
                    .isTrue();
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "GET / HTTP/1.1\r\n\r\n",
                "\177\177\177\177\0\3\0\0",
                "\0\0\0\0\0\0\0\0",
                "\0\0\0\10\0\2\0\0",
                "\0\0\0\11\0\3\0\0\0Q\0\0\0\5\0"
            })
    void junkIsRefusedAtOnce(String junk) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), SHARED.port())) {
            socket.setSoTimeout(20_000);
            socket.getOutputStream().write(junk.getBytes(UTF_8));
            assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
                    .contains("SFATAL");
        }
    }
}
