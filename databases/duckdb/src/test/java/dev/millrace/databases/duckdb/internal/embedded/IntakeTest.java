package dev.millrace.databases.duckdb.internal.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.pipeline.OutageException;
import dev.millrace.core.internal.query.QueryLimits;
import dev.millrace.sql.internal.Entries;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.SqlWriter;
import dev.millrace.sql.internal.TestDestination;
import dev.millrace.sql.internal.history.MessageRows;
import dev.millrace.sql.internal.rollup.Retention;
import dev.millrace.sql.internal.schema.TableName;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Users' queries beside the writing of messages. */
class IntakeTest {
    private static final QueryLimits ENDLESS = new QueryLimits(Duration.ofMinutes(10), 1);
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    @TempDir
    Path directory;

    private EmbeddedDatabase database;
    private SqlWriter destination;
    private final List<Query> queries = new ArrayList<>();
    private final List<CompletableFuture<Results>> results = new ArrayList<>();

    @BeforeEach
    void open() {
        database = EmbeddedDatabase.open(directory, new EmbeddedSettings(64 << 20, 1, 0));
        destination = SqlWriter.open("messages", SqlSettings.of("embedded"), () -> database);
    }

    @AfterEach
    void close() {
        queries.forEach(Query::cancel);
        await().atMost(PATIENCE).until(() -> results.stream().allMatch(CompletableFuture::isDone));
        database.close();
    }

    private void start(String sql) {
        Query query = database.query(sql, ENDLESS);
        queries.add(query);
        results.add(CompletableFuture.supplyAsync(() -> Results.of(query), task -> new Thread(task).start()));
    }

    private void awaitMemoryInUse(long bytes) {
        String used = "SELECT sum(memory_usage_bytes) FROM duckdb_memory()";
        await().atMost(PATIENCE)
                .until(() -> results.get(0).isDone()
                        || destination.transaction(session -> session.query(used, row -> row.getLong(1))
                                        .get(0))
                                > bytes);
    }

    @Test
    void rowsLandAndShowWhileAQueryReadsTheirTable() {
        TestDestination.commit(destination, new MessageRows(), Entries.numbered(0, 10));
        start("SELECT sum(hash(range, id)) FROM messages, range(1000000000000)");
        for (int batch = 1; batch <= 5; batch++) {
            TestDestination.commit(destination, new MessageRows(), Entries.numbered(batch * 10, batch * 10 + 10));
        }
        assertThat(Retention.of(TableName.of("messages"), "time").prune(destination, Instant.ofEpochSecond(10)))
                .isEqualTo(10);
        assertThat(Results.single(database, "SELECT count(*) FROM messages")).isEqualTo(50L);
        assertThat(results.get(0)).isNotDone();
    }

    @Test
    void queriesThatAreTooMuchTogetherTakeTurns() {
        // Each fits alone, and keeps its text for long enough to meet the others.
        for (int i = 0; i < 3; i++) {
            start(
                    "SELECT length(repeat('x', 120000000 + range)) + levenshtein(repeat('a', 12000 + range), repeat('b', 12000)) FROM range(1)");
        }
        for (CompletableFuture<Results> result : results) {
            assertThat(result)
                    .succeedsWithin(PATIENCE)
                    .extracting(done -> done.rows)
                    .isEqualTo(List.of(List.of(120_012_000L)));
        }
    }

    @Test
    void aQueryThatHoldsTheMemoryThatMessagesNeedIsEnded() {
        start("SELECT max(m) FROM (SELECT md5(range::TEXT) AS m FROM range(1000000000000)"
                + " WHERE range < 200000 OR hash(range) = 1 ORDER BY m LIMIT 200000)");
        awaitMemoryInUse(36 << 20);
        List<Entry> large = List.of(Entries.message(0, "x".repeat(27 << 20)));

        await().atMost(PATIENCE).ignoreException(OutageException.class).until(() -> {
            assertThat(TestDestination.commit(destination, new MessageRows(), large))
                    .isEmpty();
            return true;
        });

        assertThat(results.get(0))
                .failsWithin(PATIENCE)
                .withThrowableOfType(ExecutionException.class)
                .withMessageContaining("incoming messages needed its memory");
        assertThat(Results.single(database, "SELECT count(*) FROM messages")).isEqualTo(1L);
    }
}
