package dev.millrace.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testkit.Finished;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.load.LoadRun;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The embedded database in an archive. {@code -Dbackups=50} takes more of them. */
class LiveBackupIT {
    private static final int BACKUPS = Integer.getInteger("backups", 2);

    private final MillraceProcess node = MillraceProcess.create();
    private final Path archive = node.directory().resolve("backup.zip");
    private final Path database = node.dataDirectory().resolve("millrace.duckdb");

    @AfterEach
    void stop() {
        node.close();
    }

    private static MillraceProcess withIntegrations(MillraceProcess node) {
        return node.config("""
                integrations:
                  - {name: auto, topics: ["load/#"], to: embedded, table: auto, start: earliest}
                  - name: keyed
                    topics: ["load/0"]
                    to: embedded
                    start: earliest
                    sql: INSERT INTO keyed VALUES (${id}, ${payload}) ON CONFLICT DO NOTHING
                """);
    }

    @Test
    void everyBackupUnderLoadRestoresEveryRowOnce() {
        node.start()
                .api()
                .post("/api/sql/write", "{\"sql\":\"CREATE TABLE keyed (id TEXT PRIMARY KEY, payload TEXT)\"}")
                .orFail();
        node.stop();
        withIntegrations(node).start();
        try (LoadRun load = Publishing.endless(node, List.of())
                .publishers(32)
                .topics(publisher -> "load/" + publisher)
                .rate(1000)
                .start()) {
            for (int i = 0; i < BACKUPS; i++) {
                load.awaitAcknowledged(load.acknowledged() + 500);
                long acknowledged = load.acknowledged();
                node.cli("backup", "--force", archive.toString()).run().orFail();
                assertRestores(acknowledged);
            }
        }
    }

    private void assertRestores(long acknowledged) {
        try (MillraceProcess restored = withIntegrations(MillraceProcess.create())) {
            Finished restore = restored.cli("restore", archive.toString()).run();
            restore.orFail();
            assertThat(restore.stderr()).doesNotContain("Warning");
            assertThat(restored.dataDirectory()
                            .resolve("millrace.duckdb")
                            .toFile()
                            .length())
                    .isGreaterThan(100_000);
            restored.start();
            List.of("messages", "auto", "keyed").forEach(name -> new IntegrationApi(restored, name).awaitCaughtUp());
            long rows = restored.api().number("SELECT count(*) FROM messages");
            assertThat(rows).isGreaterThanOrEqualTo(acknowledged);
            assertThat(restored.api().column("SELECT id FROM keyed ORDER BY 1"))
                    .isNotEmpty()
                    .isEqualTo(restored.api().column("SELECT id FROM messages WHERE topic = 'load/0' ORDER BY 1"));
            for (String table :
                    List.of("(SELECT payload->>'pub' AS pub, (payload->>'seq')::INT AS seq FROM messages)", "auto")) {
                assertThat(restored.api().number("SELECT count(*) FROM " + table))
                        .as(table)
                        .isEqualTo(rows);
                assertThat(
                                restored.api()
                                        .number(
                                                "SELECT count(*) FROM (SELECT 1 FROM " + table
                                                        + " GROUP BY pub HAVING count(DISTINCT seq) <> count(*) OR count(*) <> max(seq) + 1)"))
                        .as("publishers with a hole or a double in " + table)
                        .isZero();
            }
        }
    }

    @Test
    void anArchiveWithAnEmptyDatabaseFailsToVerifyAndIsRestoredWithAWarning() throws SQLException, IOException {
        node.setting("history.enabled", "false").start().stop();
        Files.deleteIfExists(database);
        DriverManager.getConnection("jdbc:duckdb:" + database).close();
        node.cli("backup", archive.toString()).run().orFail();

        assertDoesNotVerify("is empty");
        try (MillraceProcess restored = MillraceProcess.create()) {
            Finished restore = restored.cli("restore", archive.toString()).run();
            restore.orFail();
            assertThat(restore.stderr()).contains("Warning: The embedded database", "is empty");
        }
    }

    @Test
    void anArchiveWithADamagedDatabaseFailsToVerify() throws IOException {
        Publishing.publish(node.start(), "t", "x".repeat(1 << 20));
        node.awaitNumber("SELECT count(*) FROM messages", 1);
        node.stop();
        // Within the payload, which only a full reading reaches.
        int payload = Files.readString(database, ISO_8859_1).indexOf("x".repeat(100_000));
        try (RandomAccessFile file = new RandomAccessFile(database.toFile(), "rw")) {
            file.seek(payload + 50_000);
            file.write('y');
        }
        node.cli("backup", archive.toString()).run().orFail();

        assertDoesNotVerify("cannot be read");
    }

    private void assertDoesNotVerify(String reason) {
        Finished verify =
                node.cli("restore", "--verify-only", archive.toString()).run();
        assertThat(verify.status()).isEqualTo(1);
        assertThat(verify.stderr()).contains(reason, "Take a new backup");
    }
}
