package dev.millrace.sql.internal.template;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.payload.RowHeap;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.record.Payload;
import dev.millrace.core.internal.template.Placeholder;
import dev.millrace.sql.internal.database.Dialect;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.schema.SqlType;
import dev.millrace.sql.internal.schema.TableName;
import dev.millrace.sql.internal.syntax.Statement;
import dev.millrace.sql.internal.syntax.TableWrite;
import dev.millrace.sql.internal.syntax.Token;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One statement, with a parameter wherever its user wrote a placeholder. */
final class Template {
    /** Editors and web pages leave these between words, where PostgreSQL would read them as part of a name. */
    private static final Pattern PASTED_SPACE = Pattern.compile("[\\uFEFF\\u00A0]");

    private final Statement statement;
    private final List<TableName> tables;
    private final String sql;
    private final List<Placeholder> placeholders = new ArrayList<>();
    private final TemplateParameters parameters;
    private final List<SqlType> types;
    private final Optional<SingleInsert> insert;

    /** The statement has passed {@link TemplateRules}. */
    Template(Statement statement, Dialect dialect, Function<String, Placeholder> names) {
        StringBuilder text = new StringBuilder();
        int from = 0;
        for (Token token : statement.tokens()) {
            text.append(PASTED_SPACE
                    .matcher(statement.text().substring(from, token.start()))
                    .replaceAll(" "));
            from = token.end();
            if (token.kind() != Token.Kind.PLACEHOLDER) {
                text.append(statement.text(), token.start(), token.end());
                continue;
            }
            try {
                placeholders.add(names.apply(token.text()));
            } catch (InvalidInputException e) {
                throw statement.problemAt(token.start(), String.valueOf(e.getMessage()));
            }
            // The spaces keep it from joining a ?? or a number beside it.
            text.append(" ? ");
        }
        this.statement = statement;
        this.tables = TableWrite.allIn(statement).stream()
                .map(write -> PlaceFinder.tableOf(statement, dialect, write))
                .toList();
        this.sql = text.toString();
        this.parameters = new TemplateParameters(statement, dialect, sql, placeholders);
        this.types = parameters.types();
        this.insert = SingleInsert.recognise(Statement.scan(sql, dialect.syntax()), dialect);
    }

    /** A template may name a large payload, or parts of it, any number of times. A driver encodes each by itself. */
    private static long heapOf(@Nullable Object[] row, int payloadBytes) {
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        long kept = payloadBytes;
        long whileEncoding = 0;
        for (Object value : row) {
            if (value instanceof String text) {
                boolean wide = RowHeap.isWide(text);
                long length = text.length();
                kept += seen.add(text) ? length * (wide ? 2 : 1) : 0;
                kept += wide ? Math.min(3 * length, payloadBytes) : length;
                whileEncoding = Math.max(whileEncoding, wide ? 3 * length : 0);
            }
        }
        return kept + whileEncoding;
    }

    List<TableName> tables() {
        return tables;
    }

    void plan(Session session) throws SQLException {
        session.bound(statement);
        session.plan(sql, types);
    }

    /** What its placeholders are for the record. This is where a payload is parsed. */
    @Nullable
    Object[] valuesOf(DataRecord record) {
        Payload payload = record.payload();
        int payloadBytes = record.entry() instanceof Message message ? message.payload().length : 0;
        @Nullable Object[] row = new Object[placeholders.size()];
        for (int i = 0; i < row.length; i++) {
            row[i] = placeholders.get(i).value(record, payload);
            if (payloadBytes > RowHeap.SHORT) {
                RowHeap.require(heapOf(row, payloadBytes));
            }
        }
        return row;
    }

    /** Takes what {@link #valuesOf} gave, and changes it. */
    void run(Session session, List<@Nullable Object[]> rows) throws SQLException {
        session.bound(statement);
        parameters.convert(session, rows);
        session.respellJson(sql, types, rows);
        write(session, rows);
    }

    private void write(Session session, List<@Nullable Object[]> rows) throws SQLException {
        if (!session.takesAtOnce(rows)) {
            write(session, rows.subList(0, rows.size() / 2));
            write(session, rows.subList(rows.size() / 2, rows.size()));
        } else if (insert.isEmpty() || !insert.get().writeTogether(session, types, rows)) {
            session.executeEach(sql, types, rows);
        }
    }
}
