package dev.millrace.devices.internal.homeassistant;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.message.TopicFilter;
import dev.millrace.devices.internal.format.Decoder;
import dev.millrace.devices.internal.format.Description;
import dev.millrace.devices.internal.format.Description.Entity;
import dev.millrace.devices.internal.format.Description.Identity;
import dev.millrace.devices.internal.format.Description.Route;
import dev.millrace.devices.internal.format.Incoming;
import dev.millrace.devices.internal.format.Report.Counter;
import dev.millrace.devices.internal.format.Report.Sample;
import dev.millrace.devices.internal.format.Value;
import dev.millrace.devices.internal.jinja.Python;
import dev.millrace.devices.internal.jinja.Template;
import dev.millrace.devices.internal.jinja.TemplateException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.StringNode;

/** Collects the entities and routes of a config's components. */
final class Components {
    /** Unlike Python's {@code None}, a state of its own: it is how a fault clears or a preset ends. */
    private static final JsonNode NONE = StringNode.valueOf("none");

    private final Function<String, Template> compiler;
    private final List<Entity> entities = new ArrayList<>();
    private final List<Route> routes = new ArrayList<>();

    Components(Function<String, Template> compiler) {
        this.compiler = compiler;
    }

    Description describe(Identity identity) {
        return new Description(identity, List.copyOf(entities), List.copyOf(routes));
    }

    /** @param place where it was announced, which stands in for a unique id */
    void add(String component, String place, String objectId, Options options) {
        if (component.endsWith("sensor") && options.topic("state_topic") == null) {
            throw new InvalidInputException("a " + component + " needs a state_topic");
        }
        String key = component + " " + Objects.requireNonNullElse(options.text("unique_id"), place);
        String name = Objects.requireNonNullElse(options.text("name"), objectId);
        for (Facet facet : Facet.of(component, options)) {
            String topic = options.topic(facet.topicKey());
            String label = facet.label().isEmpty() ? "" : " " + facet.label();
            if (topic != null) {
                String facetKey = key + label;
                String problem = route(facetKey, topic, facet, options);
                entities.add(new Entity(
                        facetKey, name + label, facet.unit(), topic, problem, component + " " + place + label));
            }
        }
        routeAvailability(options, "availability_topic", "availability_template");
        for (JsonNode signal : options.list("availability")) {
            routeAvailability(new Options(signal, options), "topic", "value_template");
        }
    }

    /** Returns why there can be no route, or null if there now is one. */
    private @Nullable String route(String key, String topic, Facet facet, Options options) {
        if (!TopicFilter.isTopic(topic)) {
            return "a state topic with wildcards is not supported";
        }
        try {
            routes.add(new Route(topic, key, decoder(key, facet.template(options), reading(facet, options))));
            return null;
        } catch (TemplateException e) {
            return "the template cannot be used: " + e.getMessage();
        }
    }

    private Decoder decoder(String key, @Nullable String template, Function<JsonNode, @Nullable Value> reading) {
        Template compiled = compile(template);
        return (incoming, report) -> {
            // Checked first, or a template's default would turn "unavailable" into zero.
            if (compiled != null && incoming.isAbsent()) {
                return;
            }
            try {
                report.declared(key, reading.apply(state(compiled, incoming)), Sample.at(incoming.time()));
            } catch (TemplateException e) {
                if (!e.valueAbsent()) {
                    report.failed(key, "the template failed: " + e.getMessage());
                }
            }
        };
    }

    private @Nullable Template compile(@Nullable String source) {
        return source == null ? null : compiler.apply(source);
    }

    private static JsonNode state(@Nullable Template template, Incoming incoming) {
        return template == null
                ? StringNode.valueOf(incoming.text())
                : template.render(incoming::text, incoming::json, incoming.time());
    }

    private static Function<JsonNode, @Nullable Value> reading(Facet facet, Options options) {
        if (!facet.onOff()) {
            return facet.unit() != null ? Components::measurement : Components::anyState;
        }
        String on = options.payload("state_on", options.payload("payload_on", "ON"));
        String off = options.payload("state_off", options.payload("payload_off", "OFF"));
        return state -> {
            String text = Python.text(state).strip();
            return text.equals(on) || text.equals(off) ? Value.of(text.equals(on)) : null;
        };
    }

    private static @Nullable Value measurement(JsonNode state) {
        return state.isContainer() ? Value.parse(Python.text(state)) : Value.of(state);
    }

    private static @Nullable Value anyState(JsonNode state) {
        return state.equals(NONE) ? new Value(null, NONE.stringValue()) : measurement(state);
    }

    private void routeAvailability(Options options, String topicKey, String templateKey) {
        String topic = options.topic(topicKey);
        if (topic == null) {
            return;
        }
        String online = options.payload("payload_available", "online");
        String offline = options.payload("payload_not_available", "offline");
        Template template;
        try {
            template = compile(options.template(templateKey));
        } catch (TemplateException e) {
            return; // Whether the device is online stays unknown, which costs no reading.
        }
        String signal = "availability " + topic;
        routes.add(new Route(topic, signal, (incoming, report) -> {
            try {
                String text = Python.text(state(template, incoming)).strip();
                if (text.equals(online) || text.equals(offline)) {
                    report.online(signal, text.equals(online));
                }
            } catch (TemplateException e) {
                report.count(Counter.UNREADABLE_MESSAGES);
            }
        }));
    }
}
