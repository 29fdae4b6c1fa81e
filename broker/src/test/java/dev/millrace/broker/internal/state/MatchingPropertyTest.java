package dev.millrace.broker.internal.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.journal.Locator;
import dev.millrace.broker.internal.journal.StateChange;
import dev.millrace.broker.internal.journal.StateChange.Retained;
import dev.millrace.core.internal.message.TopicFilter;
import dev.millrace.log.internal.simulation.Seeds;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Random;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the three ways of matching topics against regular expressions, which share no code with them. */
class MatchingPropertyTest {
    /** Some sort just before the slash and some just after, where the retained index skips. */
    private static final List<String> LEVELS = List.of("a", "a.", "a0", "b", "", "$s", "%");

    private static String topic(Random random) {
        String topic = random.ints(1 + random.nextInt(4), 0, LEVELS.size())
                .mapToObj(LEVELS::get)
                .collect(Collectors.joining("/"));
        return topic.isEmpty() ? "/" : topic;
    }

    private static TopicFilter filter(Random random) {
        List<String> levels = new ArrayList<>(List.of(topic(random).split("/", -1)));
        levels.replaceAll(level -> random.nextInt(3) == 0 ? "+" : level);
        if (random.nextBoolean()) {
            levels.set(levels.size() - 1, "#");
        }
        return TopicFilter.parse(String.join("/", levels));
    }

    private static Predicate<String> expression(TopicFilter filter) {
        String text = filter.toString();
        String expression = text.replace(".", "\\.")
                .replace("$", "\\$")
                .replace("+", "[^/]*")
                .replace("/#", "(/.*)?")
                .replace("#", ".*");
        return Pattern.compile((text.matches("[+#].*") ? "(?!\\$)" : "") + expression)
                .asMatchPredicate();
    }

    @Test
    void theTreeFindsExactlyTheFiltersThatMatchAndEmptiesAgain() {
        Seeds.check(100, seed -> {
            Random random = new Random(seed);
            SubscriptionTree<TopicFilter> tree = new SubscriptionTree<>();
            Map<TopicFilter, Predicate<String>> present = new HashMap<>();
            for (int step = 0; step < 100; step++) {
                TopicFilter filter = filter(random);
                if (present.remove(filter) != null) {
                    tree.remove(filter, filter);
                } else {
                    present.put(filter, expression(filter));
                    tree.add(filter, filter);
                }

                String topic = topic(random);
                List<TopicFilter> found = new ArrayList<>();
                tree.match(topic, found::add);
                assertThat(found)
                        .as(topic)
                        .containsExactlyInAnyOrderElementsOf(present.keySet().stream()
                                .filter(candidate -> present.get(candidate).test(topic))
                                .toList());
            }
            present.keySet().forEach(filter -> tree.remove(filter, filter));
            assertThat(tree.isEmpty()).isTrue();
        });
    }

    @Test
    void aScanOfRetainedTopicsSkipsNoneThatMatches() {
        Seeds.check(100, seed -> {
            Random random = new Random(seed);
            RetainedIndex index = new RetainedIndex(Long.MAX_VALUE, Long.MAX_VALUE);
            NavigableSet<String> topics = new TreeSet<>();
            Stream.generate(() -> topic(random)).limit(random.nextInt(300)).forEach(topics::add);
            topics.forEach(topic -> index.put(new Retained(topic, new Locator(0, 0, 1), StateChange.NEVER)));

            for (int i = 0; i < 30; i++) {
                TopicFilter filter = filter(random);
                List<String> expected =
                        topics.stream().filter(expression(filter)).toList();
                assertThat(topics.stream().filter(filter::matches).toList()).isEqualTo(expected);
                assertThat(Stream.iterate(
                                        index.next(filter, ""),
                                        Objects::nonNull,
                                        last -> index.next(filter, last.topic()))
                                .map(Retained::topic)
                                .toList())
                        .as("%s", filter)
                        .isEqualTo(expected);
            }
        });
    }
}
