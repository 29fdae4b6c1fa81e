package dev.millrace.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testkit.Database;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.Postgres;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A restored node and its original, both running, with one table that has no key. */
class BranchesIT {
    private final Database database = Postgres.shared().createDatabase();
    private final MillraceProcess original = MillraceProcess.create().setting("history.enabled", "false");
    private final MillraceProcess restored = MillraceProcess.create().setting("history.enabled", "false");
    private final List<String> sent = new ArrayList<>();

    @AfterEach
    void stop() {
        original.close();
        restored.close();
        database.close();
    }

    @Test
    void eachMessageLandsOnceAndBothNodesSayThatThereAreTwo() {
        IntegrationApi first = IntegrationApi.withTable(original.start(), database, "t", "text");
        IntegrationApi second = new IntegrationApi(restored, "t");
        publish(first, "landed", 5);
        first.awaitCaughtUp();
        // So that the backup holds messages that have no row yet.
        database.execute("ALTER TABLE t RENAME TO away");
        publish(first, "waiting", 5);
        Path archive = original.directory().resolve("backup.zip");
        original.cli("backup", archive.toString()).run().orFail();
        database.execute("ALTER TABLE away RENAME TO t");
        publish(first, "after the backup", 5);
        first.awaitCaughtUp();
        original.kill();

        restored.cli("restore", archive.toString()).run().orFail();
        restored.start();
        publish(second, "restored alone", 5);
        assertThat(second.awaitValues(database)).containsExactlyElementsOf(sent);
        assertThat(second.eventTypes()).doesNotContain("second_node");

        original.start();
        for (int round = 0; round < 3; round++) {
            publish(first, "original " + round, 3);
            first.awaitCaughtUp();
            publish(second, "restored " + round, 3);
            second.awaitCaughtUp();
        }
        assertThat(database.column("TABLE t")).containsExactlyElementsOf(sent);

        for (IntegrationApi each : List.of(first, second)) {
            each.await("warned", status -> status.get("reason").asString("").contains("another node"));
            assertThat(each.status().get("state").asString()).isEqualTo("running");
            assertThat(each.eventTypes()).containsOnlyOnce("second_node");
            assertThat(each.node().process().awaitLine("another node runs")).contains("WARN");
        }
        assertThat(database.number("SELECT count(*) FROM millrace_cursors WHERE source_partition LIKE 'log%'"))
                .isEqualTo(2);
    }

    private void publish(IntegrationApi integration, String label, int count) {
        List<String> payloads =
                IntStream.range(0, count).mapToObj(n -> label + " " + n).toList();
        integration.publish(payloads.toArray(String[]::new));
        sent.addAll(payloads);
    }
}
