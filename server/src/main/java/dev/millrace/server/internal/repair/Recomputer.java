package dev.millrace.server.internal.repair;

import static java.util.Objects.requireNonNull;

import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.EntryPosition;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.payload.PayloadText;
import dev.millrace.devices.internal.format.Incoming;
import dev.millrace.devices.internal.registry.DeviceReading;
import dev.millrace.devices.internal.registry.Rereading;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.TableAccess;
import dev.millrace.sql.internal.history.ReadingSummaries;
import dev.millrace.sql.internal.schema.BuiltInTables;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Makes one device's readings again from {@code messages}. Each batch commits with its rollups, and one that is done again
 * changes nothing, so after a failure it simply starts over.
 */
final class Recomputer {
    private static final int MAX_MESSAGES = 500;
    private static final long MAX_PAYLOAD_BYTES = 4L << 20;
    private static final int MAX_READINGS = 20_000;

    /** In Base64, the largest payload that gives readings. */
    private static final int MAX_PAYLOAD_CHARACTERS = Incoming.MAX_PAYLOAD_BYTES / 3 * 4 + 4;

    private final Repair.Recompute recompute;
    private final HistorySlices slices;
    private final RepairMarks marks;
    private final RepairTally tally;
    private final Rereading rereading;
    private final ReadingSwap swap;
    private final List<DeviceReading> made = new ArrayList<>();
    private final Map<Long, Set<String>> topicsByTime = new HashMap<>();
    private long keptFrom;
    private long madeInSpan;

    Recomputer(Repair.Recompute recompute, HistorySlices slices, RepairMarks marks, RepairTally tally) {
        this.recompute = recompute;
        this.slices = slices;
        this.marks = marks;
        this.tally = tally;
        this.rereading = new Rereading(marks.formats(), recompute.device(), recompute.facts());
        this.swap = new ReadingSwap(recompute.device(), rereading::accountsFor, tally);
    }

    void run() {
        if (!slices.has(BuiltInTables.READINGS)) {
            return;
        }
        Stream.of(RepairTally.Count.values()).forEach(count -> tally.set(count, 0));
        // A reading that keep has deleted is still counted by its rollups.
        keptFrom = slices.transaction(session -> ReadingSummaries.lock(session).keptFrom())
                .toEpochMilli();
        long since = recompute.since();
        long until = recompute.accepted().time();
        if (rereading.needsThePast()) {
            slices.walk(
                    BuiltInTables.MESSAGES,
                    Repair.NO_START,
                    since,
                    slice -> read(slice, rereading::leavesATrace, batch -> batch.forEach(rereading::read)));
        }
        slices.walk(BuiltInTables.MESSAGES, since, until, slice -> read(slice, rereading::concerns, this::remake));
        tally.set(
                RepairTally.Count.WITHOUT_MESSAGE,
                Math.max(0, slices.countReadings(recompute.device(), since, until) - madeInSpan));
    }

    /** In parts that fit the heap. The messages of one millisecond stay together. */
    private void read(HistorySlices.Slice slice, Predicate<String> topics, Consumer<List<Message>> reader) {
        SliceTopics found = slices.transaction(session -> SliceTopics.of(session, slice, topics, true));
        long parts = Math.min(
                slice.to() - slice.from(),
                1 + Math.max(found.messages() / MAX_MESSAGES, found.payloadBytes() / MAX_PAYLOAD_BYTES));
        if (parts > 1) {
            for (long part = 0; part < parts; part++) {
                long width = slice.to() - slice.from();
                long to = part == parts - 1 ? slice.to() : slice.from() + width / parts * (part + 1);
                read(new HistorySlices.Slice(slice.from() + width / parts * part, to), topics, reader);
            }
        } else if (found.messages() > 0) {
            reader.accept(slices.transaction(session -> messages(session, slice, found.topics())));
        }
    }

    private static List<Message> messages(Session session, HistorySlices.Slice slice, List<String> topics)
            throws SQLException {
        TableAccess access = TableAccess.of(session, BuiltInTables.MESSAGES.name());
        List<Message> messages = new ArrayList<>(session.query(
                "SELECT id, time, topic, payload, is_base64, client_id, username FROM "
                        + session.sql(BuiltInTables.MESSAGES.name()) + HistorySlices.DURING
                        + HistorySlices.among("topic", topics) + " AND char_length(payload) <= "
                        + MAX_PAYLOAD_CHARACTERS,
                row -> {
                    String id = String.valueOf(row.getString(1));
                    return new Message(
                            id,
                            requireNonNull(access.time(row, 2)).toEpochMilli(),
                            "",
                            new Client(row.getString(6), row.getString(7), null),
                            row.getString(3),
                            payload(row.getString(4), row.getBoolean(5)),
                            0,
                            false,
                            MessageProperties.NONE,
                            null,
                            EntryPosition.ofId(id));
                },
                slice.with(topics)));
        messages.sort(Comparator.comparingLong(Message::time)
                .thenComparingLong(message ->
                        message.position() == null ? 0 : message.position().offset())
                .thenComparingInt(message -> message.id().length())
                .thenComparing(Message::id));
        return messages;
    }

    /** A row that was imported may say that it is Base64, and not be. */
    private static byte[] payload(String text, boolean base64) {
        try {
            return new PayloadText(text, base64).bytes();
        } catch (IllegalArgumentException notBase64) {
            return new byte[0];
        }
    }

    private void remake(List<Message> messages) {
        String name = marks.givenName(recompute.device());
        for (Message message : messages) {
            if (made.size() >= MAX_READINGS && !topicsByTime.containsKey(message.time())) {
                commit();
            }
            topicsByTime
                    .computeIfAbsent(message.time(), time -> new HashSet<>())
                    .add(message.topic());
            for (DeviceReading reading : rereading.read(message)) {
                if (marks.wasErased(reading, message.time())) {
                    tally.add(RepairTally.Count.ERASED, 1);
                } else if (reading.time() >= keptFrom) {
                    made.add(reading.named(name));
                }
            }
        }
        commit();
    }

    private void commit() {
        topicsByTime.keySet().removeIf(time -> time < keptFrom);
        slices.transaction(session -> swap.apply(session, made, topicsByTime));
        madeInSpan += made.stream()
                .filter(reading -> reading.time() >= recompute.since()
                        && reading.time() < recompute.accepted().time())
                .count();
        made.clear();
        topicsByTime.clear();
    }
}
