package dev.millrace.broker.internal.access;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.message.TopicFilter;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Compares the rules with a search of every topic, matched by regular expressions that share no code with them. */
class CoversPropertyTest {
    private static final long SEED = Long.getLong("millrace.seed", 4);
    private static final List<String> FILTER_LEVELS = List.of("a", "b", "", "$s", "+", "+", "+", "+");

    /** One level deeper than any filter, and with a level that no filter names. */
    private static final List<String> TOPICS = topics(List.of("a", "b", "", "$s", "other"), 5);

    private final Map<String, BitSet> matched = new HashMap<>();

    @Test
    void aFilterIsGrantedExactlyWhenEveryTopicItMatchesIsInsideTheRules() {
        Random random = new Random(SEED);
        int granted = 0;
        int grantedOnlyByTheUnion = 0;
        for (int round = 0; round < 2_000; round++) {
            List<String> rules = Stream.generate(() -> filter(random))
                    .limit(random.nextInt(12))
                    .toList();
            List<String> denials = round % 4 == 0 ? List.of(filter(random)) : List.of();
            TopicRules permissions = new Rules(new RuleLists(rules, rules, denials, denials), RuleLists.NONE, false)
                    .expand("plug", "homeassistant");
            BitSet inside = new BitSet();
            rules.forEach(rule -> inside.or(matchedBy(rule)));
            denials.forEach(denial -> inside.andNot(matchedBy(denial)));

            for (int i = 0; i < 30; i++) {
                String filter = filter(random);
                boolean covered = contains(inside, matchedBy(filter));
                assertThat(permissions.maySubscribe(TopicFilter.parse(filter)))
                        .as("seed %d: %s under %s", SEED, filter, rules)
                        .isEqualTo(covered);
                if (covered) {
                    granted++;
                    if (rules.stream().noneMatch(rule -> contains(matchedBy(rule), matchedBy(filter)))) {
                        grantedOnlyByTheUnion++;
                    }
                }
                int topic = random.nextInt(TOPICS.size() >> random.nextInt(8));
                assertThat(List.of(
                                permissions.mayReceive(TOPICS.get(topic)), permissions.mayPublish(TOPICS.get(topic))))
                        .as("seed %d: the topic %s under %s", SEED, TOPICS.get(topic), rules)
                        .containsOnly(inside.get(topic));
            }
        }
        assertThat(granted).as("of 60,000 filters").isBetween(6_000, 54_000);
        assertThat(grantedOnlyByTheUnion).isGreaterThan(20);
    }

    private static boolean contains(BitSet outer, BitSet inner) {
        BitSet outside = (BitSet) inner.clone();
        outside.andNot(outer);
        return outside.isEmpty();
    }

    private static String filter(Random random) {
        List<String> levels = new ArrayList<>();
        for (int depth = random.nextInt(4); depth > 0; depth--) {
            levels.add(FILTER_LEVELS.get(random.nextInt(FILTER_LEVELS.size())));
        }
        if (random.nextInt(levels.isEmpty() ? 8 : 2) == 0) {
            levels.add("#");
        }
        String filter = String.join("/", levels);
        return filter.isEmpty() ? filter(random) : filter;
    }

    private BitSet matchedBy(String filter) {
        return matched.computeIfAbsent(filter, text -> {
            String expression = text.replace("$", "\\$")
                    .replace("+", "[^/]*")
                    .replace("/#", "(/.*)?")
                    .replace("#", ".*");
            boolean startsWithWildcard = text.startsWith("+") || text.startsWith("#");
            Predicate<String> matches = Pattern.compile((startsWithWildcard ? "(?!\\$)" : "") + expression)
                    .asMatchPredicate();
            BitSet topics = new BitSet();
            for (int i = 0; i < TOPICS.size(); i++) {
                topics.set(i, matches.test(TOPICS.get(i)));
            }
            return topics;
        });
    }

    private static List<String> topics(List<String> levels, int depth) {
        List<String> all = new ArrayList<>(levels);
        List<String> deepest = levels;
        for (int i = 1; i < depth; i++) {
            deepest = deepest.stream()
                    .flatMap(parent -> levels.stream().map(level -> parent + "/" + level))
                    .toList();
            all.addAll(deepest);
        }
        all.remove("");
        return all;
    }
}
