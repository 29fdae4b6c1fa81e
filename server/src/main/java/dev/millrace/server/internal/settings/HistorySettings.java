package dev.millrace.server.internal.settings;

import dev.millrace.core.internal.destination.Keep;
import dev.millrace.core.internal.destination.RollupSettings;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.core.internal.template.TopicSelector;
import dev.millrace.sql.internal.Dialects;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.SqlWriter;
import java.util.List;

/**
 * The {@code history} section.
 *
 * @param to {@code embedded}, or a database's URI
 * @param rollups those of {@code readings}
 */
public record HistorySettings(
        boolean enabled,
        List<String> topics,
        List<String> exclude,
        String to,
        Keep keepMessages,
        Keep keepClientEvents,
        Keep keepReadings,
        List<RollupSettings> rollups) {
    static HistorySettings read(Fields fields) {
        Keep keep = Keep.read(fields, "keep", Keep.FOREVER);
        HistorySettings settings = new HistorySettings(
                fields.bool("enabled", true),
                filters(fields, "topics", List.of("#")),
                filters(fields, "exclude", List.of()),
                fields.parsed("to", text -> text).orElse(SqlSettings.EMBEDDED),
                Keep.read(fields, "keep_messages", keep),
                Keep.read(fields, "keep_client_events", keep),
                Keep.read(fields, "keep_readings", keep),
                fields.has("rollups") ? RollupSettings.read(fields, "rollups") : List.of(RollupSettings.every("1h")));
        fields.rejectUnknown();
        fields.blaming("to", () -> {
            Dialects.requireHistory(settings.to);
            return settings.to;
        });
        fields.blaming("to", () -> SqlWriter.validate(SqlSettings.of(settings.to)));
        return settings;
    }

    public boolean isEmbedded() {
        return to.equals(SqlSettings.EMBEDDED);
    }

    private static List<String> filters(Fields fields, String key, List<String> fallback) {
        List<String> texts = fields.texts(key, fallback);
        fields.blaming(key, () -> TopicSelector.parse(texts, List.of()));
        return texts;
    }
}
