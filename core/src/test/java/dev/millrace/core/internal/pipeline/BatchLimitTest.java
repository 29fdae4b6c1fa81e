package dev.millrace.core.internal.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BatchLimitTest {
    private final BatchLimit limit = new BatchLimit(20_000);
    private final Random random = new Random(1);

    private int afterQuickCommits(int commits) {
        for (int i = 0; i < commits; i++) {
            limit.committed(limit.entries(), Duration.ZERO, true);
        }
        return limit.entries();
    }

    @Test
    void staysForAWhileAtWhatASinkCanTake() {
        limit.sinkAskedFor(800);
        assertThat(afterQuickCommits(50)).isEqualTo(800);
        assertThat(afterQuickCommits(1)).isEqualTo(1600);
    }

    /** Drains a backlog into a destination with those costs, and returns the size of each commit. */
    private List<Integer> drain(int commits, long fixedMillis, long microsPerEntry, boolean clean) {
        List<Integer> sizes = new ArrayList<>();
        for (int i = 0; i < commits; i++) {
            int size = limit.entries();
            long jitter = random.nextLong(fixedMillis / 20 + 1);
            limit.committed(
                    size, Duration.ofMillis(fixedMillis + jitter).plusNanos(1000 * microsPerEntry * size), clean);
            sizes.add(size);
        }
        return sizes;
    }

    @ParameterizedTest
    @CsvSource({"600, true", "2100, true", "2100, false", "10000, true"})
    void growsToTheCeilingWhenACommitCostsTheSameAtAnySize(long fixedMillis, boolean clean) {
        assertThat(drain(10, fixedMillis, 1, clean)).allMatch(size -> size >= 500);
        List<Integer> later = drain(500, fixedMillis, 1, clean);
        assertThat(later.stream().mapToInt(size -> size).average().orElseThrow())
                .isGreaterThan(19_000);
    }

    @ParameterizedTest
    @ValueSource(longs = {600, 2100})
    void growsBackFromOneEntryWhenACommitCostsTheSameAtAnySize(long fixedMillis) {
        limit.sinkAskedFor(1);
        assertThat(drain(20, fixedMillis, 1, true)).endsWith(20_000);
    }

    @Test
    void aTrickleOfSlowCommitsLeavesRoomForABacklog() {
        for (int i = 0; i < 200; i++) {
            limit.committed(Math.min(3, limit.entries()), Duration.ofMillis(2100), true);
        }
        assertThat(drain(20, 2100, 1, true)).endsWith(20_000);
    }

    @Test
    void halvesWhileTheEntriesAreWhatTakesTheTime() {
        assertThat(drain(4, 10, 20_000, true)).containsExactly(1000, 500, 250, 125);
        assertThat(drain(500, 10, 20_000, true)).allMatch(size -> size > 10 && size < 100);
    }

    @Test
    void stopsHalvingWhereTheFixedCostTakesOver() {
        drain(10, 2100, 20_000, true);
        assertThat(drain(500, 2100, 20_000, true)).allMatch(size -> size >= 15 && size <= 250);
    }

    @Test
    void halvesAgainOnceTheEntriesBecomeSlow() {
        drain(20, 2100, 1, true);
        assertThat(drain(12, 10, 1000, true).get(11)).isLessThan(2000);
    }

    @Test
    void growsAtOnceAfterABadEntry() {
        limit.sinkAskedFor(1);
        assertThat(afterQuickCommits(3)).isEqualTo(8);
    }
}
