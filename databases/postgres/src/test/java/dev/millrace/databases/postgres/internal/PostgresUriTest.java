package dev.millrace.databases.postgres.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.core.internal.pipeline.OutageException;
import dev.millrace.sql.internal.Entries;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.TestDestination;
import dev.millrace.sql.internal.history.MessageRows;
import dev.millrace.testkit.Command;
import dev.millrace.testkit.Database;
import dev.millrace.testkit.Ports;
import dev.millrace.testkit.Postgres;
import dev.millrace.testkit.Scratch;
import dev.millrace.testkit.TcpProxy;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A URI means what it means to psql. The server listens on a port and on a Unix socket of its own. */
@Timeout(120)
class PostgresUriTest {
    private static final String LOGIN = "postgres://" + Postgres.USER + ":" + Postgres.PASSWORD + "@";
    private static final String SESSION = "SELECT concat_ws(' ', current_user, current_database(),"
            + " inet_server_addr() IS NULL, current_setting('search_path'), current_setting('work_mem'))";

    private static Scratch sockets;
    private static Postgres postgres;
    private static Database database;

    @BeforeAll
    static void start() {
        sockets = Scratch.create("sockets");
        sockets.handToUnprivileged();
        postgres = Postgres.durable("fsync=off", "unix_socket_directories=" + sockets.path());
        database = postgres.createDatabase();
    }

    @AfterAll
    static void stop() {
        postgres.close();
        sockets.close();
    }

    private static String uri(String rest) {
        return LOGIN
                + rest.replace("{tcp}", Ports.HOST + ":{port}")
                        .replace("{closed}", Ports.HOST + ":" + Ports.free())
                        .replace("{port}", "" + database.port())
                        .replace("{db}", database.name())
                        .replace("{dir}", URLEncoder.encode(sockets.path().toString(), UTF_8));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{dir}:{port}/{db}",
                "/{db}?host={dir}&port={port}&sslmode=require",
                "{tcp}/other?host={dir}&dbname={db}",
                "{dir}%2Fmissing:{port},{closed},{tcp}/{db}?target_session_attrs=read-write",
                "{tcp}/{db}?options=-c%20search_path%3Diot%20-c%20work_mem%3D7MB",
                "{tcp}/{db}?sslmode=allow&connect_timeout=20&target_session_attrs=primary&gssencmode=disable",
                "/{db}?hostaddr=127.0.0.1&port={port}&keepalives=1&keepalives_idle=30&client_encoding=utf8&"
            })
    void reachesTheSessionThatPsqlReaches(String rest) {
        String uri = uri(rest);
        String seenByPsql = Command.program("psql", "--no-psqlrc", "-At", "--dbname=" + uri, "--command=" + SESSION)
                .run()
                .orFail();
        try (TestDestination target = TestDestination.at(uri)) {
            assertThat(target.rows(SESSION)).containsExactly(seenByPsql.strip());
        }
    }

    @Test
    void aUnixSocketCarriesLargePayloadsAndTimesOut() {
        Duration wait = Duration.ofSeconds(25);
        String uri = uri("{dir}:{port}/{db}");
        try (TestDestination target = TestDestination.at(uri);
                TestDestination hasty = new TestDestination(
                        new SqlSettings(uri, null, null, Delivery.AUTO, 1, wait, wait, Duration.ofSeconds(2), wait),
                        () -> {})) {
            String large = "x".repeat(3 << 20);
            target.commit(new MessageRows(), List.of(Entries.message(0, large)));
            target.commit(new MessageRows(), Entries.numbered(1, 1000));
            assertThat(target.rows("SELECT payload FROM messages ORDER BY time"))
                    .hasSize(1000)
                    .startsWith(large);

            assertThatThrownBy(() -> hasty.rows("SELECT pg_sleep(20)"))
                    .isInstanceOfSatisfying(
                            OutageException.class, e -> assertThat(e.timedOut()).isTrue());
        }
    }

    @Test
    void namesASocketThatIsNotThere() {
        try (TestDestination target = TestDestination.at(uri("{dir}:1/{db}"))) {
            assertThatThrownBy(() -> target.rows("SELECT 1")).hasMessageContaining(".s.PGSQL.1: No such file");
        }
    }

    @Test
    void eachHostGetsTheTimeoutOfTheUri() {
        try (TcpProxy silent = TcpProxy.to(database.port())) {
            silent.freeze();
            Duration ages = Duration.ofMinutes(5);
            String uri = uri(Ports.HOST + ":" + silent.port() + ",{tcp}/{db}?connect_timeout=3");
            try (TestDestination target = new TestDestination(
                    new SqlSettings(uri, null, null, Delivery.AUTO, 1, ages, ages, ages, ages), () -> {})) {
                assertThat(target.rows("SELECT 1")).containsExactly("1");
            }
        }
    }

    @Test
    void passesOverAHostThatTakesNoWrites() {
        try (Database readOnly = postgres.createDatabase();
                TestDestination target = TestDestination.at(readOnly.uri() + "?target_session_attrs=read-write")) {
            database.execute("ALTER DATABASE " + readOnly.name() + " SET default_transaction_read_only = on");
            assertThatThrownBy(() -> target.rows("SELECT 1")).hasMessageContaining("no host takes writes");
        }
    }

    @Test
    void refusesAWayToLogInThatWasRuledOut() {
        try (TestDestination scram = TestDestination.at(database.uri() + "?require_auth=scram-sha-256");
                TestDestination md5 = TestDestination.at(database.uri() + "?require_auth=md5")) {
            assertThat(scram.rows("SELECT 1")).containsExactly("1");
            assertThatThrownBy(() -> md5.rows("SELECT 1")).hasMessageMatching("(?is).*authentication.*");
        }
    }
}
