package dev.millrace.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Replays the inputs that fuzzing starts from, so that the targets keep working between runs. */
class CorpusTest {
    @ParameterizedTest
    @EnumSource(FuzzTarget.class)
    void noInputOfTheCorpusFindsAFault(FuzzTarget target) throws IOException {
        assertThat(target.corpus()).isNotEmpty().allSatisfy(target::accept);
    }
}
