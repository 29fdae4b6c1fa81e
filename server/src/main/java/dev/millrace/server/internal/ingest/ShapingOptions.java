package dev.millrace.server.internal.ingest;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.record.ShapeSettings;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.core.internal.settings.InvalidFieldException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** An integration's shaping fields, as flags. */
final class ShapingOptions {
    @Option(
            names = "--format",
            paramLabel = "FORMAT",
            description = "json, text, csv, influx, cbor, msgpack or protobuf.")
    private @Nullable String format;

    @Option(
            names = "--format-option",
            paramLabel = "NAME=VALUE",
            description = "Such as delimiter=; or columns=a,b. Repeat it for more.")
    private Map<String, String> formatOptions = new LinkedHashMap<>();

    @Option(names = "--each", paramLabel = "EXPRESSION", description = "Make a record of each element, called item.")
    private @Nullable String each;

    @Option(names = "--where", paramLabel = "EXPRESSION", description = "Keep the records for which this is true.")
    private @Nullable String where;

    @Option(names = "--time", paramLabel = "EXPRESSION", description = "The record's own time.")
    private @Nullable String time;

    @Option(names = "--time-zone", paramLabel = "ZONE", description = "The zone of a time that has none.")
    private @Nullable String timeZone;

    @Option(names = "--time-format", paramLabel = "PATTERN", description = "Such as 'dd.MM.yyyy HH:mm' or epoch_s.")
    private @Nullable String timeFormat;

    @Option(names = "--max-future", paramLabel = "DURATION", description = "How far a time may lie ahead. Default: 1d.")
    private @Nullable String maxFuture;

    @Option(
            names = "--column",
            paramLabel = "NAME=EXPRESSION",
            description = "What a record holds. Repeat it for more.")
    private Map<String, String> columns = new LinkedHashMap<>();

    @Option(names = "--key", paramLabel = "NAME", split = ",", description = "The columns that make one series.")
    private List<String> key = new ArrayList<>();

    @Option(names = "--on-change", description = "Keep a record only if it differs from the last one kept for its key.")
    private boolean onChange;

    @Option(
            names = "--deadband",
            paramLabel = "NUMBER",
            description = "Likewise, ignoring a change no larger than this.")
    private @Nullable String deadband;

    @Option(
            names = "--heartbeat",
            paramLabel = "DURATION",
            description = "Likewise, but keep one anyway after this long.")
    private @Nullable String heartbeat;

    @Option(
            names = "--silent-for",
            paramLabel = "DURATION",
            description = "Instead of messages, record the keys that stay quiet this long.")
    private @Nullable String silentFor;

    ShapeSettings settings() {
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put("format", format)
                .put("each", each)
                .put("where", where)
                .put("time", time)
                .put("time_zone", timeZone)
                .put("time_format", timeFormat)
                .put("max_future", maxFuture)
                .put("silent_for", silentFor);
        if (onChange || deadband != null || heartbeat != null) {
            json.putObject("on_change").put("deadband", deadband).put("heartbeat", heartbeat);
        }
        ObjectNode options = json.putObject("format_options");
        formatOptions.forEach(options::put);
        if (formatOptions.containsKey("columns")) {
            Stream.of(formatOptions.get("columns").split(",", -1))
                    .map(String::strip)
                    .forEach(options.putArray("columns")::add);
        }
        columns.forEach(json.putObject("columns")::put);
        key.forEach(json.putArray("key")::add);
        return asFlags(() -> ShapeSettings.read(Fields.of(json)));
    }

    /** An error names the flag in place of its field. */
    static <T> T asFlags(Supplier<T> reading) {
        try {
            return reading.get();
        } catch (InvalidFieldException e) {
            String message = String.valueOf(e.getMessage());
            if (message.startsWith("on_change.")) {
                throw new InvalidInputException(message.replaceFirst("on_change\\.", "--"), e);
            }
            String flag = "--" + e.field().replace('_', '-').replaceFirst("s$", "");
            throw new InvalidInputException(
                    message.startsWith(e.field())
                            ? flag + message.substring(e.field().length()).replaceFirst("^\\.", " ")
                            : message,
                    e);
        }
    }
}
