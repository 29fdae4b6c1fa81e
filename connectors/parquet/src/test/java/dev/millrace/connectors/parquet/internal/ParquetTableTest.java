package dev.millrace.connectors.parquet.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.testkit.Scratch;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The steps of a commit, with a crash or another writer between any two of them. */
class ParquetTableTest {
    @AutoClose
    private final Scratch scratch = Scratch.create("table");

    /** Runs the hook after each call. */
    private static TableStore watched(Path root, Consumer<String> hook) {
        TableStore store = new DirectoryStore(root);
        return (TableStore) Proxy.newProxyInstance(
                TableStore.class.getClassLoader(), new Class<?>[] {TableStore.class}, (proxy, method, arguments) -> {
                    Object result = method.invoke(store, arguments);
                    hook.accept(method.getName());
                    return result;
                });
    }

    /** As a pipeline: two files, unless the cursor says that they are there. */
    private void write(TableStore store) {
        ParquetTable table = new ParquetTable(store);
        table.sweepIfDue();
        ManifestCursors cursors = new ManifestCursors(table, "live");
        if (cursors.claim("log") == null) {
            Map<Path, TableManifest.Naming> files = new HashMap<>();
            for (String day : List.of("1", "2")) {
                String name = UUID.randomUUID().toString();
                files.put(
                        scratch.write(name, day),
                        new TableManifest.Naming(
                                "_millrace/" + name + ".staged", "date=" + day + "/" + name + ".parquet"));
            }
            table.commit(files, manifest -> cursors.advance(manifest, Map.of("log", "done")));
        }
    }

    /** As a user who archives them elsewhere. */
    private static List<String> takeAway(Path root) throws IOException {
        List<String> contents = new ArrayList<>();
        for (Path file : ParquetReader.files(root)) {
            contents.add(Files.readString(file));
            Files.delete(file);
        }
        return contents;
    }

    @Test
    void afterACrashAtAnyStepEachFileShowsOnceThoughFilesAreMovedAway() throws IOException {
        AtomicInteger steps = new AtomicInteger();
        write(watched(scratch.path().resolve("whole"), call -> steps.incrementAndGet()));
        assertThat(steps).hasValueGreaterThan(8);

        for (int crash = 1; crash <= steps.get(); crash++) {
            Path root = scratch.path().resolve("crash" + crash);
            AtomicInteger left = new AtomicInteger(crash);
            assertThatThrownBy(() -> write(watched(root, call -> {
                        if (left.decrementAndGet() <= 0) {
                            throw new MillraceException("crashed");
                        }
                    })))
                    .hasMessage("crashed");
            List<String> seen = takeAway(root);
            for (int restart = 0; restart < 2; restart++) {
                write(new DirectoryStore(root));
                seen.addAll(takeAway(root));
            }

            assertThat(seen).containsExactlyInAnyOrder("1", "2");
            assertThat(new DirectoryStore(root).list(TableStore.OURS)).noneMatch(name -> name.endsWith(".staged"));
        }
    }

    @Test
    void aWriterWhoseUploadWasSweptAwayDoesNotCommitIt() throws IOException {
        Path root = scratch.path().resolve("shared");

        assertThatThrownBy(() -> write(watched(root, call -> {
                    if (call.equals("upload")) {
                        new ParquetTable(new DirectoryStore(root)).sweepIfDue();
                    }
                })))
                .hasMessageContaining("cleared away");
        write(new DirectoryStore(root));

        assertThat(takeAway(root)).containsExactly("1", "2");
    }
}
