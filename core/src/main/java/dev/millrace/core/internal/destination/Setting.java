package dev.millrace.core.internal.destination;

import dev.millrace.core.internal.settings.Fields;
import dev.millrace.core.internal.settings.Units;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** A field that a destination adds to an integration: how it is read, written and described. */
public final class Setting<T> {
    private static final JsonNodeFactory JSON = JsonNodeFactory.instance;

    public static final Setting<String> USERNAME =
            text("username", "Username", "It beats the one in the URI.").harmlessElsewhere();
    public static final Setting<String> PASSWORD =
            secretText("password", "Password", "It beats the one in the URI.").harmlessElsewhere();

    /** What {@code ingest --dest-table} sets. */
    public static final Setting<String> TABLE =
            text("table", "Table", "It is created for you, and gains a column for each new field of the payloads.");

    /** What {@code ingest --latest} sets. */
    public static final Setting<String> LATEST =
            text("latest", "Latest values", "A further table, which holds only the newest record of each key.");

    public static final Setting<Keep> KEEP = new Setting<>(
            "keep",
            schema("string", "Keep", "Rows of the table that are older than this, such as 30d, are deleted."),
            fields -> Keep.read(fields, "keep", Keep.FOREVER),
            keep -> keep.equals(Keep.FOREVER) ? JSON.nullNode() : JSON.stringNode(keep.toString()),
            false);

    public static final Setting<List<RollupSettings>> ROLLUPS = new Setting<>(
            "rollups",
            rollupsSchema(),
            fields -> RollupSettings.read(fields, "rollups"),
            rollups -> rollups.isEmpty() ? JSON.nullNode() : RollupSettings.toJson(rollups),
            false);

    private final String name;
    private final ObjectNode schema;
    private final Function<Fields, T> reader;
    private final Function<T, JsonNode> writer;
    private final boolean harmlessElsewhere;

    private Setting(
            String name,
            ObjectNode schema,
            Function<Fields, T> reader,
            Function<T, JsonNode> writer,
            boolean harmlessElsewhere) {
        this.name = name;
        this.schema = schema;
        this.reader = reader;
        this.writer = writer;
        this.harmlessElsewhere = harmlessElsewhere;
    }

    /** One line, without the spaces around it. It is empty unless it is set. */
    public static Setting<String> text(String name, String label, String help) {
        return anyText(
                name,
                schema("string", label, help),
                fields -> fields.text(name, "").strip());
    }

    /** Taken as it is written, and never shown again. */
    public static Setting<String> secretText(String name, String label, String help) {
        return anyText(name, schema("string", label, help).put("writeOnly", true), fields -> fields.text(name, ""));
    }

    /** Lines in a language that has a use of its own for placeholders, so the environment is not read. */
    public static Setting<String> code(String name, String language, String label, String help) {
        return anyText(name, schema("string", label, help).put("format", language), fields -> {
            String text = fields.verbatim(name);
            return text == null || text.isBlank() ? "" : text;
        });
    }

    private static Setting<String> anyText(String name, ObjectNode schema, Function<Fields, String> reader) {
        return new Setting<>(
                name, schema, reader, text -> text.isEmpty() ? JSON.nullNode() : JSON.stringNode(text), false);
    }

    public static Setting<Integer> integer(String name, int fallback, int min, int max, String label, String help) {
        ObjectNode schema = schema("integer", label, help)
                .put("default", fallback)
                .put("minimum", min)
                .put("maximum", max);
        return new Setting<>(name, schema, fields -> fields.integer(name, fallback, min, max), JSON::numberNode, false);
    }

    public static Setting<Duration> duration(String name, Duration fallback, Duration max, String label, String help) {
        return new Setting<>(
                name,
                schema("string", label, help + " At most " + Units.show(max) + ".")
                        .put("default", Units.show(fallback)),
                fields -> fields.duration(name, fallback, Duration.ofMillis(1), max),
                value -> JSON.stringNode(Units.show(value)),
                false);
    }

    /** Users write the constants in any case. */
    public static <E extends Enum<E>> Setting<E> choice(String name, E fallback, String label, String help) {
        ObjectNode schema = schema("string", label, help).put("default", Units.show(fallback));
        ArrayNode choices = schema.putArray("enum");
        Stream.of(fallback.getDeclaringClass().getEnumConstants())
                .map(Units::show)
                .forEach(choices::add);
        return new Setting<>(
                name,
                schema,
                fields -> fields.choice(name, fallback),
                value -> JSON.stringNode(Units.show(value)),
                false);
    }

    /** Names of the user's own, each with a text. Like {@link #secretText}, it is never shown again. */
    public static Setting<Map<String, String>> secretPairs(String name, String label, String help) {
        ObjectNode schema = schema("object", label, help).put("writeOnly", true);
        schema.putObject("additionalProperties").put("type", "string");
        Function<Map<String, String>, JsonNode> writer = pairs -> {
            ObjectNode json = JSON.objectNode();
            pairs.forEach(json::put);
            return pairs.isEmpty() ? JSON.nullNode() : json;
        };
        return new Setting<>(name, schema, fields -> fields.textMap(name), writer, false);
    }

    private static ObjectNode rollupsSchema() {
        ObjectNode schema = schema(
                "array",
                "Rollups",
                "Further tables, with the count, minimum, maximum and mean of each number over time.");
        ObjectNode item = schema.putObject("items").put("type", "object");
        item.putArray("required").add("every");
        item.putObject("properties")
                .set("every", schema("string", "Every", "The length of a bucket, such as 1h."))
                .set("keep", schema("string", "Keep", "For how long, such as 2y or forever. Else as the table."));
        return schema;
    }

    private static ObjectNode schema(String type, String label, String help) {
        return JSON.objectNode().put("type", type).put("title", label).put("description", help);
    }

    /** It changes nothing in what lands, so a destination that has no use for it warns instead of refusing. */
    public Setting<T> harmlessElsewhere() {
        return new Setting<>(name, schema, reader, writer, true);
    }

    public String name() {
        return name;
    }

    public boolean isSecret() {
        return schema.has("writeOnly");
    }

    /** In JSON Schema. */
    public ObjectNode describe() {
        return schema.deepCopy();
    }

    boolean isHarmlessElsewhere() {
        return harmlessElsewhere;
    }

    T read(Fields fields) {
        return reader.apply(fields);
    }

    /** The value in the one form that is stored and shown. */
    JsonNode normalized(Fields fields) {
        return writer.apply(read(fields));
    }

    boolean isChangedIn(Fields fields) {
        return !normalized(fields).equals(normalized(Fields.of(JSON.objectNode())));
    }
}
