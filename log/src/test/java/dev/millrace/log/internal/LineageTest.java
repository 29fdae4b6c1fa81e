package dev.millrace.log.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.log.internal.simulation.Seeds;
import dev.millrace.log.internal.simulation.SimulatedDisk;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LineageTest {
    /** A cursor, and every record that its owner had read. */
    private record Consumer(String cursor, Map<Long, ByteBuffer> seen) {}

    private record Snapshot(SimulatedDisk disk, Map<Long, ByteBuffer> appended) {}

    @Test
    void afterWipesRestoresAndCrashesACursorResumesAtTheFirstRecordItHasNotSeen() {
        Seeds.check(200, seed -> {
            SimulatedLog rig = new SimulatedLog(seed);
            List<Consumer> consumers = new ArrayList<>();
            List<Snapshot> snapshots = new ArrayList<>(List.of(new Snapshot(new SimulatedDisk(seed), Map.of())));
            for (int step = 0; step < 50; step++) {
                switch (rig.random.nextInt(8)) {
                    case 0 -> rig.restart();
                    case 1 -> rig.cutPower();
                    case 2 -> {
                        rig.settle();
                        snapshots.add(new Snapshot(rig.disk.copy(), new TreeMap<>(rig.appended)));
                    }
                    case 3 -> restore(rig, snapshots.get(rig.random.nextInt(snapshots.size())));
                    case 4, 5 -> {
                        rig.append(16);
                        long offset = rig.random.nextBoolean()
                                ? rig.log.end()
                                : rig.appended.floorKey(rig.random.nextLong(rig.log.end()));
                        consumers.add(
                                new Consumer(rig.log.cursor(offset), new TreeMap<>(rig.appended.headMap(offset))));
                    }
                    default -> {
                        // Equal sizes make different histories reuse the same offsets.
                        rig.append(16);
                        rig.settle();
                    }
                }
                for (Consumer consumer : consumers) {
                    assertThat(rig.log.resolve(consumer.cursor()).offset()).isEqualTo(firstUnseen(rig, consumer));
                }
            }
        });
    }

    private static long firstUnseen(SimulatedLog rig, Consumer consumer) {
        return rig.appended.entrySet().stream()
                .filter(entry -> !entry.getValue().equals(consumer.seen().get(entry.getKey())))
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse(rig.log.end());
    }

    private static void restore(SimulatedLog rig, Snapshot snapshot) {
        rig.disk = snapshot.disk().copy();
        rig.appended.clear();
        rig.appended.putAll(snapshot.appended());
        rig.open();
    }

    @Test
    void recordsKeepTheEpochTheyWereAppendedIn() {
        SimulatedLog rig = new SimulatedLog(1);
        Map<Long, Long> epochs = new TreeMap<>();
        for (int run = 0; run < 100; run++) {
            epochs.put(rig.append(1), rig.log.epoch());
            rig.restart();
        }

        assertThat(epochs.values()).doesNotHaveDuplicates();
        try (LogReader reader = rig.log.reader()) {
            epochs.forEach((offset, epoch) -> {
                assertThat(reader.next()).isTrue();
                assertThat(reader.epoch()).isEqualTo(epoch).isEqualTo(rig.log.epochAt(offset));
            });
        }
        assertThat(rig.log.cursor(rig.log.end()).length()).isLessThan(1500);
    }

    @Test
    void aCursorInAnEpochWhoseSegmentsAreGoneLearnsWhatItMissed() {
        SimulatedLog rig = new SimulatedLog(1);
        rig.write(100);
        long readUpTo = rig.log.end();
        String cursor = rig.log.cursor(readUpTo);
        rig.restart();
        rig.log.startRetention();
        rig.writeAndCheckpoint(2 * SimulatedLog.MAX_SIZE);
        rig.restart();

        long start = rig.log.start();
        assertThat(start).isGreaterThan(readUpTo);
        assertThat(rig.log.resolve(cursor)).isEqualTo(new Resume(start, start - readUpTo, true));
    }

    @Test
    void runsThatWriteNothingDoNotUseUpTheLineage() {
        SimulatedLog rig = new SimulatedLog(1);
        rig.write(100);
        SimulatedDisk backup = rig.disk.copy();
        long shared = rig.log.end();
        for (int run = 0; run < 2 * Lineage.DEPTH; run++) {
            rig.restart();
        }
        rig.write(100);
        String cursor = rig.log.cursor(rig.log.end());

        rig.disk = backup;
        rig.open();

        assertThat(rig.log.resolve(cursor)).isEqualTo(new Resume(shared, 0, true));
    }

    @Test
    void aCursorFromAnotherLogIsUnrelated() {
        SimulatedLog one = new SimulatedLog(1);
        SimulatedLog other = new SimulatedLog(2);
        one.write(100);
        other.write(1000);

        assertThat(other.log.resolve(one.log.cursor(one.log.end()))).isEqualTo(new Resume(0, 0, false));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "1", "2.0", "1.5.abc", "1.-5", "1.5.!.0", "1.zzzzzzzzzzzzzzzzzz"})
    void aCursorThatIsDamagedOrNewerIsRefused(String cursor) {
        assertThatThrownBy(() -> new SimulatedLog(1).log.resolve(cursor))
                .isInstanceOf(LogException.class)
                .hasMessageContaining("stored position");
    }
}
