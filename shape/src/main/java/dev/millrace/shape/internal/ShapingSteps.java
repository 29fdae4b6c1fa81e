package dev.millrace.shape.internal;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.Nearest;
import dev.millrace.core.internal.destination.TargetRequest;
import dev.millrace.core.internal.record.FormatSettings;
import dev.millrace.core.internal.record.ShapeSettings;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.core.internal.template.TopicSelector;
import dev.millrace.shape.internal.expression.ExpressionNames;
import dev.millrace.shape.internal.expression.ShapeExpression;
import dev.millrace.shape.internal.format.CborFormat;
import dev.millrace.shape.internal.format.CsvFormat;
import dev.millrace.shape.internal.format.LineProtocol;
import dev.millrace.shape.internal.format.MessagePackFormat;
import dev.millrace.shape.internal.format.PayloadFormat;
import dev.millrace.shape.internal.format.ProtobufFormat;
import dev.millrace.shape.internal.tree.FieldSelection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An integration's shaping, compiled: all that is the same for each of its entries. */
final class ShapingSteps {
    final ShapeSettings settings;
    final @Nullable PayloadFormat format;
    final ExpressionNames names;
    final FieldSelection selection = new FieldSelection();
    final @Nullable ShapeExpression each;
    final @Nullable ShapeExpression where;
    final @Nullable ShapeExpression time;
    final RecordTimes times;
    final Map<String, ShapeExpression> columns = new LinkedHashMap<>();
    final TopicSelector topics;

    /** The names in the key that are levels of the topic. */
    final Set<String> keyLevels;

    /** The fields name the one that is at fault. */
    ShapingSteps(TargetRequest request, Fields fields) {
        this.settings = request.shape();
        this.topics = request.topics();
        this.format = format(settings.format(), fields);
        this.names = new ExpressionNames(request, selection, Set.of("columns"));
        this.each = optional(
                "each", settings.each(), new ExpressionNames(request, selection, Set.of("columns", "item")), fields);
        this.where = optional("where", settings.where(), names, fields);
        this.time = optional("time", settings.time(), names, fields);
        this.times = fields.blaming("time_format", () -> new RecordTimes(settings));
        settings.columns().forEach((name, text) -> columns.put(name, compile("columns." + name, text, names, fields)));
        this.keyLevels = topics.names().stream()
                .filter(level -> !columns.containsKey(level))
                .collect(Collectors.toSet());
        settings.key().forEach(name -> checkKey(name, fields));
    }

    private static @Nullable PayloadFormat format(FormatSettings settings, Fields fields) {
        return switch (settings.name()) {
            case JSON, TEXT -> null;
            case CSV -> new CsvFormat(settings);
            case INFLUX -> new LineProtocol(settings.precision());
            case CBOR -> new CborFormat();
            case MSGPACK -> new MessagePackFormat();
            case PROTOBUF -> new ProtobufFormat(settings, fields);
        };
    }

    private static @Nullable ShapeExpression optional(
            String field, @Nullable String text, ExpressionNames names, Fields fields) {
        return text == null ? null : compile(field, text, names, fields);
    }

    private static ShapeExpression compile(String field, String text, ExpressionNames names, Fields fields) {
        return fields.blaming(field, () -> ShapeExpression.compile(field, text, names));
    }

    /** Without {@code columns}, any other name is a field of the item or the payload. */
    private void checkKey(String name, Fields fields) {
        if (keyLevels.contains(name) || columns.containsKey(name)) {
            return;
        }
        if (!columns.isEmpty()) {
            List<String> known =
                    Stream.concat(columns.keySet().stream(), keyLevels.stream()).toList();
            throw fields.invalid(
                    "key",
                    "names " + quote(name) + ", which is neither a column nor a named level."
                            + Nearest.hint(name, known));
        }
        if (each == null) {
            selection.add(List.of(name));
        }
    }
}
