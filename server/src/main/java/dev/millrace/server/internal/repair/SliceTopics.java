package dev.millrace.server.internal.repair;

import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.schema.BuiltInTables;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;

/**
 * The messages of one slice whose topics are wanted. No database can match a topic as the formats do, so it lists them.
 *
 * @param topics those that are wanted, unless there are too many
 * @param isListed false if there are
 */
record SliceTopics(List<String> topics, long messages, long payloadBytes, boolean isListed) {
    private static final int MAX_LISTED = 500;
    private static final int FETCHED = 1000;

    /** To weigh the payloads has them read. */
    static SliceTopics of(Session session, HistorySlices.Slice slice, Predicate<String> wanted, boolean weighed)
            throws SQLException {
        List<String> topics = new ArrayList<>();
        AtomicLong messages = new AtomicLong();
        AtomicLong bytes = new AtomicLong();
        AtomicLong found = new AtomicLong();
        session.scan(
                "SELECT topic, count(*), " + (weighed ? "sum(char_length(payload))" : "0") + " FROM "
                        + session.sql(BuiltInTables.MESSAGES.name()) + HistorySlices.DURING + " GROUP BY topic",
                FETCHED,
                row -> {
                    String topic = row.getString(1);
                    if (topic == null || !wanted.test(topic)) {
                        return;
                    }
                    messages.addAndGet(row.getLong(2));
                    bytes.addAndGet(row.getLong(3));
                    if (found.incrementAndGet() <= MAX_LISTED) {
                        topics.add(topic);
                    }
                },
                slice.with(List.of()));
        return new SliceTopics(topics, messages.get(), bytes.get(), found.get() <= MAX_LISTED);
    }
}
