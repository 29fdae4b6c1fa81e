package dev.millrace.log.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.log.internal.LogSettings.WhenFull;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The log with its writer's thread, on real files. */
class FileDiskTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    @TempDir
    Path directory;

    private Log open() {
        Log log = Log.open(
                FileDisk.open(directory.resolve("data dir/log")),
                InstantSource.system(),
                new Random(),
                new LogSettings(64 << 20, SimulatedLog.KEEP, WhenFull.REFUSE));
        log.startWriter();
        return log;
    }

    @Test
    void aReaderFollowsAnAppenderAcrossSegmentsAndTheRecordsSurviveARestart() throws Exception {
        int count = 200_000;
        ExecutorService readers = Executors.newSingleThreadExecutor();
        try (Log log = open()) {
            Future<Integer> follower = readers.submit(() -> follow(log, count));
            ByteBuffer body = ByteBuffer.allocate(200);
            for (int i = 0; i < count; i++) {
                log.append(body.clear().putInt(0, i).limit(4 + i % 196));
                if (i % 500 == 0) {
                    log.requestSync();
                }
            }
            assertThat(follower.get()).isEqualTo(count);
            assertThat(log.stats().segments()).isGreaterThan(3);
        } finally {
            readers.shutdownNow();
        }
        try (Log log = open()) {
            assertThat(follow(log, count)).isEqualTo(count);
        }
    }

    /** Returns how many records came in order. */
    private static int follow(Log log, int count) throws InterruptedException {
        try (LogReader reader = log.reader()) {
            int seen = 0;
            while (seen < count
                    && log.awaitSynced(reader.nextOffset() + 1, PATIENCE)
                    && reader.next()
                    && reader.body().getInt() == seen) {
                seen++;
            }
            return seen;
        }
    }

    @Test
    void aRecordIsSyncedWithoutARequest() throws InterruptedException {
        try (Log log = open()) {
            for (int i = 0; i < 3; i++) {
                log.append(ByteBuffer.allocate(1));
                assertThat(log.awaitSynced(log.end(), PATIENCE)).isTrue();
            }
            assertThat(log.awaitSynced(log.end() + 1, Duration.ofMillis(1))).isFalse();
        }
    }

    @Test
    void anInterruptHarmsNeitherAReaderNorClosing() throws InterruptedException {
        Log log = open();
        log.append(ByteBuffer.allocate(1));
        assertThat(log.awaitSynced(log.end(), PATIENCE)).isTrue();
        try (LogReader reader = log.reader()) {
            Thread.currentThread().interrupt();
            assertThatThrownBy(reader::next).isInstanceOf(LogException.class);
            assertThat(Thread.interrupted()).isTrue();
            assertThat(reader.next()).isTrue();
        }

        log.append(ByteBuffer.allocate(1));
        Thread.currentThread().interrupt();
        log.close();

        assertThat(Thread.interrupted()).isTrue();
        assertThat(log.synced()).isEqualTo(log.end());
    }

    @Test
    void aSecondProcessIsRefusedWithTheDirectoryAndTheHoldersPid() throws Exception {
        String expected = directory.toRealPath() + " is in use by another Millrace (pid "
                + ProcessHandle.current().pid() + ")";
        try (FileDisk unused = FileDisk.open(directory)) {
            // This attempt must not cost the process its lock.
            assertThatThrownBy(() -> FileDisk.open(directory)).hasMessageContaining(expected);
            assertThat(openInAnotherProcess()).contains(expected);
        }
        assertThat(openInAnotherProcess()).doesNotContain("Exception");
    }

    private String openInAnotherProcess() throws IOException, InterruptedException {
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-cp",
                        System.getProperty("java.class.path"),
                        Opener.class.getName(),
                        directory.toString())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        process.waitFor();
        return output;
    }

    static final class Opener {
        public static void main(String[] arguments) {
            FileDisk.open(Path.of(arguments[0])).close();
        }
    }

    @Test
    void aDirectoryThatCannotBeMadeIsNamed() throws IOException {
        Path blocked = Files.createFile(directory.resolve("file")).resolve("log");

        assertThatThrownBy(() -> FileDisk.open(blocked))
                .isInstanceOf(LogException.class)
                .hasMessageContaining("Cannot write to " + blocked);
    }
}
