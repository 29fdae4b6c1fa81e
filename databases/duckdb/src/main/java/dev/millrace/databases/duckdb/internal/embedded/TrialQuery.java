package dev.millrace.databases.duckdb.internal.embedded;

import dev.millrace.databases.duckdb.internal.DuckDialect;
import dev.millrace.sql.internal.syntax.Statement;
import dev.millrace.sql.internal.syntax.Statement.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * A query that works out all that an UPDATE, a DELETE or a MERGE would, and changes nothing. If a child process gets through
 * it, the statement itself is harmless.
 *
 * @param query gives the number of the heaviest rows that DuckDB takes at once, the bytes of the longest, and of all
 * @param rest what the table's own defaults and checks add, with a placeholder for a row
 */
record TrialQuery(String query, Statement rest) {
    static Optional<TrialQuery> of(Statement statement) {
        int end = statement.find(0, statement.tokens().size(), "RETURNING", ";");
        int verb = statement.find(0, end, "UPDATE", "DELETE", "MERGE");
        if (verb == end
                || statement.find(0, verb, "INSERT", "CREATE", "ALTER") < verb
                || statement.has(end, "RETURNING")) {
            return Optional.empty();
        }
        int target = verb + (statement.has(verb, "UPDATE") ? 1 : 2);
        int afterTarget = find(statement, target, end, "SET", "USING", "WHERE");
        List<String> values = new ArrayList<>(List.of("NULL"));
        StringBuilder rows = new StringBuilder(StagedWrite.text(statement, target, afterTarget));
        if (statement.has(verb, "MERGE")) {
            int when = find(statement, afterTarget, end, "WHEN");
            rows.append(" FULL JOIN ").append(StagedWrite.text(statement, afterTarget + 1, when));
            int source = find(statement, afterTarget + 1, when, "ON", "USING") - 1;
            addActions(statement, when, end, StagedWrite.text(statement, source, source + 1), values);
        } else {
            int where = find(statement, afterTarget, end, "WHERE");
            int others = find(statement, afterTarget, where, "FROM", "USING");
            addAssigned(statement, afterTarget + 1, others, values);
            rows.append(others < where ? ", " + StagedWrite.text(statement, others + 1, where) : "");
            rows.append(' ').append(StagedWrite.text(statement, where, end));
        }
        String bytes = values.stream()
                .filter(value -> !value.equalsIgnoreCase("DEFAULT"))
                .map(value -> "coalesce(strlen((" + value + ")::VARCHAR), 0)")
                .collect(Collectors.joining(" + "));
        int name = target;
        while (statement.has(name + 1, ".")) {
            name += 2;
        }
        return Optional.of(new TrialQuery(
                StagedWrite.text(statement, 0, verb)
                        + " SELECT count(*), coalesce(max(millrace_bytes), 0), coalesce(sum(millrace_bytes), 0)::BIGINT FROM (SELECT "
                        + bytes + " AS millrace_bytes FROM " + rows + " ORDER BY millrace_bytes DESC LIMIT 2048)",
                Statement.scan(
                        "INSERT INTO " + StagedWrite.text(statement, target, name + 1) + " VALUES (${rows})",
                        DuckDialect.INSTANCE.syntax())));
    }

    private static void addActions(Statement statement, int from, int end, String source, List<String> values) {
        for (int when = from; when < end; ) {
            int then = find(statement, when, end, "THEN");
            int next = find(statement, then, end, "WHEN");
            int and = find(statement, when, then, "AND");
            if (and < then) {
                values.add(StagedWrite.text(statement, and + 1, then));
            }
            int list = find(statement, then, next, "SET", "VALUES");
            if (statement.has(list, "VALUES") && statement.has(list + 1, "(")) {
                for (Span item : statement.items(list + 2, statement.closing(list + 1))) {
                    values.add(StagedWrite.text(statement, item.from(), item.to()));
                }
            } else if (statement.has(list, "SET") && !statement.has(list + 1, "*")) {
                addAssigned(statement, list + 1, next, values);
            } else if (statement.has(then + 1, "INSERT", "UPDATE")) {
                values.add(source);
            }
            when = next;
        }
    }

    private static void addAssigned(Statement statement, int from, int to, List<String> values) {
        for (Span item : statement.items(from, to)) {
            values.add(StagedWrite.text(statement, statement.find(item.from(), item.to(), "=") + 1, item.to()));
        }
    }

    /** Outside brackets and any CASE. */
    private static int find(Statement statement, int from, int to, String... any) {
        int cases = 0;
        for (int i = from; i < to; i = statement.closing(i) + 1) {
            cases += statement.has(i, "CASE") ? 1 : statement.has(i, "END") && cases > 0 ? -1 : 0;
            if (cases == 0 && statement.has(i, any) && !statement.has(i - 1, ".", "DISTINCT")) {
                return i;
            }
        }
        return to;
    }
}
