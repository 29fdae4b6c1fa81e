package dev.millrace.core.internal.record;

import dev.millrace.core.internal.settings.Fields;
import dev.millrace.core.internal.settings.Units;
import java.math.BigDecimal;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** The steps that remember each series, of which an integration has at most one. */
public record SeriesSettings(
        @Nullable OnChange onChange, @Nullable Duration silentFor) {
    public static final SeriesSettings NONE = new SeriesSettings(null, null);

    /** The columns that a record of silence has beside its key. */
    public static final String SILENT = "silent";

    public static final String LAST_SEEN = "last_seen";

    /** The name of the key of a message, and that of an event, where {@code key} is not set. */
    public static final String TOPIC = "topic";

    public static final String CLIENT = "client_id";

    public record OnChange(BigDecimal deadband, @Nullable Duration heartbeat) {}

    static SeriesSettings read(Fields fields) {
        Fields section = fields.section("on_change");
        OnChange onChange = new OnChange(
                section.parsed("deadband", SeriesSettings::deadband).orElse(BigDecimal.ZERO),
                section.parsed("heartbeat", text -> Units.duration(text, Duration.ofMillis(1), Units.CENTURY))
                        .orElse(null));
        section.rejectUnknown();
        Duration silentFor = fields.parsed(
                        "silent_for", text -> Units.duration(text, Duration.ofSeconds(1), Units.CENTURY))
                .orElse(null);
        if (silentFor != null && fields.has("on_change")) {
            throw fields.invalid(
                    "silent_for", "takes the place of the messages, so on_change needs an integration of its own");
        }
        return new SeriesSettings(fields.has("on_change") ? onChange : null, silentFor);
    }

    private static BigDecimal deadband(String text) {
        if (!text.matches("(\\d{1,40}(\\.\\d{0,40})?|\\.\\d{1,40})([eE][+-]?\\d{1,2})?")) {
            throw Units.expected("a number that is not negative, such as 0.5", text);
        }
        return new BigDecimal(text);
    }

    public boolean keepsState() {
        return onChange != null || silentFor != null;
    }

    ObjectNode addTo(ObjectNode json) {
        if (onChange != null) {
            ObjectNode section = json.putObject("on_change");
            if (onChange.deadband().signum() > 0) {
                section.put("deadband", onChange.deadband());
            }
            if (onChange.heartbeat() != null) {
                section.put("heartbeat", Units.show(onChange.heartbeat()));
            }
        }
        return silentFor == null ? json : json.put("silent_for", Units.show(silentFor));
    }
}
