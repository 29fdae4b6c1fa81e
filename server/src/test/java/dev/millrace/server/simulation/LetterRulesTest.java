package dev.millrace.server.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.simulation.SimulatedBroker;
import dev.millrace.core.internal.connector.SourcePlan;
import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.log.internal.LogSettings;
import dev.millrace.log.internal.LogSettings.WhenFull;
import dev.millrace.server.internal.integrations.LetterTables;
import dev.millrace.server.simulation.UnreliableDatabase.Row;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.SqlWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Histories of dead letters and replays that the simulation does not draw: other sources, weeks, and weaker delivery. */
class LetterRulesTest {
    private final SimulatedBroker broker = new SimulatedBroker(1);
    private final SharedPartition partition = new SharedPartition();
    private final List<SimulatedIntegration> nodes = new ArrayList<>();
    private SqlSettings file;

    @AutoClose
    private SqlWriter sqlite;

    private UnreliableDatabase database;

    @BeforeEach
    void start(@TempDir Path directory) {
        file = SqlSettings.of("sqlite:///" + directory.resolve("t.db"));
        sqlite = SqlWriter.open("test", file, () -> null);
        database = new UnreliableDatabase(sqlite, broker.random);
        broker.logSettings = new LogSettings(256 << 10, Duration.ofDays(30), WhenFull.REFUSE);
        broker.start().settle();
    }

    @AfterEach
    void close() {
        nodes.forEach(SimulatedIntegration::close);
    }

    private SimulatedIntegration node(SourcePlan outside) {
        SimulatedIntegration node = new SimulatedIntegration(broker, database, gap -> {});
        nodes.add(node);
        node.outside = outside;
        node.start();
        node.catchUp();
        return node;
    }

    private void publish(SimulatedIntegration node, String... payloads) {
        for (String payload : payloads) {
            assertThat(broker.connect("publisher").publish("t", payload, 1)).isZero();
        }
        node.catchUp();
    }

    private void retry(SimulatedIntegration node) {
        node.retry();
        node.catchUp();
    }

    private void pass(Duration time) {
        broker.clock.advance(time);
        for (int round = 0; round < 2; round++) {
            nodes.forEach(SimulatedIntegration::catchUp);
        }
    }

    private List<String> rows() {
        return database.rows().stream()
                .map(Row::payload)
                .filter(payload -> payload.length() < 100)
                .toList();
    }

    @Test
    void aRetriedLetterThatAFailoverHandsToAnotherReaderLandsOnce() {
        SimulatedIntegration first = node(partition.readBy("first"));
        SimulatedIntegration second = node(partition.readBy("second"));
        database.replicate();
        partition.owner = "first";
        partition.send("a", "bad!0");
        first.catchUp();
        database.fixes++;
        retry(first);
        assertThat(rows()).containsExactly("bad!0");

        database.failOver();
        partition.owner = "second";
        second.catchUp();
        pass(Duration.ofMinutes(1));
        retry(first);

        assertThat(rows()).containsExactly("bad!0");
        assertThat(first.letters())
                .singleElement()
                .extracting(LetterTables.Letter::reason)
                .asString()
                .contains("no receipt");
    }

    @Test
    void aMessageThatTwoReadersHaveAsALetterLandsOnce() {
        SimulatedIntegration first = node(partition.readBy("first"));
        SimulatedIntegration second = node(partition.readBy("second"));
        database.replicate();
        partition.owner = "first";
        partition.send("a", "bad!0");
        first.catchUp();
        database.failOver();
        partition.owner = "second";
        second.catchUp();

        database.fixes++;
        retry(first);
        retry(second);

        assertThat(rows()).containsExactly("bad!0");
        assertThat(second.letters()).isEmpty();
    }

    @Test
    void messagesThatShareAnIdEachLandOnce() {
        partition.owner = "only";
        SimulatedIntegration node = node(partition.readBy("only"));
        partition.send("same", "one!0");
        partition.send("same", "two!0");
        node.catchUp();
        // In a new database the letters need no receipt, so the live flow passes over what has one.
        node.redirect("second");
        partition.send("same", "corrected");
        node.catchUp();
        assertThat(rows()).containsExactly("corrected");

        database.fixes++;
        retry(node);

        assertThat(rows()).containsExactly("corrected", "one!0", "two!0");
        assertThat(node.letters()).isEmpty();
    }

    @Test
    void receiptsGoAWeekAfterTheirLettersAndAnOlderBackupStillDoublesNothing() {
        SimulatedIntegration node = node(null);
        publish(node, "retried!0", "deleted!1");
        List<RecordedStore.Recorded> backup = node.stored();
        database.fixes++;
        retry(node);
        node.replay();
        node.catchUp();
        node.deleteLetters();
        pass(Duration.ofDays(6));
        assertThat(database.cursorRows())
                .as("with two receipts, and a replay's cursor and tally")
                .isEqualTo(6);

        pass(Duration.ofDays(2));
        assertThat(database.cursorRows())
                .as("the live flow's cursor, the revision, and the time of the forgotten replay")
                .isEqualTo(3);

        node.restore(backup);
        node.start();
        retry(node);
        assertThat(rows()).as("by the retry and by the replay").containsExactly("retried!0", "retried!0");
    }

    @Test
    void aReplayInABackupIsNotRunAgainOnceItsCursorHasGone() {
        SimulatedIntegration node = node(null);
        publish(node, "good");
        node.replay();
        List<RecordedStore.Recorded> backup = node.stored();
        node.catchUp();
        pass(Duration.ofDays(8));

        node.restore(backup);
        node.start();
        node.catchUp();
        assertThat(rows()).as("by the live flow and by the replay").containsExactly("good", "good");
        assertThat(node.stored().toString()).contains("replay_failed");

        publish(node, "later");
        node.replay();
        node.catchUp();
        assertThat(rows()).as("after a new replay").filteredOn("later"::equals).hasSize(2);
    }

    @Test
    void aBackupFromJustAfterAMoveKnowsThatTheDestinationWasNew() {
        SimulatedIntegration node = node(null);
        publish(node, "bad!0");
        node.redirect("second");
        List<RecordedStore.Recorded> backup = node.stored();
        publish(node, "good");

        node.restore(backup);
        node.start();
        database.fixes++;
        retry(node);

        assertThat(rows()).containsExactly("good", "bad!0");
    }

    private SimulatedIntegration withALetterThatTheLogHasLost(Runnable beforeTheLetter) {
        SimulatedIntegration node = node(null);
        beforeTheLetter.run();
        publish(node, "bad!0");
        for (int i = 0; i < 40; i++) {
            publish(node, "x".repeat(10_000));
        }
        broker.pass(Duration.ofSeconds(2));
        assertThat(broker.log().start()).isPositive();
        return node;
    }

    @Test
    void lettersOutliveADestinationThatLosesEverything() {
        database.replicate();
        SimulatedIntegration node = withALetterThatTheLogHasLost(() -> {});
        database.failOver();
        pass(Duration.ofMinutes(1));

        database.fixes++;
        retry(node);

        assertThat(rows()).containsExactly("bad!0");
    }

    @Test
    void aLetterAmongRowsThatWereGivenUpSaysHowToLandIt() {
        SimulatedIntegration node = withALetterThatTheLogHasLost(database::replicate);
        database.failOver();
        pass(Duration.ofMinutes(1));
        database.fixes++;
        retry(node);
        assertThat(rows()).isEmpty();

        String reason = node.letters().get(0).reason();
        database.run(reason.substring(reason.indexOf("INSERT")));
        retry(node);

        assertThat(rows()).containsExactly("bad!0");
    }

    @Test
    void aReplayRepeatsNothingOfASpellOfAtLeastOnce() {
        SimulatedIntegration node = node(null);
        publish(node, IntStream.range(0, 70).mapToObj(Integer::toString).toArray(String[]::new));
        String replay = node.replay().orElseThrow();
        node.step();

        try (SqlWriter weaker = SqlWriter.open("test", file.with(Delivery.AT_LEAST_ONCE), () -> null)) {
            database.atLeastOnce = weaker;
            node.edit(true);
            node.step();
            database.atLeastOnce = null;
            node.edit(true);
        }
        assertThat(node.status().replays()).isOne();
        node.catchUp();
        pass(Duration.ofMinutes(1));

        assertThat(database.rows().stream().filter(row -> row.writer().equals(replay)))
                .hasSize(70)
                .doesNotHaveDuplicates();
    }
}
