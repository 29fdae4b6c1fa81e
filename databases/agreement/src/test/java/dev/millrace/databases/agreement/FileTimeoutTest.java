package dev.millrace.databases.agreement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.core.internal.pipeline.OutageException;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.sql.internal.Entries;
import dev.millrace.sql.internal.Rows;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.TestDestination;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class FileTimeoutTest {
    private static final String INSERT = "INSERT INTO t VALUES (${payload})";

    private static TestDestination impatient(String uri) {
        Duration never = Duration.ofMinutes(5);
        return new TestDestination(
                new SqlSettings(uri, null, null, Delivery.AUTO, 1, never, never, never, Duration.ofSeconds(1)),
                () -> {});
    }

    @Test
    void anotherProgramsLockOnASqliteFileIsAnOutage(@TempDir Path directory) throws SQLException {
        Path file = directory.resolve("mine.db");
        try (TestDestination target = impatient("sqlite:///" + file);
                Connection other = DriverManager.getConnection("jdbc:sqlite:" + file);
                Statement statement = other.createStatement()) {
            target.execute("CREATE TABLE t (n text)");
            Sink sink = target.destination().sink("test", target.template(INSERT));
            sink.claim("log");
            statement.execute("BEGIN IMMEDIATE");
            assertThatThrownBy(() -> TestDestination.commit(sink, Entries.numbered(0, 1)))
                    .isInstanceOf(OutageException.class)
                    .hasMessageContaining("locked for longer than query_timeout");
            statement.execute("COMMIT");
            assertThat(TestDestination.commit(sink, Entries.numbered(0, 1))).isEmpty();
            assertThat(target.rows("SELECT * FROM t")).containsExactly("0");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"sqlite", "duckdb"})
    void aSlowStatementInAFileEndsAtTheQueryTimeout(String scheme, @TempDir Path directory) {
        try (TestDestination target = impatient(scheme + ":///" + directory.resolve("mine.db"))) {
            target.execute("CREATE TABLE t (n bigint)");
            Rows endless = target.template("WITH RECURSIVE r (n) AS (SELECT ${ts} UNION ALL SELECT n + 1 FROM r)"
                    + " INSERT INTO t SELECT max(n) FROM r");
            assertThatThrownBy(() -> target.commit(endless, Entries.numbered(0, 1)))
                    .isInstanceOfSatisfying(
                            OutageException.class,
                            e -> assertThat(e.timedOut()).as(e.getMessage()).isTrue());
            assertThat(target.commit(target.template(INSERT), Entries.numbered(0, 1)))
                    .isEmpty();
        }
    }
}
