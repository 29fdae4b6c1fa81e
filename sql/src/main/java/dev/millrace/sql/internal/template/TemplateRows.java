package dev.millrace.sql.internal.template;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.template.Placeholder;
import dev.millrace.core.internal.template.Placeholders;
import dev.millrace.sql.internal.Rows;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.SqlWriter;
import dev.millrace.sql.internal.database.Dialect;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.ObjIntConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An integration's {@code sql} for its messages and {@code events_sql} for its events. One pipeline uses it. */
public final class TemplateRows implements Rows {
    private final @Nullable Template forMessages;
    private final @Nullable Template forEvents;
    private final IdentityHashMap<DataRecord, @Nullable Object[]> values = new IdentityHashMap<>();
    private final IdentityHashMap<DataRecord, BadEntryException> unreadable = new IdentityHashMap<>();

    private TemplateRows(@Nullable Template forMessages, @Nullable Template forEvents) {
        this.forMessages = forMessages;
        this.forEvents = forEvents;
    }

    /**
     * Takes null for a template whose trigger is not selected.
     *
     * @throws InvalidInputException naming the template, and the position in it
     */
    public static TemplateRows parse(
            SqlSettings destination, @Nullable String sql, @Nullable String eventsSql, Placeholders placeholders) {
        return new TemplateRows(
                sql == null ? null : parse(destination, "sql", sql, placeholders::forMessages),
                eventsSql == null ? null : parse(destination, "events_sql", eventsSql, placeholders::forEvents));
    }

    private static Template parse(
            SqlSettings destination, String field, String text, Function<String, Placeholder> names) {
        Dialect dialect = SqlWriter.validate(destination);
        try {
            return new Template(TemplateRules.check(text, dialect), dialect, names);
        } catch (InvalidInputException e) {
            throw new InvalidInputException(field + ", " + e.getMessage(), e);
        }
    }

    @Override
    public List<TableName> tables() {
        return Stream.of(forMessages, forEvents)
                .filter(Objects::nonNull)
                .flatMap(template -> template.tables().stream())
                .toList();
    }

    @Override
    public void check(Session session) throws SQLException {
        if (forMessages != null) {
            forMessages.plan(session);
        }
        if (forEvents != null) {
            forEvents.plan(session);
        }
    }

    /** Parses the payloads now: a server ends a transaction that waits too long for its next statement. */
    @Override
    public void prepare(Session session, List<DataRecord> records) {
        for (DataRecord record : records) {
            Template template = record.entry() instanceof Event ? forEvents : forMessages;
            try {
                if (template != null) {
                    values.put(record, template.valuesOf(record));
                }
            } catch (BadEntryException e) {
                unreadable.put(record, e);
            }
        }
    }

    @Override
    public void finished() {
        values.clear();
        unreadable.clear();
    }

    @Override
    public Rows forReplay(ObjIntConsumer<DataRecord> added) {
        return new TemplateRows(forMessages, forEvents);
    }

    /** In runs of one kind, since the two statements may touch the same rows and so must keep their order. */
    @Override
    public void write(Session session, List<DataRecord> records) throws SQLException {
        int from = 0;
        while (from < records.size()) {
            boolean events = records.get(from).entry() instanceof Event;
            int to = from + 1;
            while (to < records.size() && (records.get(to).entry() instanceof Event) == events) {
                to++;
            }
            Template template = events ? forEvents : forMessages;
            if (template != null) {
                template.run(session, rowsOf(template, records.subList(from, to)));
            }
            from = to;
        }
    }

    /** Copies, since the search for a bad row writes a record again. It may also try one of an earlier batch. */
    private List<@Nullable Object[]> rowsOf(Template template, List<DataRecord> records) {
        List<@Nullable Object[]> rows = new ArrayList<>(records.size());
        for (DataRecord record : records) {
            // A joined commit prepares nothing, and an object's first identity hash is dear.
            @Nullable Object[] prepared = values.isEmpty() ? null : values.get(record);
            BadEntryException failure = prepared != null || unreadable.isEmpty() ? null : unreadable.get(record);
            if (failure != null) {
                throw failure;
            }
            rows.add(prepared == null ? template.valuesOf(record) : prepared.clone());
        }
        return rows;
    }
}
