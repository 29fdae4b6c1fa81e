package dev.millrace.sql.internal.template;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.template.Placeholder;
import dev.millrace.core.internal.template.Placeholders;
import dev.millrace.sql.internal.Rows;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.SqlWriter;
import dev.millrace.sql.internal.database.Dialect;
import dev.millrace.sql.internal.database.Session;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An integration's {@code sql} for its messages and {@code events_sql} for its events. */
public final class TemplateRows implements Rows {
    private final @Nullable Template forMessages;
    private final @Nullable Template forEvents;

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
    public void check(Session session) throws SQLException {
        if (forMessages != null) {
            forMessages.plan(session);
        }
        if (forEvents != null) {
            forEvents.plan(session);
        }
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
                template.run(session, records.subList(from, to));
            }
            from = to;
        }
    }
}
