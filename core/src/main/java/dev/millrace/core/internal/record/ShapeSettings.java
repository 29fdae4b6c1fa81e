package dev.millrace.core.internal.record;

import dev.millrace.core.internal.settings.Fields;
import dev.millrace.core.internal.settings.Units;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * How an integration makes records of an entry, as its user wrote it. The expressions are still text.
 *
 * @param columns each name with its expression, in the order written
 * @param key the columns or named topic levels that make one series
 */
public record ShapeSettings(
        FormatSettings format,
        @Nullable String each,
        @Nullable String where,
        @Nullable String time,
        @Nullable ZoneId timeZone,
        @Nullable String timeFormat,
        Duration maxFuture,
        Map<String, String> columns,
        List<String> key,
        SeriesSettings series) {
    private static final Duration DEFAULT_MAX_FUTURE = Duration.ofDays(1);
    private static final int MAX_COLUMNS = 500;

    /** As users write them. */
    public static final List<String> FIELDS = List.of(
            "format",
            "format_options",
            "each",
            "where",
            "time",
            "time_zone",
            "time_format",
            "max_future",
            "columns",
            "key",
            "on_change",
            "silent_for");

    public static final ShapeSettings NONE = new ShapeSettings(
            FormatSettings.JSON,
            null,
            null,
            null,
            null,
            null,
            DEFAULT_MAX_FUTURE,
            Map.of(),
            List.of(),
            SeriesSettings.NONE);

    public static ShapeSettings read(Fields fields) {
        ShapeSettings read = new ShapeSettings(
                FormatSettings.read(fields),
                text(fields, "each"),
                text(fields, "where"),
                text(fields, "time"),
                fields.parsed("time_zone", ShapeSettings::zone).orElse(null),
                text(fields, "time_format"),
                fields.duration("max_future", DEFAULT_MAX_FUTURE, Duration.ZERO, Units.CENTURY),
                fields.textMap("columns"),
                fields.texts("key", List.of()),
                SeriesSettings.read(fields));
        if (read.time == null && (read.timeZone != null || read.timeFormat != null)) {
            throw fields.invalid(
                    read.timeZone != null ? "time_zone" : "time_format", "needs time, which says where the time is");
        }
        if (read.columns.size() > MAX_COLUMNS || read.columns.keySet().stream().anyMatch(String::isBlank)) {
            throw fields.invalid("columns", "must hold at most " + MAX_COLUMNS + " columns, each with a name");
        }
        if (Set.copyOf(read.key).size() < read.key.size()) {
            throw fields.invalid("key", "must not hold a name twice");
        }
        if (read.series.silentFor() != null
                && (read.key.contains(SeriesSettings.SILENT) || read.key.contains(SeriesSettings.LAST_SEEN))) {
            throw fields.invalid(
                    "key", "must not hold silent or last_seen, which are the columns that silent_for adds");
        }
        return read;
    }

    private static @Nullable String text(Fields fields, String key) {
        return fields.parsed(key, text -> text).orElse(null);
    }

    private static ZoneId zone(String text) {
        try {
            return ZoneId.of(text);
        } catch (DateTimeException e) {
            throw Units.expected("a zone such as Europe/Berlin, UTC or +05:30", text);
        }
    }

    /** Whether a record can be anything but one whole entry, as it came. */
    public boolean shapes() {
        return format.isDecodedFirst()
                || each != null
                || where != null
                || time != null
                || !columns.isEmpty()
                || !key.isEmpty()
                || series.keepsState();
    }

    /** The names of the columns that a destination is given, which {@code silent_for} chooses itself. */
    public List<String> columnNames() {
        if (series.silentFor() == null) {
            return List.copyOf(columns.keySet());
        }
        List<String> ofKey = key.isEmpty() ? List.of(SeriesSettings.TOPIC, SeriesSettings.CLIENT) : key;
        return Stream.concat(ofKey.stream(), Stream.of(SeriesSettings.SILENT, SeriesSettings.LAST_SEEN))
                .toList();
    }

    /** Whether records have an index within their entry. */
    public boolean splits() {
        return each != null || format.hasRows();
    }

    /** Whether records have a time of their own, beside that of their arrival. */
    public boolean dates() {
        return time != null || format.name() == FormatSettings.Name.INFLUX;
    }

    /** The fields that are set, as {@link #read} takes them. */
    public ObjectNode toJson() {
        ObjectNode json = format.toJson()
                .put("each", each)
                .put("where", where)
                .put("time", time)
                .put("time_zone", timeZone == null ? null : timeZone.getId())
                .put("time_format", timeFormat)
                .put("max_future", maxFuture.equals(DEFAULT_MAX_FUTURE) ? null : Units.show(maxFuture));
        columns.forEach(json.putObject("columns")::put);
        key.forEach(json.putArray("key")::add);
        return series.addTo(FormatSettings.withoutUnset(json));
    }
}
