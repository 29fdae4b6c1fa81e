package dev.millrace.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.millrace.testkit.Database;
import dev.millrace.testkit.Finished;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.MosquittoClients;
import dev.millrace.testkit.Postgres;
import dev.millrace.testkit.SmallVolume;
import dev.millrace.testkit.TcpProxy;
import dev.millrace.testkit.load.Audit;
import dev.millrace.testkit.load.Load;
import dev.millrace.testkit.load.LoadResult;
import dev.millrace.testkit.load.LoadRun;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A small tmpfs holds the data directory. */
class FullDiskIT {
    private final MillraceProcess node = MillraceProcess.create();
    private final List<LoadResult> runs = new ArrayList<>();
    private SmallVolume volume;

    @AfterEach
    void stop() {
        node.close();
        if (volume != null) {
            volume.close();
        }
    }

    private void mount(int mebibytes) {
        volume = SmallVolume.under(node, mebibytes).orElse(null);
        assumeTrue(volume != null, "This user cannot mount a file system");
    }

    private LoadResult publish(int each) {
        LoadResult result = Publishing.endless(node, runs)
                .mqtt5()
                .messagesEach(each)
                .window(10)
                .run();
        runs.add(result);
        return result;
    }

    @Test
    void itRefusesNewMessagesKeepsTheOldAndRecoversWhenSpaceReturns() throws IOException {
        mount(48);
        // With no reserve, the embedded database meets the full disk too.
        node.setting("embedded.min_free_disk", "0B").start();
        MosquittoClients.publish(node.mqttPort(), "-q", "1", "-r", "-t", "state", "-m", "on")
                .orFail();
        publish(100).orFail();
        node.awaitNumber("SELECT count(*) FROM messages", 801);

        fill();
        try (LoadRun load = Publishing.endless(node, runs).mqtt5().window(10).start()) {
            node.process().awaitUntil("a full log", this::isFull);
            assertThat(MosquittoClients.publish(node.mqttPort(), "-V", "5", "-q", "1", "-t", "no", "-m", "room")
                            .stderr())
                    .contains("Quota exceeded");
            try (MosquittoClients.Subscriber subscriber = MosquittoClients.subscribe(node.mqttPort(), "-t", "state")) {
                assertThat(subscriber.awaitMessages(1)).containsExactly("state on");
            }
            assertThat(node.api().number("SELECT count(*) FROM messages")).isGreaterThanOrEqualTo(801);

            Files.delete(filler());
            node.process().awaitUntil("room in the log", () -> !isFull());
            runs.add(load.stop());
        }
        publish(100).orFail();
        assertEachAcknowledgedMessageIsOneRow();

        node.kill();
        node.start();
        assertEachAcknowledgedMessageIsOneRow();
    }

    @Test
    void itStartsOnAFullDiskAfterAStopAndAfterAKill() throws IOException {
        mount(48);
        node.start();
        MosquittoClients.publish(node.mqttPort(), "-q", "1", "-r", "-t", "state", "-m", "on")
                .orFail();
        node.awaitNumber("SELECT count(*) FROM messages", 1);
        node.stop().orFail();

        for (int start = 0; start < 2; start++) {
            node.kill();
            fill();
            node.start();
            assertThat(publishOne().stderr()).contains("Quota exceeded");
            try (MosquittoClients.Subscriber subscriber = MosquittoClients.subscribe(node.mqttPort(), "-t", "state")) {
                assertThat(subscriber.awaitMessages(1)).containsExactly("state on");
            }
        }

        Files.delete(filler());
        node.process().awaitUntil("room in the log", () -> !isFull());
        assertThat(publishOne().stderr()).isEmpty();
        assertThat(node.awaitNumber("SELECT count(*) FROM messages", 2)).isEqualTo(2);
    }

    @Test
    void readRecordsGiveWayToNewOnesToHistoryAndToABackup() {
        mount(96);
        node.setting("history.exclude", "video").start();
        // It pins the log's first segment, until it is copied.
        MosquittoClients.publish(node.mqttPort(), "-q", "1", "-r", "-t", "state", "-m", "on")
                .orFail();
        IntegrationApi history = new IntegrationApi(node, "messages");

        // More than the volume holds, and then on until less is free than any backup needs.
        int rounds = 0;
        for (; rounds < 30 || volume.path().toFile().getUsableSpace() > 32 << 20; rounds++) {
            assertThat(rounds).isLessThan(200);
            Load.to(node.mqttPort())
                    .topics(publisher -> "video")
                    .messagesEach(4)
                    .payloadSize(1 << 20)
                    .run()
                    .orFail();
            history.awaitCaughtUp();
        }
        node.cli("backup", node.directory().resolve("backup.zip").toString())
                .run()
                .orFail();

        assertThat(publishOne().stderr()).isEmpty();
        assertThat(node.awaitNumber("SELECT count(*) FROM messages", 2)).isEqualTo(2);
    }

    @Test
    void aDestinationThatIsDownFillsTheVolumeAndPublishersAreRefusedUntilItReturns() throws IOException {
        mount(64);
        Path payload = Files.write(
                node.directory().resolve("payload"), "x".repeat(3 << 20).getBytes(UTF_8));
        try (Database database = Postgres.shared().createDatabase();
                TcpProxy proxy = TcpProxy.to(database.port())) {
            database.execute("CREATE TABLE t (id text)");
            proxy.refuse();
            node.setting("history.enabled", "false").start();
            IntegrationApi late = IntegrationApi.create(
                    node, "late", "to", database.through(proxy.port()).uri(), "sql", "INSERT INTO t VALUES (${id})");
            Supplier<String> publish = () -> MosquittoClients.publish(
                            node.mqttPort(), "-V", "5", "-q", "1", "-t", "late", "-f", payload.toString())
                    .stderr();
            int taken = 0;
            String refusal = publish.get();
            for (; refusal.isEmpty() && taken < 30; refusal = publish.get()) {
                taken++;
            }
            assertThat(refusal).contains("Quota exceeded");
            assertThat(taken).isGreaterThan(10);
            node.kill();
            node.start();

            proxy.admit();
            late.awaitCaughtUp();

            assertThat(database.number("SELECT count(*) FROM t")).isEqualTo(taken);
            node.process().awaitUntil("room in the log", () -> publish.get().isEmpty());
        }
    }

    private Finished publishOne() {
        return MosquittoClients.publish(node.mqttPort(), "-V", "5", "-q", "1", "-t", "one", "-m", "more");
    }

    private Path filler() {
        return volume.path().resolve("filler");
    }

    private void fill() {
        assertThatThrownBy(() -> Files.write(filler(), new byte[48 << 20], CREATE, APPEND))
                .isInstanceOf(IOException.class);
    }

    private boolean isFull() {
        return node.api().get("/metrics").body().contains("\nmillrace_log_full 1");
    }

    private void assertEachAcknowledgedMessageIsOneRow() {
        new IntegrationApi(node, "messages").awaitCaughtUp();
        assertThat(Audit.of(runs, node.api().column("SELECT payload FROM messages WHERE topic <> 'state'")))
                .isEqualTo(Audit.CLEAN);
    }
}
