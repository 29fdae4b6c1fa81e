package dev.millrace.log.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.log.internal.simulation.Seeds;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DamageTest {
    @Test
    void aFlippedByteAnywhereCostsAtMostItsRecordAndIsReported() {
        Seeds.check(400, seed -> {
            SimulatedLog rig = new SimulatedLog(seed);
            rig.writeAndCheckpoint(10_000);
            rig.log.close();
            List<String> names = new ArrayList<>(rig.files(".segment"));
            names.add(rig.files(".checkpoint").get(1));
            String name = names.get(rig.random.nextInt(names.size()));
            int position = rig.random.nextInt(rig.disk.contents(name).length);
            rig.disk.flipByte(name, position);
            if (name.endsWith(".segment") && position >= Segment.HEADER_SIZE) {
                rig.appended.remove(rig.appended.floorKey(SimulatedLog.baseOf(name) + position - Segment.HEADER_SIZE));
            }

            rig.open();
            rig.write(500);

            assertThat(rig.read(0).records()).isEqualTo(rig.appended);
            assertThat(rig.log.stats().damagedBytes()).isPositive();
        });
    }

    @Test
    void anyMutilationLeavesALogThatOpensAndAccountsForEveryByte() {
        Seeds.check(400, seed -> {
            SimulatedLog rig = new SimulatedLog(seed);
            rig.writeAndCheckpoint(6_000);
            rig.restart();
            rig.write(6_000);
            String cursor = rig.log.cursor(rig.log.end());
            rig.disk.powerCut();
            for (int i = rig.random.nextInt(4); i >= 0; i--) {
                mutilate(rig);
            }

            rig.open();
            long firstNew = rig.append(10);
            rig.restart();

            SimulatedLog.Reading reading = rig.read(0);
            assertThat(rig.appended).containsAllEntriesOf(reading.records());
            long readBytes = reading.records().values().stream()
                    .mapToLong(body -> RecordHeader.SIZE + body.remaining())
                    .sum();
            assertThat(readBytes + reading.skippedBytes()).isEqualTo(rig.log.end());
            assertThat(rig.read(rig.log.resolve(cursor).offset()).records()).containsKey(firstNew);
        });
    }

    private static void mutilate(SimulatedLog rig) {
        List<String> names = rig.disk.names();
        String name = names.get(rig.random.nextInt(names.size()));
        byte[] bytes = rig.disk.contents(name);
        int from = rig.random.nextInt(bytes.length + 1);
        switch (rig.random.nextInt(5)) {
            case 0 -> {
                rig.disk.remove(name);
                return;
            }
            case 1 -> bytes = Arrays.copyOf(bytes, from);
            case 2 -> Arrays.fill(bytes, from, bytes.length, (byte) 0);
            case 3 -> System.arraycopy(bytes, 0, bytes, from, bytes.length - from);
            default -> rig.random.nextBytes(bytes);
        }
        rig.disk.put(name, bytes);
    }

    @Test
    void damageBeforeALaterWriteIsSetAsideAndNotCutLikeATornTail() {
        SimulatedLog rig = new SimulatedLog(1);
        rig.append(100);
        long damaged = rig.append(50);
        rig.log.turn();
        rig.append(100);
        rig.log.turn();
        long end = rig.log.end();
        rig.disk.flipByte(rig.files(".segment").get(0), Segment.HEADER_SIZE + damaged + 1);
        rig.appended.remove(damaged);

        rig.cutPower();

        assertThat(rig.log.end()).isEqualTo(end);
        assertThat(rig.read(0)).isEqualTo(new SimulatedLog.Reading(rig.appended, 62));
        assertThat(rig.read(damaged).skippedBytes()).isEqualTo(62);
        assertThat(rig.log.stats().damagedBytes()).as("counted once").isEqualTo(62);
        assertThat(rig.disk.contents(rig.files(".damaged").get(0))).hasSize(62);
    }

    @Test
    void aHoleInTheLastWriteCutsWhatFollowsItAndKeepsACopy() {
        SimulatedLog rig = new SimulatedLog(1);
        rig.append(100);
        long hole = rig.append(50);
        rig.append(100);
        rig.log.turn();
        rig.disk.flipByte(rig.files(".segment").get(0), Segment.HEADER_SIZE + hole + 20);

        rig.cutPower();

        assertThat(rig.log.end()).isEqualTo(hole);
        assertThat(rig.files(".torn")).hasSize(1);
        rig.assertWhole();
    }

    @Test
    void aZeroFilledTailAfterACleanStopIsReported() {
        SimulatedLog rig = new SimulatedLog(1);
        rig.append(100);
        long lost = rig.append(50);
        rig.log.close();
        String name = rig.files(".segment").get(0);
        byte[] bytes = rig.disk.contents(name);
        Arrays.fill(bytes, Segment.HEADER_SIZE + (int) lost, bytes.length, (byte) 0);
        rig.disk.put(name, bytes);

        rig.open();

        assertThat(rig.read(0)).isEqualTo(new SimulatedLog.Reading(rig.appended.headMap(lost, false), 62));
        assertThat(rig.log.stats().damagedBytes()).isEqualTo(62);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void aMissingSegmentIsReportedAtTheStartWhereverItWas(int index) {
        SimulatedLog rig = new SimulatedLog(1);
        rig.write(10_000);
        rig.disk.powerCut();
        List<String> segments = rig.files(".segment");
        assertThat(segments).hasSize(3);
        rig.disk.remove(segments.get(index));
        long end = index == 2 ? Long.MAX_VALUE : SimulatedLog.baseOf(segments.get(index + 1));
        rig.appended.subMap(SimulatedLog.baseOf(segments.get(index)), end).clear();

        rig.open();

        assertThat(rig.log.stats().damagedBytes()).isPositive();
        assertThat(rig.read(0).records()).isEqualTo(rig.appended);
    }

    @Test
    void offsetsThatACheckpointCoversAreNotUsedAgainWhenTheirSegmentsAreLost() {
        SimulatedLog rig = new SimulatedLog(1);
        rig.writeAndCheckpoint(10_000);
        long end = rig.log.end();
        rig.log.close();
        rig.files(".segment").forEach(rig.disk::remove);

        rig.open();

        assertThat(rig.append(1)).isEqualTo(end);
        assertThat(rig.log.resolve(rig.log.cursor(end))).isEqualTo(new Resume(end, 0, true));
    }

    @Test
    void aBrokenCheckpointIsSetAsideAndThePreviousOneUsed() {
        SimulatedLog rig = new SimulatedLog(1);
        for (byte state = 1; state <= 3; state++) {
            rig.log.checkpoint(0, 0, new byte[] {state});
            rig.settle();
        }
        String newest = rig.files(".checkpoint").get(1);
        rig.disk.flipByte(newest, rig.disk.contents(newest).length - 1);

        rig.restart();

        assertThat(SimulatedLog.stateOf(rig.log.checkpoint())).containsExactly(2);
        assertThat(rig.files(".damaged")).containsExactly(newest + ".damaged");
    }

    @ParameterizedTest
    @ValueSource(strings = {".segment", ".checkpoint"})
    void aNewerFormatIsRefusedUntouched(String kind) {
        SimulatedLog rig = new SimulatedLog(1);
        rig.writeAndCheckpoint(100);
        rig.disk.kill();
        List<String> names = rig.files(kind);
        String name = names.get(names.size() - 1);
        ByteBuffer bytes = ByteBuffer.wrap(rig.disk.contents(name)).putInt(4, 2);
        CRC32C checksum = new CRC32C();
        checksum.update(bytes.slice(0, 8));
        rig.disk.put(name, bytes.putInt(8, (int) checksum.getValue()).array());
        rig.disk.put("leftover.unfinished", new byte[1]);
        // The first change to the disk would fail the start with another message.
        rig.disk.killAfter(0);

        assertThatThrownBy(rig::open)
                .isInstanceOf(LogException.class)
                .hasMessageContaining(name + " has format 2")
                .hasMessageContaining("newer Millrace");
    }
}
