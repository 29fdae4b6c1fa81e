package dev.millrace.devices.internal.homeassistant;

import dev.millrace.core.internal.message.TopicFilter;
import dev.millrace.devices.internal.format.Description.Route;
import dev.millrace.devices.internal.format.Findings;
import dev.millrace.devices.internal.format.Findings.Sample;
import dev.millrace.devices.internal.format.Incoming;
import dev.millrace.devices.internal.format.ReadingValue;
import dev.millrace.devices.internal.jinja.JinjaTemplate;
import dev.millrace.devices.internal.jinja.Python;
import dev.millrace.devices.internal.jinja.Scope;
import dev.millrace.devices.internal.jinja.TemplateException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.NullNode;
import tools.jackson.databind.node.StringNode;

/** Reads one component's messages: the template, the component's own step after it, and its availability. */
final class ComponentReader {
    /** A facet that a config has made ready. */
    record Part(
            Facet facet,
            String key,
            String name,
            String topic,
            @Nullable JinjaTemplate template,
            Interpreter interpreter) {}

    /** The attributes that a template may compute with, by the label of their facet. */
    private static final Map<String, String> ATTRIBUTES =
            Map.of("position", "current_position", "tilt", "current_tilt_position");

    private final List<Part> parts;
    private final Availability availability;
    private final Map<String, JsonNode> variables;

    /** The part whose value is {@code this.state}. */
    private final @Nullable Part main;

    private final boolean keepsState;
    private final @Nullable String friendlyName;

    /** The attribute of each part whose last value a template reads, by the part's key. */
    private final Map<String, String> keptAttributes;

    ComponentReader(
            List<Part> parts,
            Availability availability,
            Map<String, JsonNode> variables,
            @Nullable String friendlyName) {
        this.parts = List.copyOf(parts);
        this.availability = availability;
        this.variables = variables;
        Part unlabelled = part("");
        main = unlabelled != null ? unlabelled : part("mode");
        keepsState = anyTemplate(JinjaTemplate::computesWithState);
        this.friendlyName = friendlyName;
        Map<String, String> kept = new HashMap<>();
        ATTRIBUTES.forEach((label, attribute) -> {
            Part part = part(label);
            if (part != null && anyTemplate(template -> template.attributes().contains(attribute))) {
                kept.put(part.key(), attribute);
            }
        });
        keptAttributes = Map.copyOf(kept);
    }

    private @Nullable Part part(String label) {
        return parts.stream()
                .filter(part -> part.facet().label().equals(label))
                .findFirst()
                .orElse(null);
    }

    private boolean anyTemplate(Predicate<JinjaTemplate> test) {
        return parts.stream().anyMatch(part -> part.template() != null && test.test(part.template()));
    }

    List<Route> routes(Set<String> stateTopics) {
        List<Route> routes = new ArrayList<>();
        for (Part part : parts) {
            routes.add(Route.matching(part.topic(), part.key(), (incoming, report) -> decode(part, incoming, report)));
        }
        routes.addAll(availability.routes(stateTopics, anyTemplate(JinjaTemplate::mayFill)));
        return routes;
    }

    private void decode(Part part, Incoming incoming, Findings report) {
        try {
            ReadingValue value = read(part, incoming, report, true);
            report.declared(part.key(), value, Sample.at(incoming.time()));
        } catch (Printed.NoSuchState e) {
            report.unread(part.name(), String.valueOf(e.getMessage()));
        } catch (TemplateException e) {
            if (e.valueAbsent()) {
                report.declared(part.key(), null, Sample.at(incoming.time()));
            } else {
                report.failed(part.key(), "the template failed: " + e.getMessage());
            }
        }
    }

    /** @param own false where another part asks */
    private @Nullable ReadingValue read(Part part, Incoming incoming, Findings report, boolean own) {
        JinjaTemplate template = part.template();
        Scope scope = null;
        String last = keepsState && main != null ? report.recall(main.key()) : null;
        if (template != null) {
            // Checked first, or a template's default would turn "unavailable" into zero.
            if (template.readsPayload() && incoming.isAbsent()) {
                return null;
            }
            scope = new Scope(incoming::text, incoming::json, incoming.time()).ofEntity(variables, last);
            if (!template.attributes().isEmpty()) {
                scope = scope.withAttributes(attributes(report));
            }
        }
        Printed printed = template == null || scope == null ? Printed.of(incoming) : Printed.of(template.render(scope));
        boolean readState = scope != null && scope.hasReadState();
        if (scope != null && scope.hasPrintedNoState()) {
            return null;
        }
        if (availability.rulesOut(incoming, report, scope != null && scope.isLacking())) {
            throw new Printed.NoSuchState("the entity is unavailable");
        }
        ReadingValue value = part.interpreter().read(printed, label -> latest(label, part, incoming, report));
        if (value == null || (readState && keepsState && isSame(value, Objects.requireNonNullElse(last, "0")))) {
            return null;
        }
        if (own && keptAttributes.containsKey(part.key())) {
            report.remember(part.key(), States.plain(Objects.requireNonNull(value.number())));
        } else if (own && part.facet().kept() != null) {
            report.remember(part.key(), part.facet().kept().apply(value));
        } else if (own && keepsState && part.equals(main)) {
            report.remember(part.key(), value.text() != null ? value.text() : printed.text());
        }
        return value;
    }

    private Map<String, JsonNode> attributes(Findings report) {
        Map<String, JsonNode> attributes = new HashMap<>();
        if (friendlyName != null) {
            attributes.put("friendly_name", StringNode.valueOf(friendlyName));
        }
        keptAttributes.forEach((key, attribute) -> {
            JsonNode last = Python.parseJson(Objects.requireNonNullElse(report.recall(key), "null"));
            attributes.put(attribute, last.isNumber() ? last : NullNode.getInstance());
        });
        return attributes;
    }

    /** A template that falls back on the entity's state has nothing new to say. No state at all comes out as zero. */
    private static boolean isSame(ReadingValue value, String state) {
        return state.equals(value.text()) || value.equals(ReadingValue.parse(state));
    }

    private @Nullable String latest(String label, Part asking, Incoming incoming, Findings report) {
        Part other = part(label);
        Function<ReadingValue, String> kept =
                other == null ? null : other.facet().kept();
        if (other == null || kept == null) {
            return null;
        }
        try {
            ReadingValue value =
                    !other.equals(asking) && TopicFilter.parse(other.topic()).matches(incoming.topic())
                            ? read(other, incoming, report, false)
                            : null;
            return value != null ? kept.apply(value) : report.recall(other.key());
        } catch (Printed.NoSuchState | TemplateException toldByItsOwnRoute) {
            return report.recall(other.key());
        }
    }
}
