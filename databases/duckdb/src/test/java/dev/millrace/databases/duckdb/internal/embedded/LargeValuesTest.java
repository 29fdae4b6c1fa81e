package dev.millrace.databases.duckdb.internal.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.pipeline.OutageException;
import dev.millrace.core.internal.pipeline.PausedException;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.core.internal.query.QueryLimits;
import dev.millrace.core.internal.template.TopicSelector;
import dev.millrace.sql.internal.Entries;
import dev.millrace.sql.internal.Rows;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.SqlWriter;
import dev.millrace.sql.internal.TestDestination;
import dev.millrace.sql.internal.automatic.AutomaticRows;
import dev.millrace.sql.internal.automatic.Origin;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.history.MessageRows;
import dev.millrace.sql.internal.rollup.Retention;
import dev.millrace.sql.internal.schema.TableName;
import dev.millrace.sql.internal.template.TemplateRows;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tables that hold more in 2,048 rows than DuckDB may have in memory. */
class LargeValuesTest {
    private static final EmbeddedSettings SETTINGS = new EmbeddedSettings(64 << 20, 1, 0);
    private static final SqlSettings EMBEDDED = SqlSettings.of("embedded");
    private static final int BYTES = 300_000;
    private static final int IMAGES = 300;
    private static final int BATCH = 20;

    @TempDir
    Path directory;

    private EmbeddedDatabase database;
    private SqlWriter destination;

    private void open() {
        database = EmbeddedDatabase.open(directory, SETTINGS);
        destination = SqlWriter.open("test", EMBEDDED, () -> database);
    }

    @AfterEach
    void close() {
        if (database != null) {
            database.close();
        }
    }

    private static List<Entry> images(int from, int to) {
        return IntStream.range(from, to)
                .<Entry>mapToObj(i -> Entries.message(i, "{\"image\":\"" + "x".repeat(BYTES - 12) + "\"}"))
                .toList();
    }

    private void store(Rows rows, int from, int to) {
        try (Sink sink = destination.sink("test", rows)) {
            sink.claim("log");
            for (int i = from; i < to; i += BATCH) {
                assertThat(TestDestination.commit(sink, images(i, i + BATCH))).isEmpty();
            }
        }
    }

    /** By reading the values, which a length alone might not need. */
    private Object whole(String table, String column) {
        return Results.single(
                database,
                "SELECT count(*) FROM " + table + " WHERE contains(" + column + ", repeat('x', " + (BYTES - 12) + "))");
    }

    private static Rows template(String sql) {
        return TemplateRows.parse(EMBEDDED, sql, null, TestDestination.PLACEHOLDERS);
    }

    @Test
    void historyIsExportedAndReusesTheSpaceOfWhatHasExpired() throws IOException {
        open();
        store(new MessageRows(), 0, IMAGES);
        long size = directory.resolve(EmbeddedDatabase.FILE).toFile().length();
        assertThat(Retention.of(TableName.of("messages"), "time")
                        .prune(destination, Instant.ofEpochSecond(IMAGES - 10)))
                .isEqualTo(IMAGES - 10);
        store(new MessageRows(), IMAGES, 2 * IMAGES);

        assertThat(whole("messages", "payload")).isEqualTo(IMAGES + 10L);
        assertThat(directory.resolve(EmbeddedDatabase.FILE).toFile().length()).isLessThan(size * 3 / 2);
        assertThat(database.query("FROM messages", QueryLimits.DEFAULTS)
                        .exportParquet(directory.resolve("all.parquet")))
                .isEqualTo(IMAGES + 10);
    }

    @ParameterizedTest
    @CsvSource({"'', ''", "PRIMARY KEY, ''", "PRIMARY KEY, ON CONFLICT DO NOTHING"})
    void aTemplateTakesThem(String key, String conflict) {
        open();
        database.write("CREATE TABLE t (id TEXT " + key + ", image TEXT)");
        store(template("INSERT INTO t VALUES (${id}, ${payload}) " + conflict), 0, IMAGES);
        assertThat(whole("t", "image")).isEqualTo((long) IMAGES);
    }

    @Test
    void anAutomaticTableTakesThem() {
        open();
        store(
                new AutomaticRows(TableName.of("t"), Origin.BROKER, TopicSelector.parse(List.of("#"), List.of())),
                0,
                IMAGES);
        assertThat(whole("t", "image")).isEqualTo((long) IMAGES);
    }

    @Test
    void aUsersOwnFileGetsLightRowGroups() {
        try (TestDestination target = TestDestination.at("duckdb:///" + directory.resolve("mine.db"))) {
            target.execute("CREATE TABLE t (id TEXT PRIMARY KEY, image TEXT)");
            for (int i = 0; i < IMAGES; i += BATCH) {
                target.commit(target.template("INSERT INTO t VALUES (${id}, ${payload})"), images(i, i + BATCH));
            }
            assertThat(target.rows("SELECT sum(count), max(count) * " + BYTES + " < 32e6"
                            + " FROM pragma_storage_info('t') WHERE column_path = '[1]'"))
                    .containsExactly(IMAGES + "|true");
        }
    }

    @Test
    void rowGroupsAsRelease010MadeThemAreSplitAtTheStart() throws SQLException {
        EmbeddedDatabase.open(directory, SETTINGS).close();
        String images = " SELECT range, range || repeat('x', " + BYTES + ") FROM range";
        try (Connection old = DriverManager.getConnection("jdbc:duckdb:" + directory.resolve(EmbeddedDatabase.FILE));
                Statement statement = old.createStatement()) {
            statement.execute("CREATE TABLE keyed (id INT PRIMARY KEY, image TEXT)");
            statement.execute("INSERT INTO messages (id, payload)" + images + "(280)");
            statement.execute("INSERT INTO keyed" + images + "(280)");
            statement.execute("CHECKPOINT");
            // These stay in the write-ahead log, as after a checkpoint that failed.
            statement.execute("PRAGMA disable_checkpoint_on_shutdown");
            statement.execute("INSERT INTO messages (id, payload)" + images + "(280, 300)");
            statement.execute("INSERT INTO keyed" + images + "(280, 300)");
        }
        open();
        assertThat(whole("messages", "payload")).isEqualTo(300L);
        assertThat(whole("keyed", "image")).isEqualTo(300L);
        assertThat(Results.single(
                        database, "SELECT count(DISTINCT id) FROM messages WHERE starts_with(payload, id || 'x')"))
                .isEqualTo(300L);
        assertThatThrownBy(() -> database.write("INSERT INTO keyed VALUES (7, '')"))
                .hasMessageContaining("Duplicate key");
    }

    @Test
    void aRowGroupThatUpdatesMakeTooHeavyIsSplit() {
        open();
        database.write("CREATE TABLE latest AS SELECT range::TEXT AS id, '' AS image FROM range(" + IMAGES + ")");
        Rows rows = template("UPDATE latest SET image = ${payload} WHERE id = ${id}");
        for (int i = 0; i < IMAGES; i += BATCH) {
            List<Entry> batch = images(i, i + BATCH);
            await().atMost(Duration.ofMinutes(1))
                    .pollDelay(Duration.ZERO)
                    .ignoreException(OutageException.class)
                    .until(() ->
                            TestDestination.commit(destination, rows, batch).isEmpty());
        }
        assertThat(whole("latest", "image")).isEqualTo((long) IMAGES);
    }

    @Test
    void valuesThatAStatementMakesAreTakenToo() {
        open();
        database.write("CREATE TABLE t (image TEXT)");
        for (int i = 0; i < IMAGES; i += BATCH) {
            database.write("INSERT INTO t SELECT range || repeat('x', " + BYTES + ") FROM range(" + BATCH + ")");
        }
        assertThat(whole("t", "image")).isEqualTo((long) IMAGES);
    }

    @Test
    void anInvalidatedFileIsOpenedAgainThoughAnIdleIntegrationSharesIt() {
        String uri = "duckdb:///" + directory.resolve("mine.db");
        try (TestDestination busy = TestDestination.at(uri);
                TestDestination idle = TestDestination.at(uri)) {
            idle.execute("CREATE TABLE t AS SELECT 1");
            assertThatThrownBy(() -> busy.execute("SET debug_checkpoint_abort = 'before_header'", "CHECKPOINT"))
                    .hasMessageContaining("FATAL");
            assertThat(busy.rows("FROM t")).containsExactly("1");
        }
    }

    @Test
    void largeValuesWaitForAReaderThatKeepsCheckpointsOff() throws SQLException {
        open();
        store(new MessageRows(), 0, BATCH);
        try (Session reader = database.asDestination(Duration.ofMinutes(1)).session()) {
            reader.begin();
            reader.query("SELECT count(*) FROM messages", row -> true);
            assertThatThrownBy(() -> store(new MessageRows(), BATCH, IMAGES)).isInstanceOf(PausedException.class);
        }
        int stored = ((Long) whole("messages", "payload")).intValue();
        store(new MessageRows(), stored, stored + BATCH);
        assertThat(whole("messages", "payload")).isEqualTo((long) stored + BATCH);
    }
}
