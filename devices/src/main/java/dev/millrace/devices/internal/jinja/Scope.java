package dev.millrace.devices.internal.jinja;

import static dev.millrace.core.internal.Printable.quote;

import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.StringNode;

/** What a template sees while it runs on one message, and what it has done there. It is used once. */
public final class Scope {
    static final String VALUE = "value";
    static final String VALUE_JSON = "value_json";

    private static final String UNKNOWN = "unknown";

    /** The state of an entity that has had none. It is told from a device's own "unknown" by identity. */
    private static final JsonNode NO_STATE = StringNode.valueOf(UNKNOWN);

    private final Supplier<String> payload;
    private final Supplier<JsonNode> json;
    private final long arrival;
    private Map<String, JsonNode> variables = Map.of();
    private Map<String, JsonNode> attributes = Map.of();
    private @Nullable String state;
    private JsonNode output = MissingNode.getInstance();
    private boolean readState;
    private boolean lacking;

    /**
     * For one message.
     *
     * @param json the payload parsed, or the missing node if it is not JSON
     * @param arrival what {@code now()} is, since a message must give the same result whenever it is read
     */
    public Scope(Supplier<String> payload, Supplier<JsonNode> json, long arrival) {
        this.payload = payload;
        this.json = json;
        this.arrival = arrival;
    }

    /** Gives it those of {@link JinjaTemplate#CONFIG_VARIABLES} that an entity has, and {@code this.state} if it is known. */
    public Scope ofEntity(Map<String, JsonNode> configVariables, @Nullable String lastState) {
        variables = configVariables;
        state = lastState;
        return this;
    }

    /** Gives it what {@code state_attr} finds for the entity itself. */
    public Scope withAttributes(Map<String, JsonNode> known) {
        attributes = known;
        return this;
    }

    /** Whether the template came to {@code this.state}. */
    public boolean hasReadState() {
        return readState;
    }

    /** Whether it printed {@code this.state} without having been given one. */
    public boolean hasPrintedNoState() {
        return readState && state == null && Python.text(output).contains(UNKNOWN);
    }

    /** Whether the template looked for something that the message lacks, so that what it printed may be a filler. */
    public boolean isLacking() {
        return lacking;
    }

    void noteLacking() {
        lacking = true;
    }

    JsonNode state() {
        readState = true;
        return state == null ? NO_STATE : Python.of(state);
    }

    JsonNode attribute(String name) {
        JsonNode value = attributes.get(name);
        // Home Assistant has more attributes, so taking an unknown one for None would be a guess.
        if (value == null) {
            throw new TemplateException("the attribute " + quote(name) + " is not supported");
        }
        return value;
    }

    @SuppressWarnings("ReferenceEquality")
    static boolean isNoState(JsonNode value) {
        return value == NO_STATE;
    }

    JsonNode now() {
        return Moment.of(Instant.ofEpochMilli(arrival)).node();
    }

    JsonNode variable(String name) {
        JsonNode value = variables.get(name);
        if (value == null) {
            value = switch (name) {
                case VALUE -> Python.of(payload.get());
                case VALUE_JSON -> json.get();
                default -> MissingNode.getInstance();
            };
        }
        lacking |= value.isMissingNode();
        return value;
    }

    void assign(String name, JsonNode value) {
        variables = new HashMap<>(variables);
        variables.put(name, value);
    }

    void print(JsonNode value) {
        output = output.isMissingNode() ? value : Python.of(Python.text(output) + Python.text(value));
    }

    JsonNode output() {
        return output;
    }
}
