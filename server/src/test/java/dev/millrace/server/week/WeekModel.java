package dev.millrace.server.week;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.server.week.PlantMessage.Facts;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;

/** What was sent and what the node answered, from which follows what each table must hold. */
final class WeekModel {
    /** One row: the number of its message, what it holds of it, and when it was written, if its table tells. */
    record Found(long number, String content, Optional<Instant> written) {}

    /** A dead letter: the number of its message, when the node received that, and when it made the letter. */
    record Listed(long number, Instant received, Instant made) {}

    private record Replayed(String table, Instant since, Instant until) {}

    private static final String DEAD_LETTER = "a dead letter";

    private final Map<Long, Facts> sent = new ConcurrentHashMap<>();
    private final Set<Long> refused = ConcurrentHashMap.newKeySet();
    /** For each acknowledged message, how many were acknowledged before it. */
    private final Map<Long, Long> turns = new ConcurrentHashMap<>();

    private final AtomicLong acknowledged = new AtomicLong();
    private final List<Replayed> replays = new CopyOnWriteArrayList<>();

    void sending(Facts message) {
        sent.put(message.number(), message);
    }

    void acknowledge(Facts message) {
        turns.put(message.number(), acknowledged.getAndIncrement());
    }

    void refuse(Facts message) {
        refused.add(message.number());
    }

    void replayed(CheckedTable table, Instant since, Instant until) {
        replays.add(new Replayed(table.name(), since.truncatedTo(ChronoUnit.MILLIS), until));
    }

    long acknowledged() {
        return acknowledged.get();
    }

    long answered() {
        return acknowledged() + refused.size();
    }

    /**
     * Each of the first {@code due} acknowledged messages has exactly its rows, or one dead letter in place of the
     * first. Any other has that or nothing, and nothing if it was refused. Only a replay may leave a letter beside a row.
     */
    void check(CheckedTable table, List<Found> rows, List<Listed> letters, long due) {
        Map<Long, List<String>> found = new TreeMap<>();
        rows.forEach(row ->
                found.computeIfAbsent(row.number(), n -> new ArrayList<>()).add(row.content()));
        Map<Long, Instant> written = new HashMap<>();
        rows.forEach(row -> row.written().ifPresent(time -> written.put(row.number(), time)));
        for (Listed letter : letters) {
            // Removed, since a row accounts for one letter at most.
            Instant rowWritten = written.remove(letter.number());
            if (rowWritten == null || !wasRefusedInAReplay(table, letter, rowWritten)) {
                found.computeIfAbsent(letter.number(), n -> new ArrayList<>()).add(DEAD_LETTER);
            }
        }
        turns.forEach((number, turn) -> {
            if (turn < due) {
                found.putIfAbsent(number, List.of());
            }
        });
        List<String> faults = found.entrySet().stream()
                .filter(entry -> !isRight(table, entry.getKey(), entry.getValue()))
                .map(entry -> describe(entry.getKey()) + " has " + entry.getValue())
                .toList();
        assertThat(rows).as("rows of " + table.name()).isNotEmpty();
        assertThat(faults.subList(0, Math.min(faults.size(), 10)))
                .as("the first of %d faults in the %d rows of %s", faults.size(), rows.size(), table.name())
                .isEmpty();
    }

    /**
     * A replay runs the statement again, and a table that has become stricter refuses it, whether or not it has the row.
     * A letter that has stayed listed after it landed is told from that by being older than its row.
     */
    private boolean wasRefusedInAReplay(CheckedTable table, Listed letter, Instant rowWritten) {
        Facts message = sent.get(letter.number());
        return message != null
                && table.mayRefuse(message)
                && letter.made().isAfter(rowWritten)
                && replays.stream()
                        .anyMatch(replay -> replay.table().equals(table.name())
                                && !letter.received().isBefore(replay.since())
                                && !letter.received().isAfter(replay.until()));
    }

    /** Each bucket has the figures of just those of its messages that the witness has. */
    void check(CheckedRollup rollup, List<Found> buckets, List<Found> witnessed) {
        List<String> expected = witnessed.stream()
                .map(row -> sent.get(row.number()))
                .collect(Collectors.groupingBy(rollup.bucket(), Collectors.summarizingLong(rollup.number())))
                .entrySet()
                .stream()
                .map(bucket -> "%s: %d %d %d %d"
                        .formatted(
                                bucket.getKey(),
                                bucket.getValue().getCount(),
                                bucket.getValue().getMin(),
                                bucket.getValue().getMax(),
                                bucket.getValue().getSum()))
                .toList();
        assertThat(buckets)
                .as(rollup.query())
                .isNotEmpty()
                .map(bucket -> bucket.number() + ": " + bucket.content())
                .containsExactlyInAnyOrderElementsOf(expected);
    }

    private boolean isRight(CheckedTable table, long number, List<String> found) {
        Facts message = sent.get(number);
        if (message == null || refused.contains(number)) {
            return false;
        }
        List<String> expected = new ArrayList<>(table.rows().apply(message));
        if (found.contains(DEAD_LETTER) && !expected.isEmpty() && table.mayRefuse(message)) {
            expected.set(0, DEAD_LETTER);
        }
        return found.stream()
                .sorted()
                .toList()
                .equals(expected.stream().sorted().toList());
    }

    private String describe(long number) {
        if (!sent.containsKey(number)) {
            return "The unsent " + number;
        }
        String answer =
                turns.containsKey(number) ? "acknowledged" : refused.contains(number) ? "refused" : "unanswered";
        return "The " + answer + " " + sent.get(number);
    }

    @Override
    public String toString() {
        Map<MessageKind, Long> kinds = turns.keySet().stream()
                .collect(Collectors.groupingBy(number -> sent.get(number).kind(), Collectors.counting()));
        return "%d acknowledged %s, %d refused, %d unanswered"
                .formatted(acknowledged(), kinds, refused.size(), sent.size() - answered());
    }
}
