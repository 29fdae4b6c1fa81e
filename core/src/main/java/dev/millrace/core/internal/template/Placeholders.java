package dev.millrace.core.internal.template;

import static dev.millrace.core.internal.template.Placeholder.Type.BIGINT;
import static dev.millrace.core.internal.template.Placeholder.Type.BOOLEAN;
import static dev.millrace.core.internal.template.Placeholder.Type.BYTES;
import static dev.millrace.core.internal.template.Placeholder.Type.INTEGER;
import static dev.millrace.core.internal.template.Placeholder.Type.PAYLOAD_FIELD;
import static dev.millrace.core.internal.template.Placeholder.Type.TEXT;
import static dev.millrace.core.internal.template.Placeholder.Type.TIME;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.Nearest;
import dev.millrace.core.internal.Printable;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.record.Payload;
import dev.millrace.core.internal.record.ShapeSettings;
import dev.millrace.core.internal.value.JsonValue;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** The placeholders that one integration's templates may use. */
public final class Placeholders {
    private final TopicSelector topics;
    private final Map<String, String> metadata;
    private final ShapeSettings shape;
    private final Map<String, Placeholder> messageFields = new TreeMap<>();
    private final Map<String, Placeholder> eventFields = new TreeMap<>();

    /** For an integration that shapes nothing. */
    public Placeholders(
            String integrationName, TopicSelector topics, Map<String, String> metadata, String executorNode) {
        this(integrationName, topics, metadata, executorNode, ShapeSettings.NONE);
    }

    /** @param executorNode the node that runs the integration */
    public Placeholders(
            String integrationName,
            TopicSelector topics,
            Map<String, String> metadata,
            String executorNode,
            ShapeSettings shape) {
        this.topics = topics;
        this.shape = shape;
        this.metadata = new HashMap<>(metadata);
        this.metadata.put("integrationName", integrationName);
        for (Map<String, Placeholder> fields : List.of(messageFields, eventFields)) {
            addCommonFields(fields, executorNode);
        }
        addMessageFields(messageFields);
        addEventFields(eventFields);
    }

    private static void addCommonFields(Map<String, Placeholder> to, String executorNode) {
        add(to, "id", TEXT, (record, payload) -> record.id());
        add(to, "ts", BIGINT, (record, payload) -> record.entry().time());
        add(to, "time", TIME, (record, payload) -> record.time());
        add(to, "clientId", TEXT, (record, payload) -> record.entry().client().id());
        add(to, "username", TEXT, (record, payload) -> record.entry().client().username());
        add(
                to,
                "clientCertCn",
                TEXT,
                (record, payload) -> record.entry().client().certificateCn());
        add(to, "node", TEXT, (record, payload) -> record.entry().node());
        add(to, "tbmqNode", TEXT, (record, payload) -> record.entry().node());
        add(to, "executorNode", TEXT, (record, payload) -> executorNode);
        add(to, "tbmqIeNode", TEXT, (record, payload) -> executorNode);
    }

    private static void addMessageFields(Map<String, Placeholder> to) {
        add(to, "eventType", TEXT, (record, payload) -> "PUBLISH_MSG");
        add(to, "topicName", TEXT, (record, payload) -> message(record).topic());
        add(to, "payload", TEXT, (record, payload) -> payload.text());
        add(to, "payloadBytes", BYTES, (record, payload) -> message(record).payload());
        add(to, "qos", INTEGER, (record, payload) -> (long) message(record).qos());
        add(to, "retain", BOOLEAN, (record, payload) -> message(record).retain());
    }

    private static void addEventFields(Map<String, Placeholder> to) {
        add(to, "eventType", TEXT, (record, payload) -> event(record).type().name());
        add(to, "sessionId", TEXT, (record, payload) -> event(record).sessionId());
        add(to, "ipAddress", TEXT, (record, payload) -> event(record).ipAddress());
        addDetails(to, BOOLEAN, "cleanStart");
        addDetails(to, INTEGER, "keepAlive", "protocolVersion");
        addDetails(to, BIGINT, "sessionExpiryInterval");
        addDetails(to, TEXT, "disconnectReason", "subscriptions", "reason", "action", "topic");
    }

    private static void addDetails(Map<String, Placeholder> to, Placeholder.Type type, String... names) {
        for (String name : names) {
            List<Object> path = List.of(name);
            add(to, name, type, (record, payload) -> field(payload, path));
        }
    }

    private static Message message(DataRecord record) {
        return (Message) record.entry();
    }

    private static Event event(DataRecord record) {
        return (Event) record.entry();
    }

    private static @Nullable Object field(@Nullable Payload payload, List<Object> path) {
        Object value = payload == null ? null : payload.at(path);
        return value instanceof JsonValue json ? json.text() : value;
    }

    private static void add(
            Map<String, Placeholder> to,
            String name,
            Placeholder.Type type,
            BiFunction<DataRecord, Payload, @Nullable Object> reader) {
        to.put(name, new Placeholder(name, type, reader));
    }

    /** The names that every message has a value for, as opposed to those of its payload and properties. */
    public List<String> messageNames() {
        List<String> names = withMetadata(messageFields);
        topics.names().forEach(level -> names.add("topic." + level));
        return names;
    }

    public List<String> eventNames() {
        return withMetadata(eventFields);
    }

    private List<String> withMetadata(Map<String, Placeholder> fields) {
        List<String> names = new ArrayList<>(fields.keySet());
        metadata.keySet().stream().sorted().forEach(key -> names.add("metadata." + key));
        if (shape.each() != null) {
            names.add("item");
        }
        shape.columnNames().forEach(column -> names.add("columns." + column));
        return names;
    }

    /** Where the placeholder that opens at {@code start} ends, past its brace; -1 if it is never closed. */
    public static int end(String template, int start) {
        boolean quoted = false;
        for (int i = start; i < template.length(); i++) {
            char c = template.charAt(i);
            if (c == '}' && !quoted) {
                return i + 1;
            } else if (c == '"') {
                quoted = !quoted;
            } else if (c == '\\' && quoted) {
                i++;
            }
        }
        return -1;
    }

    /** Throws {@link InvalidInputException} unless messages have a field of this name. */
    public Placeholder forMessages(String name) {
        if (name.startsWith("payload.") || name.startsWith("payload[")) {
            List<Object> path =
                    JsonPath.parse(name.substring("payload".length())).steps();
            return new Placeholder(name, PAYLOAD_FIELD, (record, payload) -> field(payload, path));
        }
        String property = keyOf(name, "props");
        if (property != null) {
            return new Placeholder(
                    name,
                    TEXT,
                    (record, payload) -> message(record).properties().user(property));
        }
        String level = keyOf(name, "topic");
        if (level != null) {
            if (!topics.names().contains(level)) {
                throw new InvalidInputException(shown(name) + " needs a topic filter with a level written {"
                        + Printable.escape(level) + "}." + Nearest.hint(level, topics.names()));
            }
            return new Placeholder(
                    name,
                    TEXT,
                    (record, payload) -> topics.level(message(record).topic(), level));
        }
        return lookUp(name, messageFields, "messages");
    }

    /** Throws {@link InvalidInputException} unless some type of event has a field of this name. */
    public Placeholder forEvents(String name) {
        return lookUp(name, eventFields, "events");
    }

    /** For a template that messages and events share. What only one kind has is absent in the other. */
    public Placeholder forEither(String name) {
        Placeholder ofEvents = eventFields.get(name);
        if (ofEvents != null && !messageFields.containsKey(name)) {
            return new Placeholder(
                    name,
                    ofEvents.type(),
                    (record, payload) -> record.entry() instanceof Event ? ofEvents.value(record, payload) : null);
        }
        Placeholder ofMessages = forMessages(name);
        Placeholder other = name.startsWith("metadata.") ? ofMessages : ofEvents;
        return new Placeholder(name, ofMessages.type(), (record, payload) -> {
            Placeholder fitting = record.entry() instanceof Event ? other : ofMessages;
            return fitting == null ? null : fitting.value(record, payload);
        });
    }

    private Placeholder lookUp(String name, Map<String, Placeholder> fields, String kind) {
        if (name.equals("item") || name.startsWith("item.") || name.startsWith("item[")) {
            return item(name);
        }
        String column = keyOf(name, "columns");
        if (column != null) {
            return column(name, column);
        }
        String key = keyOf(name, "metadata");
        if (key != null) {
            String value = metadata.get(key);
            return new Placeholder(name, TEXT, (record, payload) -> value);
        }
        Placeholder field = fields.get(name);
        if (field == null) {
            throw new InvalidInputException(
                    kind + " have no field " + shown(name) + "." + Nearest.hint(name, fields.keySet()));
        }
        return field;
    }

    private Placeholder item(String name) {
        if (shape.each() == null) {
            throw new InvalidInputException(shown(name) + " needs each, which makes the items");
        }
        List<Object> path = JsonPath.parse(name.substring("item".length())).steps();
        return new Placeholder(name, PAYLOAD_FIELD, (record, payload) -> field(record.item(), path));
    }

    private Placeholder column(String name, String column) {
        if (!shape.columnNames().contains(column)) {
            throw new InvalidInputException(shown(name) + " needs a column of that name under columns."
                    + Nearest.hint(column, shape.columnNames()));
        }
        List<Object> path = List.of(column);
        return new Placeholder(name, PAYLOAD_FIELD, (record, payload) -> field(record.columns(), path));
    }

    private static @Nullable String keyOf(String name, String group) {
        if (name.equals(group) || name.equals(group + ".")) {
            throw new InvalidInputException(shown(name) + " needs a key, as in ${" + group + ".name}");
        }
        return name.startsWith(group + ".") ? name.substring(group.length() + 1) : null;
    }

    private static String shown(String name) {
        return "${" + Printable.escape(name) + "}";
    }
}
