package dev.millrace.broker.internal.feed;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.pipeline.Gap;
import org.junit.jupiter.api.Test;

class GapsTest {
    private final Gaps gaps = new Gaps();

    @Test
    void aGapThatIsMetAgainIsNotNew() {
        assertThat(gaps.add(new Gap(10, 20))).containsExactly(new Gap(10, 20));
        gaps.forgetBelow(10);

        assertThat(gaps.add(new Gap(10, 20))).isEmpty();
    }

    @Test
    void ofAGapThatHasGrownOnlyWhatItGainedIsNew() {
        gaps.add(new Gap(10, 20));
        gaps.add(new Gap(30, 40));

        assertThat(gaps.add(new Gap(5, 45))).containsExactly(new Gap(5, 10), new Gap(20, 30), new Gap(40, 45));
        assertThat(gaps.add(new Gap(5, 50))).containsExactly(new Gap(45, 50));
    }
}
