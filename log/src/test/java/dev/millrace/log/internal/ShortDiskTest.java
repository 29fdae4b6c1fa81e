package dev.millrace.log.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.log.internal.LogSettings.WhenFull;
import org.junit.jupiter.api.Test;

/** A log on a volume that is far smaller than its maximum size. */
class ShortDiskTest {
    private static final int VOLUME = 1 << 20;

    private static SimulatedLog onSmallVolume(WhenFull whenFull) {
        SimulatedLog rig = new SimulatedLog(1, 1L << 30, whenFull);
        rig.disk.volumeSize(VOLUME);
        rig.restart();
        rig.log.startRetention();
        return rig;
    }

    private static long free(SimulatedLog rig) {
        return rig.disk.volume().free();
    }

    /** Returns whether all of it was taken. */
    private static boolean offer(SimulatedLog rig, int bytes) {
        for (int taken = 0; taken < bytes; taken += 4000) {
            if (!rig.log.hasRoomFor(4000)) {
                return false;
            }
            rig.append(4000);
            rig.checkpointAtEnd();
        }
        return true;
    }

    @Test
    void readRecordsGiveWayToNewOnesAndToOtherFilesButNoFurther() {
        SimulatedLog rig = onSmallVolume(WhenFull.REFUSE);
        assertThat(offer(rig, 3 * VOLUME)).isTrue();
        assertThat(rig.log.stats().size()).isGreaterThan(VOLUME / 2);

        rig.disk.put("history", new byte[VOLUME / 2]);
        rig.settle();

        assertThat(free(rig)).isBetween(VOLUME / 4L, VOLUME / 3L);
        assertThat(offer(rig, VOLUME)).isTrue();
        rig.assertWhole();
    }

    @Test
    void moreIsLeftFreeForWhoeverAsks() {
        SimulatedLog rig = onSmallVolume(WhenFull.REFUSE);
        rig.log.leaveFree(VOLUME / 4 * 3);

        assertThat(offer(rig, VOLUME)).isTrue();
        assertThat(free(rig)).isGreaterThanOrEqualTo(VOLUME / 4 * 3);
    }

    @Test
    void readRecordsMakeRoomForAFileUnlessItCannotFit() {
        SimulatedLog rig = onSmallVolume(WhenFull.REFUSE);
        offer(rig, VOLUME);
        long start = rig.log.start();
        rig.log.startWriter();
        try (Log log = rig.log) {
            log.makeRoom(2 * VOLUME);
            assertThat(log.start()).isEqualTo(start);

            log.makeRoom(VOLUME / 2);
            assertThat(free(rig)).isBetween(VOLUME / 2L, VOLUME / 4L * 3);
        }
    }

    @Test
    void heldRecordsStayAndNewOnesAreRefusedWhileThereIsRoomToRecover() {
        SimulatedLog rig = onSmallVolume(WhenFull.REFUSE);
        rig.disk.put("history", new byte[VOLUME / 2]);
        Hold stuck = rig.log.hold("telemetry", 0);

        assertThat(offer(rig, VOLUME)).isFalse();
        assertThat(rig.log.start()).isZero();
        assertThat(rig.log.synced()).isEqualTo(rig.log.end());
        assertThat(free(rig)).isBetween(VOLUME / 16L, VOLUME / 7L);

        stuck.advance(rig.log.end());
        rig.settle();

        assertThat(rig.log.full()).isFalse();
    }

    @Test
    void whatIsNotWrittenYetCountsAndAMessageThatWouldNotFitIsRefused() {
        SimulatedLog rig = onSmallVolume(WhenFull.REFUSE);
        assertThat(rig.log.hasRoomFor(VOLUME)).isFalse();

        for (int i = 0; i < 100 && rig.log.hasRoomFor(100_000); i++) {
            rig.append(100_000);
        }
        rig.settle();

        assertThat(rig.log.synced()).isEqualTo(rig.log.end()).isGreaterThan(VOLUME / 2);
    }

    @Test
    void dropOldestDropsHeldRecordsRatherThanRefuse() {
        SimulatedLog rig = onSmallVolume(WhenFull.DROP_OLDEST);
        rig.disk.put("history", new byte[VOLUME / 2]);
        rig.log.hold("telemetry", 0);

        assertThat(offer(rig, 2 * VOLUME)).isTrue();
        assertThat(rig.log.stats().droppedBytes()).isEqualTo(rig.log.start());
        assertThat(rig.log.stats().size()).isGreaterThan(VOLUME / 5);
    }

    @Test
    void droppingStopsWhenItFreesNothing() {
        SimulatedLog rig = onSmallVolume(WhenFull.DROP_OLDEST);
        rig.log.hold("telemetry", 0);
        offer(rig, VOLUME / 2);

        rig.disk.put("runaway", new byte[2 * VOLUME]);
        rig.settle();

        assertThat(rig.log.full()).isTrue();
        assertThat(rig.log.stats().droppedBytes()).isLessThan(VOLUME / 8);
    }
}
