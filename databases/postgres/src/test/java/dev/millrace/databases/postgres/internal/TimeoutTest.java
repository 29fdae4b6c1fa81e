package dev.millrace.databases.postgres.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.OutageException;
import dev.millrace.core.internal.pipeline.RecordBatch;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.shape.internal.PayloadDecoder;
import dev.millrace.sql.internal.Entries;
import dev.millrace.sql.internal.Rows;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.Target;
import dev.millrace.testkit.Database;
import dev.millrace.testkit.Ports;
import dev.millrace.testkit.Postgres;
import dev.millrace.testkit.TcpProxy;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each test makes one timeout short, and all the others longer than the test may take. */
@Timeout(60)
class TimeoutTest {
    private static final Duration SHORT = Duration.ofSeconds(1);
    private static final Duration LONG = Duration.ofMinutes(5);
    private static final String INSERT = "INSERT INTO t VALUES (${payload})";

    @AutoClose
    private final Database database = Postgres.shared().createDatabase();

    @AutoClose
    private final TcpProxy proxy = TcpProxy.to(database.port());

    @BeforeEach
    void createTable() {
        database.execute("CREATE TABLE t (n text)");
    }

    private Target proxied(Duration pool, Duration connect, Duration socket, Duration query) {
        return target(database.through(proxy.port()).uri(), pool, connect, socket, query);
    }

    private static Target target(String uri, Duration pool, Duration connect, Duration socket, Duration query) {
        return new Target(new SqlSettings(uri, null, null, Delivery.AUTO, 1, pool, connect, socket, query), () -> {});
    }

    private static void assertTimesOut(Runnable work) {
        assertThatThrownBy(work::run)
                .isInstanceOfSatisfying(
                        OutageException.class,
                        e -> assertThat(e.timedOut()).as(e.getMessage()).isTrue());
    }

    @Test
    void thePoolIsACeilingAndWaitingForItEnds() {
        try (Target target = proxied(SHORT, LONG, LONG, LONG)) {
            await().ignoreExceptions().until(() -> target.rows("SELECT 1").size() == 1);
            target.destination()
                    .transaction(held -> assertThatThrownBy(() -> target.rows("SELECT 1"))
                            .hasMessageEndingWith("no connection within pool_timeout (1000 ms)"));
        }
    }

    @Test
    void aServerThatAcceptsButNeverGreetsEndsAtTheConnectTimeout() {
        proxy.freeze();
        try (Target target = proxied(LONG, SHORT, LONG, LONG)) {
            assertThat(target.destination().check(target.template(INSERT)).problems())
                    .singleElement()
                    .asString()
                    .contains("timed out");
        }
    }

    @Test
    void aRefusedConnectionIsReportedWithoutWaiting() {
        try (Target target = target(database.through(Ports.free()).uri(), LONG, LONG, LONG, LONG)) {
            assertThatThrownBy(() -> target.rows("SELECT 1"))
                    .hasMessageContaining("refused")
                    .hasMessageNotContaining(database.password());
        }
    }

    @Test
    void aServerThatFallsSilentEndsAtTheSocketTimeout() {
        try (Target target = proxied(LONG, LONG, SHORT.multipliedBy(2), LONG)) {
            assertTimesOut(() -> target.destination().transaction(session -> {
                proxy.freeze();
                return session.update("SELECT 1");
            }));
        }
    }

    @Test
    void aLockedTableEndsAtTheQueryTimeout() throws SQLException {
        try (Target target = proxied(LONG, LONG, LONG, SHORT);
                Connection other = database.connect();
                Statement statement = other.createStatement()) {
            statement.execute("BEGIN; LOCK t");
            assertTimesOut(() -> target.commit(target.template(INSERT), Entries.numbered(0, 100)));
            statement.execute("COMMIT");
            assertThat(target.commit(target.template(INSERT), Entries.numbered(0, 100)))
                    .isEmpty();
        }
    }

    @Test
    void aWriterThatFreezesBeforeItsCommitLetsGoOfTheCursor() {
        try (Target frozen = proxied(LONG, LONG, SHORT.multipliedBy(2), LONG);
                Target successor = target(database.uri(), LONG, LONG, LONG, LONG)) {
            Sink old = frozen.destination().sink("test", frozen.template("INSERT INTO t VALUES (${payload.n})"));
            old.claim("log");
            // A rejection comes when the rows are written and the cursor is held.
            RecordBatch batch = RecordBatch.of(
                    new Batch(Entries.messages("{\"n\":1}", "{broken"), Map.of("log", "1")), PayloadDecoder.JSON);
            assertThatThrownBy(() -> old.commit(
                            batch,
                            (record, reason, code) -> assertThat(successor
                                            .destination()
                                            .sink("test", successor.template(INSERT))
                                            .claim("log"))
                                    .isNull()))
                    .isInstanceOf(OutageException.class);
            assertThat(database.number("SELECT count(*) FROM t")).isZero();
        }
    }

    @Test
    void anotherProgramsLockOnASqliteFileIsAnOutage(@TempDir Path directory) throws SQLException {
        Path file = directory.resolve("mine.db");
        try (Target target = target("sqlite:///" + file, LONG, LONG, LONG, SHORT);
                Connection other = DriverManager.getConnection("jdbc:sqlite:" + file);
                Statement statement = other.createStatement()) {
            target.execute("CREATE TABLE t (n text)");
            Sink sink = target.destination().sink("test", target.template(INSERT));
            sink.claim("log");
            statement.execute("BEGIN IMMEDIATE");
            assertThatThrownBy(() -> Target.commit(sink, Entries.numbered(0, 1)))
                    .isInstanceOf(OutageException.class);
            statement.execute("COMMIT");
            assertThat(Target.commit(sink, Entries.numbered(0, 1))).isEmpty();
            assertThat(target.rows("SELECT * FROM t")).containsExactly("0");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"sqlite", "duckdb"})
    void aSlowStatementInAFileEndsAtTheQueryTimeout(String scheme, @TempDir Path directory) {
        try (Target target = target(scheme + ":///" + directory.resolve("mine.db"), LONG, LONG, LONG, SHORT)) {
            target.execute("CREATE TABLE t (n bigint)");
            Rows endless = target.template("WITH RECURSIVE r (n) AS (SELECT ${ts} UNION ALL SELECT n + 1 FROM r)"
                    + " INSERT INTO t SELECT max(n) FROM r");
            assertTimesOut(() -> target.commit(endless, Entries.numbered(0, 1)));
            assertThat(target.commit(target.template(INSERT), Entries.numbered(0, 1)))
                    .isEmpty();
        }
    }
}
