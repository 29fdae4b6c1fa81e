package dev.millrace.core.internal.token;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class LifetimeTest {
    @Test
    void tellsEachOpenWatchOnceEvenOneThatComesLate() {
        List<String> told = new ArrayList<>();
        Lifetime lifetime = new Lifetime();
        lifetime.onEnd(() -> told.add("early"));
        lifetime.onEnd(() -> told.add("closed")).close();

        lifetime.end();
        lifetime.onEnd(() -> told.add("late"));
        lifetime.end();

        assertThat(told).containsExactly("early", "late");
    }
}
