package dev.millrace.server.internal.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ControlStoreTest {
    private static final String CREATE = "CREATE TABLE notes (text TEXT)";
    private static final String ALTER = "ALTER TABLE notes ADD stars INTEGER; UPDATE notes SET stars = 3";

    private static final ControlStore.Applier<String> RUN = (sql, writer) -> writer.update(sql);

    private HeldDirectory directory;

    @BeforeEach
    void hold(@TempDir Path parent) {
        directory = new DataDirectory(parent.resolve("odd name?#%")).create().hold();
    }

    @AfterEach
    void release() {
        directory.close();
    }

    @Test
    void onlyTheOwnerMayReadItsFiles() throws IOException {
        try (ControlStore store = ControlStore.open(directory)) {
            store.define("notes", String.class, RUN, CREATE);

            for (String file : List.of("control.db", "control.db-wal")) {
                assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(directory.resolve(file))))
                        .isEqualTo("rw-------");
            }
            assertThat(store.first("PRAGMA synchronous", row -> row.getInt(1))).contains(2);
        }
    }

    @Test
    void aLaterStepRunsOnceAndAnOlderReleaseThenRefuses() {
        try (ControlStore store = ControlStore.open(directory)) {
            store.define("notes", String.class, RUN, CREATE).apply(List.of("INSERT INTO notes VALUES ('kept')"));
        }
        try (ControlStore store = ControlStore.open(directory)) {
            store.define("notes", String.class, RUN, CREATE, ALTER);
            store.define("notes", String.class, RUN, CREATE, ALTER);

            assertThat(store.query("SELECT text || stars FROM notes", row -> row.getString(1)))
                    .containsExactly("kept3");
            assertThatThrownBy(() -> store.define("notes", String.class, RUN, CREATE))
                    .hasMessageContaining("newer Millrace");
        }
    }

    @Test
    void aDamagedFileIsNamedWithTheWayOut() throws IOException {
        Files.writeString(directory.resolve(ControlStore.FILE), "junk".repeat(2000));

        assertThatThrownBy(() -> ControlStore.open(directory))
                .hasMessageContainingAll("is damaged", "restore a backup");
    }

    @Test
    void aNewerFileIsRefusedUntouched() throws IOException {
        try (ControlStore store = ControlStore.open(directory)) {
            store.define("notes", String.class, RUN).apply(List.of("PRAGMA user_version = 99"));
        }
        byte[] before = Files.readAllBytes(directory.resolve(ControlStore.FILE));

        assertThatThrownBy(() -> ControlStore.open(directory)).hasMessageContaining("newer Millrace");
        assertThat(directory.resolve(ControlStore.FILE)).hasBinaryContent(before);
    }

    @Test
    void commandsAreKeptTogetherOrNotAtAll() {
        try (ControlStore store = ControlStore.open(directory)) {
            ControlStore.Commands<String> notes = store.define("notes", String.class, RUN, CREATE);

            assertThatThrownBy(() ->
                            notes.apply(List.of("INSERT INTO notes VALUES ('lost')", "INSERT INTO missing VALUES (1)")))
                    .hasMessageContaining("no such table");
            assertThat(store.query("SELECT text FROM notes", row -> row.getString(1)))
                    .isEmpty();
        }
    }
}
