package dev.millrace.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testkit.Finished;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.load.Load;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/**
 * More images than the embedded database has memory. {@code -Dimages=5120} sends that many of 1 MiB to a node with the
 * default settings. Without it, both the images and the memory limit are smaller.
 */
class CameraImagesIT {
    private static final boolean FULL_SIZE = Integer.getInteger("images") != null;
    private static final int IMAGES = Integer.getInteger("images", 400);
    private static final int BYTES = FULL_SIZE ? 1 << 20 : 256 << 10;
    private static final int AT_A_TIME = 20;

    private static byte[] image(long number) {
        byte[] bytes = new byte[BYTES];
        new SplittableRandom(number).nextBytes(bytes);
        return bytes;
    }

    private static MillraceProcess node() {
        MillraceProcess node = MillraceProcess.create();
        return FULL_SIZE ? node : node.setting("embedded.memory_limit", "96MiB");
    }

    @Test
    void historyTakesThemWholeAndIsQueriedAndBackedUp() throws NoSuchAlgorithmException {
        List<String> sent = new ArrayList<>();
        try (MillraceProcess node = node().start();
                MillraceProcess restored = node()) {
            for (int from = 0; from < IMAGES; from += AT_A_TIME) {
                int first = from;
                int count = Math.min(AT_A_TIME, IMAGES - from);
                Load.to(node.mqttPort())
                        .topics(publisher -> "camera")
                        .messagesEach(count)
                        .payloads((publisher, sequence) -> image(first + sequence))
                        .run()
                        .orFail();
                for (int i = 0; i < count; i++) {
                    sent.add(HexFormat.of()
                            .formatHex(MessageDigest.getInstance("MD5").digest(image(first + i))));
                }
                node.awaitNumber("SELECT count(*) FROM messages", sent.size());
            }
            assertHolds(node, sent);
            assertThat(node.process().stderr()).doesNotContain("WARN", "ERROR");

            Path archive = node.directory().resolve("backup.zip");
            patiently(node, "backup", archive.toString());
            node.kill();
            assertThat(patiently(restored, "restore", archive.toString()).stderr())
                    .doesNotContain("Warning");
            assertHolds(restored.start(), sent);
        }
    }

    private static Finished patiently(MillraceProcess node, String... command) {
        Finished finished = node.cli(command).start().awaitExit(Duration.ofHours(1));
        finished.orFail();
        return finished;
    }

    private static void assertHolds(MillraceProcess node, List<String> sent) {
        String all = "SELECT md5(from_base64(payload)) FROM messages";
        assertThat(patiently(node, "sql", "--format", "csv", all)
                        .stdout()
                        .lines()
                        .skip(1))
                .containsExactlyElementsOf(sent);
        assertThat(node.api().column("SELECT payload FROM messages ORDER BY time DESC LIMIT 3"))
                .hasSize(3)
                .allMatch(payload -> payload.length() > BYTES);
    }
}
