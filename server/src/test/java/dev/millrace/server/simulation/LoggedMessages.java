package dev.millrace.server.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.feed.LogFeed;
import dev.millrace.broker.internal.simulation.FaithfulClient;
import dev.millrace.broker.internal.simulation.SimulatedBroker;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.EntryPosition;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.pipeline.Gap;
import dev.millrace.core.internal.pipeline.Source;
import dev.millrace.server.simulation.UnreliableDatabase.Row;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Every message that the log has made durable and every gap that was reported, to hold the destination against. */
final class LoggedMessages {
    /** Payloads by message id, in the order that they became durable. */
    private final Map<String, String> logged = new LinkedHashMap<>();

    private final List<Gap> gaps = new ArrayList<>();
    private final Set<String> undone = new HashSet<>();

    /** The ids on each branch of the log, in order. A restore leaves one and begins the next. */
    private final List<List<String>> branches = new ArrayList<>(List.of(new ArrayList<>()));

    private String position;

    /** Call it after each sync and start, before retention can take what is new. */
    void read(SimulatedBroker broker) {
        String from = position == null ? broker.log().cursor(0) : position;
        try (LogFeed feed = broker.feeds().open("ledger", from, topic -> true, Set.of());
                Source source = feed.open()) {
            source.resume(partition -> null);
            for (Entry entry : source.poll(Integer.MAX_VALUE, Duration.ZERO).entries()) {
                String payload = new String(((Message) entry).payload(), UTF_8);
                assertThat(logged.getOrDefault(entry.id(), payload))
                        .as("the message with the id %s", entry.id())
                        .isEqualTo(payload);
                if (logged.put(entry.id(), payload) == null) {
                    branch().add(entry.id());
                }
            }
            position = broker.log().cursor(broker.log().synced());
        }
    }

    private List<String> branch() {
        return branches.get(branches.size() - 1);
    }

    /** How far the log has come, for {@link #branchAt}. */
    int length() {
        return branch().size();
    }

    void branchAt(int length) {
        branches.add(new ArrayList<>(branch().subList(0, length)));
    }

    void gapReported(Gap gap) {
        gaps.add(gap);
    }

    boolean hasGaps() {
        return !gaps.isEmpty();
    }

    /** A restore takes back what happened since its backup, and an operator may delete letters, so these need be nowhere. */
    void undo(Collection<String> payloads) {
        undone.addAll(payloads);
    }

    String payloadOf(String id) {
        return logged.get(id);
    }

    boolean has(String id) {
        return logged.containsKey(id);
    }

    /** The rows and letters must be of this log's messages. */
    void checkWritten(List<Row> rows, List<String> deadLetters) {
        Map<String, List<Row>> byDestination = rows.stream().collect(Collectors.groupingBy(Row::destination));
        for (List<Row> table : byDestination.values()) {
            assertThat(table).as("rows").doesNotHaveDuplicates();
            assertThat(table.stream().filter(LoggedMessages::isFirstCopy).map(Row::id))
                    .as("rows of the live flow and of retries")
                    .doesNotHaveDuplicates();
            assertThat(table).allMatch(row -> row.payload().equals(logged.get(row.id())));
            List<String> live = table.stream()
                    .filter(row -> row.writer().equals(UnreliableDatabase.LIVE))
                    .map(Row::id)
                    .toList();
            // Branches have no order among them: a commit from before a restore may arrive after it.
            for (List<String> branch : branches) {
                assertThat(live.stream().filter(Set.copyOf(branch)::contains).toList())
                        .as("the live flow's rows, in the log's order")
                        .isEqualTo(branch.stream()
                                .filter(Set.copyOf(live)::contains)
                                .toList());
            }
        }
        assertThat(deadLetters).allMatch(id -> logged.get(id).contains(UnreliableDatabase.BAD));
    }

    private static boolean isFirstCopy(Row row) {
        return row.writer().equals(UnreliableDatabase.LIVE) || row.writer().equals(UnreliableDatabase.RETRY);
    }

    void checkAcknowledged(FaithfulClient publisher, int qos, List<Row> rows, Set<String> deadLetters) {
        // A replay stands in for a retry, but not for the live flow.
        Set<String> landed = rows.stream()
                .filter(row -> isFirstCopy(row) || row.payload().contains(UnreliableDatabase.BAD))
                .map(Row::id)
                .collect(Collectors.toSet());
        Map<String, List<String>> idsByPayload = logged.keySet().stream().collect(Collectors.groupingBy(logged::get));
        for (String payload : publisher.acknowledged) {
            List<String> ids = idsByPayload.getOrDefault(payload, List.of());
            assertThat(ids.size())
                    .as("records of the acknowledged %s", payload)
                    .isBetween(1, qos == 2 ? 1 : publisher.timesSent(payload));
            assertThat(undone.contains(payload)
                            || ids.stream()
                                    .anyMatch(id -> landed.contains(id) || deadLetters.contains(id) || inAny(gaps, id)))
                    .as("the acknowledged %s (%s) is a row, a dead letter or in one of %s", payload, ids, gaps)
                    .isTrue();
        }
    }

    static boolean inAny(List<Gap> gaps, String id) {
        long offset = EntryPosition.ofId(id).offset();
        return gaps.stream().anyMatch(gap -> gap.from() <= offset && offset < gap.to());
    }
}
