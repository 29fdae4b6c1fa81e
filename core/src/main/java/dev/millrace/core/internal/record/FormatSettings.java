package dev.millrace.core.internal.record;

import dev.millrace.core.internal.settings.Fields;
import dev.millrace.core.internal.settings.Units;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * An integration's {@code format}, with its {@code format_options}.
 *
 * @param columns of CSV that has no header row
 * @param precision of the times in line protocol
 * @param message the name of a protobuf type
 */
public record FormatSettings(
        Name name,
        List<String> columns,
        @Nullable Character delimiter,
        @Nullable Character decimal,
        Precision precision,
        @Nullable Path descriptorFile,
        @Nullable String message) {
    public static final FormatSettings JSON =
            new FormatSettings(Name.JSON, List.of(), null, null, Precision.NS, null, null);

    private static final Map<String, Name> FORMAT_OF_OPTION = Map.of(
            "columns", Name.CSV,
            "delimiter", Name.CSV,
            "decimal", Name.CSV,
            "precision", Name.INFLUX,
            "descriptor_file", Name.PROTOBUF,
            "message", Name.PROTOBUF);

    public enum Name {
        JSON,
        TEXT,
        CSV,
        INFLUX,
        CBOR,
        MSGPACK,
        PROTOBUF
    }

    /** The unit of a number since 1970. */
    public enum Precision {
        S(0),
        MS(3),
        US(6),
        NS(9);

        private final int digits;

        Precision(int digits) {
            this.digits = digits;
        }

        /** How many of its digits come after the second. */
        public int digits() {
            return digits;
        }
    }

    static FormatSettings read(Fields fields) {
        Name name = fields.choice("format", Name.JSON);
        Fields options = fields.section("format_options");
        FormatSettings read = new FormatSettings(
                name,
                options.texts("columns", List.of()),
                delimiter(options),
                options.parsed("decimal", FormatSettings::decimal).orElse(null),
                options.choice("precision", Precision.NS),
                options.path("descriptor_file").orElse(null),
                options.parsed("message", text -> text).orElse(null));
        options.rejectUnknown();
        FORMAT_OF_OPTION.forEach((option, format) -> {
            if (options.has(option) && format != name) {
                throw options.invalid(option, "needs format: " + Units.show(format));
            }
            if (!options.has(option) && format == name && name == Name.PROTOBUF) {
                throw options.invalid(option, "is required for protobuf");
            }
        });
        if (read.delimiter != null && read.delimiter.equals(read.decimal)) {
            throw options.invalid("decimal", "must differ from the delimiter");
        }
        return read;
    }

    private static @Nullable Character delimiter(Fields options) {
        String text = options.text("delimiter", "");
        if (text.equals("\\t") || text.equalsIgnoreCase("tab")) {
            return '\t';
        }
        if (!text.matches("[^\"\r\n]?") || text.length() > 1) {
            throw options.invalid("delimiter", "must be one character other than a quote, or the word tab");
        }
        return text.isEmpty() ? null : text.charAt(0);
    }

    private static Character decimal(String text) {
        if (!text.equals(".") && !text.equals(",")) {
            throw Units.expected("\".\" or \",\"", text);
        }
        return text.charAt(0);
    }

    /** Whether a payload means nothing until all of it is decoded. */
    public boolean isDecodedFirst() {
        return name != Name.JSON && name != Name.TEXT;
    }

    /** Whether a payload holds any number of records. */
    public boolean hasRows() {
        return name == Name.CSV || name == Name.INFLUX;
    }

    ObjectNode toJson() {
        ObjectNode options = JsonNodeFactory.instance
                .objectNode()
                .put("delimiter", Objects.toString(delimiter, null))
                .put("decimal", Objects.toString(decimal, null))
                .put("precision", precision == Precision.NS ? null : Units.show(precision))
                .put("descriptor_file", Objects.toString(descriptorFile, null))
                .put("message", message);
        columns.forEach(options.putArray("columns")::add);
        return JsonNodeFactory.instance
                .objectNode()
                .put("format", name == Name.JSON ? null : Units.show(name))
                .set("format_options", withoutUnset(options));
    }

    static ObjectNode withoutUnset(ObjectNode json) {
        return json.removeIf(value -> value.isNull() || (value.isContainer() && value.isEmpty()));
    }
}
