package dev.millrace.log.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.log.internal.LogSettings.WhenFull;
import dev.millrace.log.internal.simulation.SimulatedDisk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class LogTest {
    private final SimulatedLog rig = new SimulatedLog(1, 1 << 30, WhenFull.REFUSE);

    @Test
    void recordsOfAnySizeComeBackByteForByte() {
        // These end a record at every distance from a chunk's end at which a header would not fit.
        for (int slack = 0; slack <= 2 * RecordHeader.SIZE; slack++) {
            SimulatedLog fresh = new SimulatedLog(slack, 1 << 30, WhenFull.REFUSE);
            fresh.append((64 << 10) - slack);
            fresh.log.turn();
            fresh.append(0);
            fresh.append(1);
            fresh.log.turn();
            assertThat(fresh.read(0).records()).isEqualTo(fresh.appended);
        }
        rig.append(5 << 20);
        rig.write(1000);
        rig.cutPower();
        assertThat(rig.read(0).records()).isEqualTo(rig.appended);
    }

    @Test
    void appendCopiesTheRemainingBytesAndLeavesTheBufferAsItWas() {
        ByteBuffer body = ByteBuffer.allocateDirect(4)
                .put(new byte[] {1, 2, 3, 4})
                .position(1)
                .limit(3);
        rig.log.append(body);
        assertThat(body.position()).isEqualTo(1);
        body.put((byte) 9);
        rig.log.turn();

        assertThat(rig.read(0).records()).containsExactly(Map.entry(0L, ByteBuffer.wrap(new byte[] {2, 3})));
    }

    @Test
    void oneSyncCoversEverythingAppendedAndReadersSeeNothingBeforeIt() {
        try (LogReader reader = rig.log.reader()) {
            for (int round = 1; round <= 3; round++) {
                for (int i = 0; i < 1000; i++) {
                    rig.append(150);
                }
                assertThat(reader.next()).isFalse();
                rig.log.turn();
                for (int i = 0; i < 1000; i++) {
                    assertThat(reader.next()).isTrue();
                }
                assertThat(reader.nextOffset()).isEqualTo(rig.log.synced());
                assertThat(rig.log.stats().syncs()).isEqualTo(round);
            }
        }
    }

    @Test
    void aRandomReadCostsAFewKilobytes() {
        rig.write(1 << 20);
        List<Long> offsets = new ArrayList<>(rig.appended.keySet());
        Collections.shuffle(offsets, rig.random);
        try (LogReader reader = rig.log.reader()) {
            for (long offset : offsets) {
                reader.seek(offset);
                assertThat(reader.next()).isTrue();
                assertThat(reader.body()).isEqualTo(rig.appended.get(offset));
            }
        }
        assertThat(rig.disk.bytesRead() / offsets.size()).isLessThan(4096);
    }

    @Test
    void lagsWhileTooMuchIsUnsynced() {
        rig.append(AppendBuffer.LAG_LIMIT / 2);
        assertThat(rig.log.lagging()).isFalse();
        rig.append(AppendBuffer.LAG_LIMIT / 2);
        assertThat(rig.log.lagging()).isTrue();
        rig.log.turn();
        assertThat(rig.log.lagging()).isFalse();
    }

    @Test
    void recordsAreSyncedBetweenTheSlicesOfALargeCheckpoint() {
        byte[] state = new byte[(3 << 20) + 1];
        rig.random.nextBytes(state);
        long offset = rig.append(10);
        rig.log.checkpoint(rig.log.end(), offset, state);
        for (int turn = 0; turn < 3; turn++) {
            rig.append(10);
            rig.log.turn();
            assertThat(rig.log.synced()).isEqualTo(rig.log.end());
            assertThat(rig.log.checkpoint()).isNull();
        }

        rig.restart();

        Checkpoint found = rig.log.checkpoint();
        assertThat(found.offset()).isEqualTo(22);
        assertThat(found.oldestNeeded()).isEqualTo(offset);
        assertThat(ByteBuffer.wrap(SimulatedLog.stateOf(found))).isEqualTo(ByteBuffer.wrap(state));
    }

    @Test
    void aBackupIsTheLogAsItWasEvenIfItsSegmentsAreDeletedMeanwhile() throws IOException {
        SimulatedLog busy = new SimulatedLog(2);
        busy.log.startRetention();
        busy.writeAndCheckpoint(SimulatedLog.MAX_SIZE);
        long start = busy.log.start();
        long end = busy.log.synced();
        SimulatedDisk restored = new SimulatedDisk(3);

        try (LogBackup backup = busy.log.backup()) {
            busy.writeAndCheckpoint(SimulatedLog.MAX_SIZE);
            assertThat(busy.log.start()).isGreaterThan(end);
            for (LogBackup.Part part : backup.files()) {
                byte[] contents = part.content().readAllBytes();
                assertThat(contents).hasSize((int) part.length());
                restored.put(part.name(), contents);
            }
        }
        busy.log.close();
        assertThat(busy.disk.openFiles()).isZero();

        busy.disk = restored;
        busy.open();
        assertThat(List.of(busy.log.start(), busy.log.end(), busy.log.pinned())).containsExactly(start, end, end);
        assertThat(busy.log.stats().damagedBytes()).isZero();
        busy.assertWhole();
    }
}
