package dev.millrace.databases.duckdb.internal.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.pipeline.PausedException;
import dev.millrace.core.internal.query.QueryLimits;
import dev.millrace.sql.internal.Entries;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.SqlWriter;
import dev.millrace.sql.internal.TestDestination;
import dev.millrace.sql.internal.history.MessageRows;
import dev.millrace.sql.internal.template.TemplateRows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class EmbeddedDatabaseTest {
    private static final EmbeddedSettings SETTINGS = new EmbeddedSettings(128 << 20, 1, 0);
    private static final SqlSettings EMBEDDED = SqlSettings.of("embedded");

    @TempDir
    Path directory;

    private static void store(EmbeddedDatabase database, int messages) {
        try (SqlWriter destination = SqlWriter.open("messages", EMBEDDED, () -> database)) {
            TestDestination.commit(destination, new MessageRows(), Entries.numbered(0, messages));
        }
    }

    @Test
    void readsAStoppedNodesRowsButNeverCreatesADatabase(@TempDir Path output) throws IOException {
        assertThatThrownBy(() -> EmbeddedDatabase.openReadOnly(directory, SETTINGS))
                .hasMessageContaining("there is no database");
        assertThat(directory).isEmptyDirectory();

        try (EmbeddedDatabase database = EmbeddedDatabase.open(directory, SETTINGS)) {
            store(database, 3);
        }
        try (EmbeddedDatabase database = EmbeddedDatabase.openReadOnly(directory, SETTINGS)) {
            assertThat(Results.single(database, "SELECT sum(value) FROM messages"))
                    .isEqualTo(3.0);
            assertThat(database.query("FROM messages", QueryLimits.DEFAULTS).exportParquet(output.resolve("out")))
                    .isEqualTo(3);
            assertThat(directory.toFile().list()).containsExactly(EmbeddedDatabase.FILE);
        }
    }

    @Test
    void refusesANewerFormatUntouched() throws IOException {
        try (EmbeddedDatabase database = EmbeddedDatabase.open(directory, SETTINGS);
                SqlWriter destination = SqlWriter.open("test", EMBEDDED, () -> database)) {
            destination.transaction(session -> session.update("UPDATE millrace_format SET version = 2"));
        }
        byte[] before = Files.readAllBytes(directory.resolve(EmbeddedDatabase.FILE));
        assertThatThrownBy(() -> EmbeddedDatabase.open(directory, SETTINGS)).hasMessageContaining("a newer Millrace");
        assertThat(directory.resolve(EmbeddedDatabase.FILE)).hasBinaryContent(before);
    }

    @Test
    void pausesBeforeItFillsTheDisk() {
        try (EmbeddedDatabase database =
                EmbeddedDatabase.open(directory, new EmbeddedSettings(128 << 20, 1, Long.MAX_VALUE))) {
            assertThatThrownBy(() -> store(database, 1)).isInstanceOf(PausedException.class);
        }
    }

    @Test
    void backsUpRowsAndCursorsAsOfTheChosenMoment(@TempDir Path restored) {
        try (EmbeddedDatabase database = EmbeddedDatabase.open(directory, SETTINGS)) {
            database.backupTo(restored.resolve(EmbeddedDatabase.FILE), fix -> {
                store(database, 5);
                fix.run();
                store(database, 9);
            });
        }
        try (EmbeddedDatabase database = EmbeddedDatabase.open(restored, SETTINGS)) {
            assertThat(Results.single(database, "SELECT count(*) FROM messages"))
                    .isEqualTo(5L);
            assertThat(Results.single(database, "SELECT source_position FROM millrace_cursors"))
                    .isEqualTo("4");
        }
    }

    @Test
    void keepsIntegrationsFromItsOwnTablesAndFile() {
        assertThatThrownBy(() -> TemplateRows.parse(
                        EMBEDDED, "INSERT INTO messages (id) VALUES (${id})", null, TestDestination.PLACEHOLDERS))
                .hasMessageContaining("built in");
        try (EmbeddedDatabase database = EmbeddedDatabase.open(directory, SETTINGS)) {
            SqlSettings own = SqlSettings.of("duckdb:///" + directory.resolve(EmbeddedDatabase.FILE));
            assertThatThrownBy(() -> SqlWriter.open("test", own, () -> database))
                    .hasMessageContaining("belongs to Millrace");
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void leavesNoNativeLibraryForACrashToStrand() throws IOException {
        EmbeddedDatabase.open(directory, SETTINGS).close();
        assertThat(Files.readAllLines(Path.of("/proc/self/maps")))
                .filteredOn(line -> line.contains("libduckdb_java"))
                .isNotEmpty()
                .allMatch(line -> line.endsWith("(deleted)"));
    }
}
