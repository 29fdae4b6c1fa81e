package dev.millrace.databases.duckdb.internal;

import static java.util.stream.Collectors.joining;

import dev.millrace.core.internal.Printable;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.schema.SqlType;
import dev.millrace.sql.internal.schema.TableName;
import dev.millrace.sql.internal.syntax.Statement;
import dev.millrace.sql.internal.syntax.Statement.Span;
import dev.millrace.sql.internal.syntax.TableWrite;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * An upsert that may make several rows of one message. Of those with the same key, DuckDB silently keeps the first. So
 * they are first written to a temporary table, and a message that repeats a key is a bad row, as it is in PostgreSQL.
 */
record DuckUpsert(Statement statement, TableWrite write) {
    private static final String TRIAL = "temp.main.millrace_upserted";
    private static final String CARDINALITY_VIOLATION = "21000";
    private static final Pattern MAY_OVERWRITE = Pattern.compile("(?i)conflict|replace");

    /** Without a conflict target, DuckDB takes an upsert only for a table that has one key. */
    private static final String KEY = """
            SELECT '"' || replace(unnest(constraint_column_names), '"', '""') || '"' FROM duckdb_constraints()
              WHERE lower(table_name) = lower($1) AND lower(schema_name) = lower($2)
                AND constraint_type IN ('PRIMARY KEY', 'UNIQUE')
            UNION ALL SELECT regexp_extract(sql, '(?s)\\((.*)\\);$', 1) FROM duckdb_indexes()
              WHERE lower(table_name) = lower($1) AND lower(schema_name) = lower($2) AND is_unique
            """;

    static Optional<DuckUpsert> ofSeveralRows(String sql) {
        if (!MAY_OVERWRITE.matcher(sql).find()) {
            return Optional.empty();
        }
        Statement statement = Statement.scan(sql, DuckDialect.INSTANCE.syntax());
        return TableWrite.allIn(statement).stream()
                .map(write -> new DuckUpsert(statement, write))
                .filter(upsert -> upsert.overwrites() && upsert.mayHaveSeveralRows())
                .findAny();
    }

    private boolean overwrites() {
        int action = statement.find(write.source().to(), statement.tokens().size(), "DO") + 1;
        return statement.has(write.start(), "INSERT")
                && !statement.has(write.start() - 1, "THEN")
                && ((statement.has(write.start() + 1, "OR") && statement.has(write.start() + 2, "REPLACE"))
                        || statement.has(action, "UPDATE"));
    }

    private boolean mayHaveSeveralRows() {
        return TableWrite.rows(statement, write.source()).size() != 1
                || IntStream.range(write.source().from(), write.source().to())
                        .anyMatch(i -> statement.has(i, "FROM", "UNION", "unnest", "unlist"));
    }

    void executeEach(DuckSession session, List<SqlType> types, List<@Nullable Object[]> rows) throws SQLException {
        // The user's statement is prepared first, so that its errors name the user's table.
        try (PreparedStatement upsert = session.statement(statement.text())) {
            session.update("CREATE OR REPLACE TEMPORARY TABLE " + TRIAL + " AS SELECT " + columns(session) + " FROM "
                    + text(write.name()) + " LIMIT 0");
            String rest = text(new Span(write.name().to(), write.source().to()));
            int parameters = (int) IntStream.range(0, write.source().to())
                    .filter(i -> statement.has(i, "?"))
                    .count();
            try (PreparedStatement trial =
                    session.statement(text(new Span(0, write.start())) + " INSERT INTO " + TRIAL + " " + rest)) {
                for (@Nullable Object[] row : rows) {
                    long made = session.execute(trial, types, Arrays.copyOf(row, parameters));
                    long written = session.execute(upsert, types, row);
                    session.changed(written);
                    if (written < made && made > 1) {
                        requireDistinctKeys(session, made);
                    }
                }
            }
        }
    }

    private String columns(Session session) throws SQLException {
        int width = write.assignments().stream()
                .filter(value -> value.column() == null)
                .mapToInt(TableWrite.Assignment::width)
                .findFirst()
                .orElse(0);
        return session.filledColumns(table(), width).stream()
                .map(column -> session.dialect().quote(column.name()))
                .collect(joining(", "));
    }

    private void requireDistinctKeys(Session session, long rows) throws SQLException {
        int open = write.source().to() + 2;
        String key = statement.has(open - 1, "CONFLICT") && statement.has(open, "(")
                ? text(new Span(open + 1, statement.closing(open)))
                : String.join(
                        ", ",
                        session.query(
                                KEY,
                                row -> row.getString(1),
                                table().name(),
                                Objects.requireNonNullElse(table().schema(), "main")));
        if (key.isEmpty()) {
            return;
        }
        // Keys with a null in them are never the same.
        List<String> repeated = session.query(
                "SELECT concat_ws(', ', *COLUMNS(*)) FROM (SELECT " + key + " FROM " + TRIAL
                        + " WHERE rowid > (SELECT max(rowid) FROM " + TRIAL + ") - " + rows
                        + " GROUP BY ALL HAVING count(*) > 1) WHERE COLUMNS(*) IS NOT NULL LIMIT 1",
                row -> row.getString(1));
        if (!repeated.isEmpty()) {
            throw new BadEntryException("the message has the key (" + key + ") = " + Printable.quote(repeated.get(0))
                            + " more than once, and a statement can write a row only once")
                    .withCode(CARDINALITY_VIOLATION);
        }
    }

    private TableName table() {
        int last = write.name().to() - 1;
        return new TableName(
                last > write.name().from() ? statement.tokens().get(last - 2).text() : null,
                statement.tokens().get(last).text());
    }

    private String text(Span span) {
        return span.from() >= span.to()
                ? ""
                : statement
                        .text()
                        .substring(
                                statement.tokens().get(span.from()).start(),
                                statement.tokens().get(span.to() - 1).end());
    }
}
