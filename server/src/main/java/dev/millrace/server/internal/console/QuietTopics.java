package dev.millrace.server.internal.console;

import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.schema.BuiltInTables;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;

/**
 * Topics that history has and the tree lacks, since they have been quiet for longer than it looks back.
 *
 * @param more whether there may be others
 */
record QuietTopics(List<Quiet> items, boolean more) {
    private static final int MAX_SHOWN = 100;
    private static final int MAX_CANDIDATES = 10_000;

    /** @param time of its last message */
    record Quiet(String topic, Instant time) {}

    static QuietTopics find(Session session, String search, Predicate<String> inTheTree) throws SQLException {
        Predicate<String> matches = TopicTree.matcher(search);
        // Those that have been quiet longest come first, so that the tree's own do not use up the limit.
        List<Quiet> candidates = session.query(
                "SELECT topic, max("
                        + session.dialect().epochMillis(session.dialect().quote("time")) + ") FROM "
                        + session.sql(BuiltInTables.MESSAGES.name())
                        + " WHERE lower(topic) LIKE ? GROUP BY topic ORDER BY 2 LIMIT " + MAX_CANDIDATES,
                row -> new Quiet(row.getString(1), Instant.ofEpochMilli(row.getLong(2))),
                roughly(search));
        List<Quiet> found = candidates.stream()
                .filter(quiet -> matches.test(quiet.topic()) && !inTheTree.test(quiet.topic()))
                .sorted(Comparator.comparing(Quiet::topic))
                .toList();
        return new QuietTopics(
                found.stream().limit(MAX_SHOWN).toList(),
                found.size() > MAX_SHOWN || candidates.size() == MAX_CANDIDATES);
    }

    /** A pattern that lets through all that the search matches. Databases differ in their escapes and in case beyond ASCII. */
    private static String roughly(String search) {
        return ("%" + search.toLowerCase(Locale.ROOT) + "%").replaceAll("(?:/#|[^a-z0-9/._-])++", "%");
    }
}
