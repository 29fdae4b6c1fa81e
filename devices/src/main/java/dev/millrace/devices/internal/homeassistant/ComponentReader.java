package dev.millrace.devices.internal.homeassistant;

import dev.millrace.core.internal.message.TopicFilter;
import dev.millrace.devices.internal.format.Description.Route;
import dev.millrace.devices.internal.format.Findings;
import dev.millrace.devices.internal.format.Findings.Sample;
import dev.millrace.devices.internal.format.Incoming;
import dev.millrace.devices.internal.format.ReadingValue;
import dev.millrace.devices.internal.jinja.JinjaTemplate;
import dev.millrace.devices.internal.jinja.Scope;
import dev.millrace.devices.internal.jinja.TemplateException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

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

    private final List<Part> parts;
    private final Availability availability;
    private final Map<String, JsonNode> variables;

    /** The part whose value is {@code this.state}. */
    private final @Nullable Part main;

    private final boolean keepsState;

    ComponentReader(List<Part> parts, Availability availability, Map<String, JsonNode> variables) {
        this.parts = List.copyOf(parts);
        this.availability = availability;
        this.variables = variables;
        Part unlabelled = part("");
        main = unlabelled != null ? unlabelled : part("mode");
        keepsState = anyTemplate(JinjaTemplate::computesWithState);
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
            if (incoming.isAbsent()) {
                return null;
            }
            scope = new Scope(incoming::text, incoming::json, incoming.time()).ofEntity(variables, last);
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
        if (own && part.facet().kept() != null) {
            report.remember(part.key(), part.facet().kept().apply(value));
        } else if (own && keepsState && part.equals(main)) {
            report.remember(part.key(), value.text() != null ? value.text() : printed.text());
        }
        return value;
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
