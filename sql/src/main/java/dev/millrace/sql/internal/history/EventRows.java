package dev.millrace.sql.internal.history;

import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.sql.internal.schema.BuiltInTables;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The table {@code client_events}. */
public final class EventRows extends HistoryRows {
    public EventRows() {
        super(BuiltInTables.CLIENT_EVENTS, EventRows::add);
    }

    private static void add(DataRecord record, List<@Nullable Object[]> rows) {
        if (record.entry() instanceof Event event) {
            rows.add(new @Nullable Object[] {
                event.id(),
                Instant.ofEpochMilli(event.time()),
                event.type().name(),
                event.client().id(),
                event.sessionId(),
                event.ipAddress(),
                event.client().username(),
                event.details()
            });
        }
    }
}
