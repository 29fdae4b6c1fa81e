package dev.millrace.server.internal.settings;

import dev.millrace.core.internal.settings.Fields;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.core.internal.template.TopicSelector;
import dev.millrace.sql.internal.Dialects;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.SqlWriter;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The {@code history} section.
 *
 * @param to {@code embedded}, or a PostgreSQL URI
 * @param keep null for ever
 */
public record HistorySettings(
        boolean enabled,
        List<String> topics,
        List<String> exclude,
        String to,
        @Nullable Duration keep) {
    static HistorySettings read(Fields fields) {
        HistorySettings settings = new HistorySettings(
                fields.bool("enabled", true),
                filters(fields, "topics", List.of("#")),
                filters(fields, "exclude", List.of()),
                fields.parsed("to", text -> text).orElse(SqlSettings.EMBEDDED),
                fields.durationOr("keep", "forever", Duration.ofSeconds(1), Units.CENTURY));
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
