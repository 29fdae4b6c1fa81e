package dev.millrace.databases.duckdb.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.connector.SourceRequest;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Provenance;
import dev.millrace.core.internal.template.TopicSelector;
import dev.millrace.sql.internal.Rows;
import dev.millrace.sql.internal.TestDestination;
import dev.millrace.sql.internal.automatic.AutomaticRows;
import dev.millrace.sql.internal.automatic.Origin;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.SqlDatabase;
import dev.millrace.sql.internal.database.TableAccess;
import dev.millrace.sql.internal.schema.TableName;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A writer that meets a lock fails after {@code query_timeout}, so one that commits has met none. */
class DuckLocksTest {
    private static Rows table(String name, Origin origin) {
        return new AutomaticRows(TableName.of(name), origin, TopicSelector.parse(List.of(), List.of()));
    }

    /** Writes and commits on another thread, as another integration does. */
    private static void write(TestDestination target, String table, Origin origin) {
        Entry message = new SourceRequest("orders", "test", "node", false)
                .message("orders", "{\"n\":1}".getBytes(UTF_8), 0, new Provenance("queue", "1", Map.of()));
        CompletableFuture.runAsync(() -> assertThat(target.commit(table(table, origin), List.of(message)))
                        .isEmpty())
                .join();
    }

    @ParameterizedTest
    @ValueSource(strings = {"BROKER", "SOURCE"})
    void aWriterOfOneTableHoldsUpNoOther(Origin origin) {
        try (TestDestination target = TestDestination.inFile("duckdb")) {
            write(target, "busy", origin);
            target.destination().transaction(session -> {
                TableAccess.of(session, TableName.of("busy")).lockForWriting();
                TableAccess.of(session, TableName.of("busy")).lockForMerging();
                write(target, "other", origin);
                return session;
            });
            assertThat(target.rows("SELECT n FROM other")).containsExactly("1");
        }
    }

    @Test
    void twoFilesWithOneNameShareNoLock() {
        try (TestDestination one = TestDestination.inFile("duckdb");
                TestDestination other = TestDestination.inFile("duckdb")) {
            one.destination().transaction(session -> {
                session.lock("t");
                write(other, "t", Origin.BROKER);
                return session;
            });
            assertThat(other.rows("SELECT n FROM t")).containsExactly("1");
        }
    }

    @Test
    void aTableIsNotAlteredWhileItIsWritten(@TempDir Path directory) throws SQLException {
        Path file = directory.resolve("mine.db");
        try (SqlDatabase writer = new DuckDatabase(file, Duration.ofMinutes(1));
                SqlDatabase impatient = new DuckDatabase(file, Duration.ofMillis(1));
                Session writing = writer.session()) {
            writing.begin();
            TableAccess.of(writing, TableName.of("T")).lockForWriting();
            CompletableFuture.runAsync(() -> assertThatThrownBy(() -> {
                                try (Session altering = impatient.session()) {
                                    altering.lock("t");
                                }
                            })
                            .hasMessageContaining("another writer kept t locked"))
                    .join();
        }
    }
}
