package dev.millrace.broker.internal.feed;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.template.TopicSelector;
import dev.millrace.log.internal.simulation.Seeds;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WantedTopicsTest {
    private static final List<String> LEVELS = List.of("a", "b", "c", "d", "", "$s", "+");

    private static String path(Random random, int kindsOfLevel) {
        return LEVELS.get(random.nextInt(4) == 0 ? 5 : random.nextInt(4))
                + random.ints(random.nextInt(4), 0, kindsOfLevel)
                        .mapToObj(level -> "/" + LEVELS.get(level))
                        .collect(Collectors.joining());
    }

    private static List<String> filters(Random random, int most) {
        return IntStream.range(0, random.nextInt(most + 1))
                .mapToObj(i -> path(random, 7).replaceFirst("^d", "+") + (random.nextInt(8) == 0 ? "/#" : ""))
                .toList();
    }

    @Test
    void itAnswersAsAskingEveryReaderWould() {
        Seeds.check(100, seed -> {
            Random random = new Random(seed);
            List<Predicate<String>> readers = new ArrayList<>(List.of("a/b"::equals));
            IntStream.range(0, random.nextInt(20))
                    .forEach(i -> readers.add(TopicSelector.parse(filters(random, 4), filters(random, 3))));
            WantedTopics wanted = new WantedTopics(readers);

            for (int i = 0; i < 200; i++) {
                String topic = path(random, 6);
                assertThat(wanted.contains(topic))
                        .as(topic)
                        .isEqualTo(readers.stream().anyMatch(reader -> reader.test(topic)));
            }
        });
    }
}
