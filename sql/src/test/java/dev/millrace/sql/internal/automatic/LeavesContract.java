package dev.millrace.sql.internal.automatic;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.core.internal.pipeline.SmallerBatchException;
import dev.millrace.sql.internal.Entries;
import dev.millrace.sql.internal.Rows;
import dev.millrace.sql.internal.TestedDatabase;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.core.io.NumberOutput;

/** Whatever the JSON, and however many write it at once, every leaf can be read again by its key. */
public abstract class LeavesContract {
    private static final long SEED = Long.getLong("seed", 20260302);
    private static final List<String> KEYS = List.of(
            "a", "A", "a_b", "aB", "a/b", "v_text", "_id", "ctid", "", "é", "😀", "x".repeat(70), "y".repeat(1001));
    private static final List<String> WORDS = List.of(
            "",
            "007",
            "1.5",
            "true",
            "null",
            "nan",
            "\\N",
            "a\tb\r\n\\",
            "'\"; --",
            "😀é",
            "2026-03-02T10:15:00",
            "{}");

    private final TestedDatabase tested;

    @AutoClose
    private Landed table;

    protected LeavesContract(TestedDatabase tested) {
        this.tested = tested;
    }

    @BeforeEach
    void open() {
        table = new Landed(tested);
    }

    @Test
    void findsEveryLeafAgain() {
        Random random = new Random(SEED);
        List<String> payloads =
                Stream.generate(() -> object(random, 2)).limit(400).toList();
        for (int from = 0; from < payloads.size(); ) {
            int to = Math.min(payloads.size(), from + 1 + random.nextInt(from + 1));
            assertThat(table.send(payloads.subList(from, to).toArray(String[]::new)))
                    .isEmpty();
            from = to;
        }
        assertAllFound(payloads);
    }

    @Test
    void severalWritersGrowOneTable() {
        int writers = 3;
        int each = 25;
        Random random = new Random(SEED);
        List<String> payloads = Stream.generate(() -> object(random, 1))
                .limit((long) writers * each)
                .toList();
        IntStream.range(0, writers)
                .mapToObj(writer -> CompletableFuture.runAsync(
                        () -> write(payloads, writer * each, (writer + 1) * each), task -> new Thread(task).start()))
                .toList()
                .forEach(CompletableFuture::join);
        assertAllFound(payloads);
        assertThat(table.target.rows(
                        "SELECT source_key FROM millrace_columns WHERE source_key IS NOT NULL AND NOT sibling"))
                .doesNotHaveDuplicates();
    }

    private void write(List<String> payloads, int from, int to) {
        Rows rows = Landed.rows(Origin.BROKER);
        Sink writer = table.writer(rows);
        for (int i = from; i < to; ) {
            try {
                assertThat(Landed.commit(writer, List.of(Entries.message(i, payloads.get(i)))))
                        .isEmpty();
                i++;
            } catch (SmallerBatchException widenedMeanwhile) {
                writer = table.writer(rows);
            }
        }
    }

    private void assertAllFound(List<String> payloads) {
        List<Map<String, Object>> stored = table.leaves();
        assertThat(stored).hasSameSizeAs(payloads);
        for (int i = 0; i < payloads.size(); i++) {
            Map<String, Object> sent = new TreeMap<>();
            Landed.collect("", Landed.JSON.readTree(payloads.get(i)), sent);
            Map<String, Object> found = stored.get(i);
            sent.replaceAll((key, leaf) -> found.get(key) instanceof Instant ? Instant.parse((String) leaf) : leaf);
            assertThat(found).as("seed %d: %s", SEED, payloads.get(i)).isEqualTo(sent);
        }
    }

    private static String object(Random random, int depth) {
        return random.ints(random.nextInt(6), 0, depth == 2 ? KEYS.size() : 4)
                .distinct()
                .mapToObj(key -> Landed.JSON.writeValueAsString(KEYS.get(key)) + ":" + value(random, depth - 1))
                .collect(joining(",", "{", "}"));
    }

    private static String value(Random random, int depth) {
        return switch (random.nextInt(depth > 0 ? 16 : 12)) {
            case 0 -> "null";
            case 1 -> String.valueOf(random.nextBoolean());
            case 2, 3 -> String.valueOf(random.nextInt(2000) - 1000);
            case 4 -> String.valueOf(random.nextBoolean() ? random.nextLong() : (1L << 53) + random.nextInt(3) - 1);
            case 5 -> BigDecimal.valueOf(random.nextInt(), random.nextInt(8)).toString();
            case 6 -> NumberOutput.toString(random.nextGaussian() * Math.pow(10, random.nextInt(600) - 300), true);
            case 7 -> new BigDecimal(new BigInteger(64, random), random.nextInt(18)).toPlainString();
            case 8 -> "\"" + Instant.EPOCH.plus(random.nextLong() >> 12, ChronoUnit.MICROS) + "\"";
            case 9, 10 -> Landed.JSON.writeValueAsString(WORDS.get(random.nextInt(WORDS.size())));
            case 11 ->
                Stream.generate(() -> value(random, depth))
                        .limit(random.nextInt(3))
                        .collect(joining(",", "[", "]"));
            default -> object(random, depth);
        };
    }
}
