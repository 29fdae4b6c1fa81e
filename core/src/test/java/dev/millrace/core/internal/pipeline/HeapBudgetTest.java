package dev.millrace.core.internal.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HeapBudgetTest {
    private static final long MIB = 1 << 20;
    private static final long HEAP = 256 * MIB;

    private final AtomicLong nanos = new AtomicLong();
    private final HeapBudget budget = new HeapBudget(HEAP, nanos::get);
    private final Allowance first = budget.open();
    private final Allowance second = budget.open();
    private final Allowance third = budget.open();

    /** One step of a pipeline: it lets go of what it had, and asks for one entry. */
    private static boolean step(Allowance allowance, long weight) {
        allowance.release();
        return allowance.take(weight, Duration.ZERO);
    }

    private static long fill(Allowance allowance) {
        long taken = 0;
        while (allowance.take(1000, Duration.ZERO)) {
            taken += 1000;
        }
        return taken;
    }

    private void pass(int seconds) {
        nanos.addAndGet(TimeUnit.SECONDS.toNanos(seconds));
    }

    @Test
    void ordinaryBatchesShareAnEighthAndEachGetsSomeWhateverTheOthersHold() {
        List<Allowance> many = Stream.generate(budget::open).limit(97).toList();
        assertThat(step(first, HEAP)).isTrue();

        List<Long> taken = many.stream().map(HeapBudgetTest::fill).toList();

        assertThat(taken).allMatch(bytes -> bytes > HEAP / 32 / 100 - 1000);
        assertThat(taken.stream().mapToLong(bytes -> bytes).sum()).isBetween(HEAP / 9, HEAP / 8);
    }

    @Test
    void whatIsLentComesBack() {
        long taken = fill(first);
        first.release();

        assertThat(fill(second)).isEqualTo(taken);
    }

    @Test
    void heavyEntriesGoAloneAndInTurn() {
        assertThat(step(first, 100 * MIB)).isTrue();
        assertThat(first.take(1, Duration.ZERO)).isFalse();
        assertThat(step(second, 100 * MIB)).isFalse();
        assertThat(step(third, 40 * MIB)).isFalse();

        assertThat(step(first, 100 * MIB)).isFalse();
        assertThat(step(third, 40 * MIB)).isFalse();
        assertThat(step(second, 100 * MIB)).isTrue();
        second.release();
        assertThat(step(first, 100 * MIB)).isFalse();
        assertThat(step(third, 40 * MIB)).isTrue();
    }

    @Test
    void aPipelineThatStopsAskingLosesItsPlace() {
        assertThat(step(first, 100 * MIB)).isTrue();
        assertThat(step(second, 100 * MIB)).isFalse();
        first.release();

        second.release();
        second.release();

        assertThat(step(third, 100 * MIB)).isTrue();
    }

    @Test
    void whatFitsBesideAStalledDestinationPassesItAndThoseWhoWaitForIt() {
        assertThat(step(first, 60 * MIB)).isTrue();
        assertThat(step(second, 100 * MIB)).isFalse();
        assertThat(step(third, 60 * MIB)).isFalse();

        pass(5);

        assertThat(step(second, 100 * MIB)).isFalse();
        assertThat(step(third, 60 * MIB)).isTrue();
    }

    @Test
    void aDestinationThatStalledLeavesTheLaneToOthersForAsLongAndThenHasItsTurn() {
        assertThat(step(first, 100 * MIB)).isTrue();
        assertThat(step(second, 100 * MIB)).isFalse();
        pass(30);

        for (int seconds = 0; seconds < 30; seconds++) {
            assertThat(step(first, 100 * MIB)).isFalse();
            assertThat(step(second, 100 * MIB)).isTrue();
            pass(1);
        }

        assertThat(step(second, 100 * MIB)).isFalse();
        assertThat(step(first, 100 * MIB)).isTrue();
    }

    @Test
    void aStalledForwarderLeavesRoomForTheHeaviestEntry() {
        assertThat(step(first, 112 * MIB)).isTrue();
        first.needsOnly(24 * MIB);
        pass(5);

        assertThat(step(second, 112 * MIB)).isTrue();
    }

    @Test
    void aSlowDestinationThatHoldsNobodyUpNeverRests() {
        for (int i = 0; i < 3; i++) {
            assertThat(step(first, 100 * MIB)).isTrue();
            pass(30);
        }
    }
}
