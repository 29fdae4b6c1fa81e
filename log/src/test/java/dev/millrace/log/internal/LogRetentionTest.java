package dev.millrace.log.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.log.internal.LogSettings.WhenFull;
import dev.millrace.log.internal.simulation.Seeds;
import dev.millrace.log.internal.simulation.SimulatedDisk;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class LogRetentionTest {
    private static SimulatedLog started(long seed, WhenFull whenFull) {
        SimulatedLog rig = new SimulatedLog(seed, SimulatedLog.MAX_SIZE, whenFull);
        rig.log.startRetention();
        return rig;
    }

    private static void pass(SimulatedLog rig, Duration time) {
        rig.clock.advance(time);
        rig.settle();
    }

    @Test
    void nothingHeldOrPinnedIsDeletedAndEverythingElseGoesInTheEnd() {
        Seeds.check(150, seed -> {
            SimulatedLog rig = started(seed, WhenFull.REFUSE);
            Log log = rig.log;
            Hold hold = log.hold("reader", 0);
            long held = 0;
            for (int step = 0; step < 80; step++) {
                switch (rig.random.nextInt(8)) {
                    case 0 -> {
                        held = rig.random.nextLong(log.start(), log.end() + 1);
                        hold.advance(held);
                    }
                    case 1, 2 ->
                        log.checkpoint(log.end(), rig.random.nextLong(log.pinned(), log.end() + 1), new byte[1]);
                    case 3 -> rig.clock.jump(Duration.ofDays(rig.random.nextInt(-5, 9)));
                    default -> rig.write(log.full() ? 0 : 2000);
                }
                rig.settle();
                assertThat(log.start()).isLessThanOrEqualTo(Math.min(held, log.pinned()));
                assertThat(log.stats().size()).isLessThan(SimulatedLog.MAX_SIZE + 3000);
            }
            rig.assertWhole();

            hold.close();
            rig.checkpointAtEnd();
            pass(rig, Duration.ofDays(1000));
            pass(rig, SimulatedLog.KEEP);
            assertThat(log.start()).isEqualTo(log.end());
            assertThat(rig.files(".segment")).hasSize(1);
            assertThat(log.stats().droppedBytes()).isZero();
        });
    }

    @Test
    void recordsOnAQuietNodeStayForKeepAndGoWithinADayMore() {
        SimulatedLog rig = started(1, WhenFull.REFUSE);
        rig.writeAndCheckpoint(100);
        for (int hour = 1; hour <= 8 * 24; hour++) {
            pass(rig, Duration.ofHours(1));
            if (hour <= 7 * 24) {
                assertThat(rig.log.start()).isZero();
            }
        }
        assertThat(rig.log.start()).isEqualTo(rig.log.end());
    }

    @Test
    void recordsExpireOnANodeThatRestartsDaily() {
        SimulatedLog rig = new SimulatedLog(1);
        rig.writeAndCheckpoint(100);
        for (int day = 0; day < 8; day++) {
            rig.restart();
            rig.log.startRetention();
            pass(rig, Duration.ofDays(1));
        }
        assertThat(rig.log.start()).isEqualTo(rig.log.end());
    }

    @Test
    void aClockThatWasFarAheadDoesNotStopExpiry() {
        SimulatedLog rig = started(1, WhenFull.REFUSE);
        rig.clock.jump(Duration.ofDays(36_500));
        rig.writeAndCheckpoint(10_000);
        rig.clock.jump(Duration.ofDays(-36_500));
        rig.writeAndCheckpoint(10_000);
        assertThat(rig.log.start()).isZero();

        pass(rig, Duration.ofDays(1));
        pass(rig, SimulatedLog.KEEP);

        assertThat(rig.log.start()).isEqualTo(rig.log.end());
    }

    @Test
    void nothingIsDeletedBeforeRetentionStarts() {
        SimulatedLog rig = new SimulatedLog(1, SimulatedLog.MAX_SIZE, WhenFull.DROP_OLDEST);
        rig.writeAndCheckpoint(2 * SimulatedLog.MAX_SIZE);
        assertThat(rig.log.start()).isZero();

        rig.log.startRetention();
        rig.settle();

        assertThat(rig.log.stats().size()).isBetween(SimulatedLog.MAX_SIZE / 2L, SimulatedLog.MAX_SIZE * 3 / 4L);
    }

    @Test
    void reclaimablePassesThePinSoThatTheOwnerKnowsToMoveIt() {
        SimulatedLog rig = started(1, WhenFull.REFUSE);
        rig.log.checkpoint(0, 0, new byte[0]);
        rig.write(SimulatedLog.MAX_SIZE * 13 / 16);
        long reclaimable = rig.log.reclaimable();
        assertThat(reclaimable).isGreaterThan(rig.log.pinned());
        assertThat(rig.log.start()).isZero();
        assertThat(rig.log.full()).isFalse();

        rig.log.checkpoint(rig.log.end(), reclaimable, new byte[0]);
        rig.settle();

        assertThat(rig.log.start()).isEqualTo(reclaimable);
    }

    @Test
    void aStuckHoldFillsTheLogWithRoomInReserveUntilItMoves() {
        SimulatedLog rig = started(1, WhenFull.REFUSE);
        Hold stuck = rig.log.hold("telemetry", 0);
        Hold healthy = rig.log.hold("messages", 0);
        AtomicBoolean told = new AtomicBoolean();
        rig.log.onProgress(() -> told.set(rig.log.full()));
        while (!told.get() && rig.log.end() < SimulatedLog.MAX_SIZE) {
            rig.writeAndCheckpoint(1);
            healthy.advance(rig.log.end());
        }
        assertThat(rig.log.stats().size()).isBetween(SimulatedLog.MAX_SIZE * 7 / 8L, SimulatedLog.MAX_SIZE * 15 / 16L);

        stuck.advance(rig.log.end());
        rig.settle();

        assertThat(told).isFalse();
    }

    @Test
    void onlyTheHoldsThatKeepTheLogFullAreBlamed() {
        Segments segments =
                new Segments(List.of(new Segment(0, 1, 0), new Segment(SimulatedLog.MAX_SIZE / 2, 1, 0)), 0);
        Extent extent = new Extent(segments, SimulatedLog.MAX_SIZE);
        LogRetention retention = new LogRetention(
                new LogSettings(SimulatedLog.MAX_SIZE, SimulatedLog.KEEP, WhenFull.REFUSE),
                extent,
                new Headroom(new SimulatedDisk(1), extent));
        Hold stuck = retention.hold("telemetry", 0);
        retention.hold("messages", SimulatedLog.MAX_SIZE / 2);
        assertThat(retention.blockers()).containsExactly("telemetry");

        stuck.advance(SimulatedLog.MAX_SIZE);

        assertThat(retention.blockers()).isEmpty();
    }

    @Test
    void dropOldestOverridesAHoldAndTellsItsReaderHowMuchItLost() {
        SimulatedLog rig = started(1, WhenFull.DROP_OLDEST);
        rig.log.hold("telemetry", 0);
        rig.writeAndCheckpoint(3 * SimulatedLog.MAX_SIZE);

        assertThat(rig.log.full()).isFalse();
        assertThat(rig.log.stats().size()).isBetween(SimulatedLog.MAX_SIZE * 3 / 4L, SimulatedLog.MAX_SIZE * 7 / 8L);
        assertThat(rig.log.stats().droppedBytes()).isEqualTo(rig.log.start());
        assertThat(rig.read(0).skippedBytes()).isEqualTo(rig.log.start());
        assertThat(rig.log.stats().damagedBytes()).isZero();
    }

    @Test
    void aSearchByTimeStartsWithinASegmentBeforeTheFirstRecordOfThatTime() {
        SimulatedLog rig = new SimulatedLog(1);
        NavigableMap<Instant, Long> firstOffsets = new TreeMap<>();
        for (int minute = 0; minute < 50; minute++) {
            rig.clock.advance(Duration.ofMinutes(1));
            firstOffsets.put(rig.clock.instant(), rig.log.end());
            rig.write(1000);
        }
        rig.restart();

        firstOffsets.forEach((time, offset) ->
                assertThat(rig.log.offsetAt(time)).isBetween(offset - SimulatedLog.SEGMENT_SIZE - 1500, offset));
        assertThat(rig.log.offsetAt(Instant.MIN)).isZero();
        assertThat(rig.log.offsetAt(Instant.MAX)).isEqualTo(rig.log.end());
    }

    @Test
    void settingsOutOfRangeAreRefusedByName() {
        assertThatThrownBy(() -> new LogSettings(1000, SimulatedLog.KEEP, WhenFull.REFUSE))
                .hasMessageContaining("log.max_size");
        assertThatThrownBy(() -> new LogSettings(1 << 20, Duration.ofDays(-1), WhenFull.REFUSE))
                .hasMessageContaining("log.keep");
    }
}
