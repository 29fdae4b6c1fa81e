package dev.millrace.databases.duckdb.internal.embedded;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/**
 * DuckDB truncates a time with a zone by way of a calendar, which is most of the work of an hourly average. In UTC, the
 * same time without a zone gives the same answer six times as fast.
 */
final class UtcTruncation {
    private static final Pattern CALL = Pattern.compile(
            "(?i)date_trunc\\s*\\(\\s*('(?:second|minute|hour|day|month)')\\s*,\\s*((?:\\w+\\.)?(?:[a-z_]\\w*|\"\\w+\"))\\s*\\)");

    /** The struct makes it fail to bind for a column of any other type. An infinity has no epoch, and stays as it is. */
    private static final String QUICKER = "struct_extract({'TIMESTAMP WITH TIME ZONE':"
            + " coalesce(make_timestamptz(epoch_us(date_trunc(%1$s, make_timestamp(epoch_us(%2$s))))), %2$s)}, typeof(%2$s))";

    private UtcTruncation() {}

    /** The query with each such call of a column replaced, if it has any. Its columns may have other names. */
    static Optional<String> quicker(Connection connection, String sql) throws SQLException {
        if (!CALL.matcher(sql).find()) {
            return Optional.empty();
        }
        JsonNode parsed = ReadGuard.check(connection, sql);
        // A name that DuckDB makes from a call may be a value: in a DESCRIBE, an UNPIVOT, or a subquery's row as a
        // struct.
        JsonNode select = parsed.at("/statements/0/node");
        if (!Set.of("BASE_TABLE", "JOIN").contains(select.at("/from_table/type").asString(""))
                || select.valueStream().anyMatch(part -> part.findValue("select_list") != null)
                || !parsed.findValues("pivots").isEmpty()) {
            return Optional.empty();
        }
        // The parse tells calls from text that looks like one. It counts in bytes.
        Set<Long> calls = new HashSet<>();
        addCalls(select, calls);
        String bytes = CALL.matcher(new String(sql.getBytes(UTF_8), ISO_8859_1))
                .replaceAll(call -> Matcher.quoteReplacement(
                        calls.contains((long) call.start())
                                ? QUICKER.formatted(call.group(1), call.group(2))
                                : call.group()));
        String quicker = new String(bytes.getBytes(ISO_8859_1), UTF_8);
        try (Statement statement = connection.createStatement()) {
            statement.execute("DESCRIBE SELECT * FROM " + QueryTask.source(quicker));
            return Optional.of(quicker);
        } catch (SQLException otherType) {
            return Optional.empty();
        }
    }

    private static void addCalls(JsonNode node, Set<Long> calls) {
        if (node.path("function_name").asString("").equals("date_trunc")) {
            calls.add(node.path("query_location").asLong(-1));
        }
        node.forEach(child -> addCalls(child, calls));
    }
}
