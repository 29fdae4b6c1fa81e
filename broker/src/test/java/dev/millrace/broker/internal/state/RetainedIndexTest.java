package dev.millrace.broker.internal.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.journal.EncodedClient;
import dev.millrace.broker.internal.journal.Locator;
import dev.millrace.broker.internal.journal.StateChange;
import dev.millrace.broker.internal.journal.StateChange.Retained;
import dev.millrace.log.internal.simulation.Seeds;
import java.util.Iterator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Holds the packed index against a plain map. */
class RetainedIndexTest {
    private static final List<String> PARTS = List.of("a", "ab", "b", "/", "/", "é", "温", "😀", "～", "x".repeat(90));

    private static List<Object> fields(Retained entry) {
        return entry == null
                ? null
                : List.of(
                        entry.topic(),
                        entry.message().id(),
                        entry.message().location(),
                        entry.message().size(),
                        entry.expiresAt());
    }

    @Test
    void itHoldsWhatAMapHoldsAndAFrozenViewDoesNotChange() {
        Seeds.check(20, seed -> {
            Random random = new Random(seed);
            RetainedIndex index = new RetainedIndex(Long.MAX_VALUE, Long.MAX_VALUE);
            NavigableMap<String, Retained> model = new TreeMap<>();
            for (int round = 0; round < 6; round++) {
                Iterator<Retained> frozen = index.freeze();
                List<List<Object>> then =
                        model.values().stream().map(RetainedIndexTest::fields).toList();
                for (int step = 0; step < 1000; step++) {
                    String topic = random.ints(1 + random.nextInt(4), 0, PARTS.size())
                            .mapToObj(PARTS::get)
                            .collect(Collectors.joining());
                    assertThat(fields(index.get(topic))).isEqualTo(fields(model.get(topic)));
                    if (random.nextInt(6) < round) {
                        String present = Objects.requireNonNullElse(model.ceilingKey(topic), topic);
                        index.publish(EncodedClient.UNKNOWN, present, null);
                        model.remove(present);
                    } else {
                        long id = random.nextLong(1L << 50);
                        Retained entry = new Retained(
                                topic,
                                new Locator(id, id + random.nextInt(3), random.nextInt(1 << 24)),
                                random.nextBoolean() ? StateChange.NEVER : random.nextInt(100));
                        index.put(entry);
                        model.put(topic, entry);
                    }
                }
                index.removeExpired(20, place -> EncodedClient.UNKNOWN);
                model.values().removeIf(entry -> entry.expiresAt() < 20);

                assertThat(frozen).toIterable().map(RetainedIndexTest::fields).isEqualTo(then);
                assertThat(index.size()).isEqualTo(model.size());
                assertThat(index.oldestNeeded())
                        .isEqualTo(model.values().stream()
                                .mapToLong(entry -> entry.message().location())
                                .min()
                                .orElse(Long.MAX_VALUE));
            }
        });
    }
}
