package dev.millrace.devices.internal.homeassistant;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.message.TopicFilter;
import dev.millrace.devices.internal.format.Description.Route;
import dev.millrace.devices.internal.format.Findings;
import dev.millrace.devices.internal.format.Findings.Sample;
import dev.millrace.devices.internal.format.Incoming;
import dev.millrace.devices.internal.jinja.JinjaTemplate;
import dev.millrace.devices.internal.jinja.Python;
import dev.millrace.devices.internal.jinja.Scope;
import dev.millrace.devices.internal.jinja.TemplateException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Whether a component is available, by its availability topics and its {@code availability_mode}. */
final class Availability {
    /** Each may be a template that runs for every value. */
    private static final int MAX_TOPICS = 32;

    private static final String ONLINE = "online";
    private static final String OFFLINE = "offline";

    /** @param meaning the same for all signals that always agree */
    private record Signal(
            TopicFilter topic, @Nullable JinjaTemplate template, String online, String offline, String meaning) {
        /** Null if the message says neither. */
        @Nullable
        String verdict(Incoming incoming) {
            try {
                String text = template == null
                        ? incoming.text()
                        : Python.text(template.render(new Scope(incoming::text, incoming::json, incoming.time())))
                                .strip();
                return text.equals(online) ? ONLINE : text.equals(offline) ? OFFLINE : null;
            } catch (TemplateException e) {
                return null;
            }
        }
    }

    private final List<Signal> signals = new ArrayList<>();

    /** For each signal, the key under which its last verdict is remembered. */
    private final List<String> keys;

    private final String mode;

    Availability(EntityOptions options, Function<String, JinjaTemplate> compiler) {
        add(options.topic("availability_topic"), options.template("availability_template"), options, compiler);
        if (options.list("availability").size() > MAX_TOPICS) {
            throw new InvalidInputException("an entity may have at most " + MAX_TOPICS + " availability topics");
        }
        for (JsonNode entry : options.list("availability")) {
            EntityOptions own = new EntityOptions(entry, null);
            add(new EntityOptions(entry, options).topic("topic"), own.template("value_template"), own, compiler);
        }
        JsonNode given = options.get("availability_mode");
        mode = given.isString() && List.of("all", "any").contains(given.stringValue()) ? given.stringValue() : "latest";
        // Where the latest message decides, each signal overwrites what the others said.
        keys = mode.equals("latest")
                ? Collections.nCopies(signals.size(), key(signals))
                : signals.stream().map(signal -> key(List.of(signal))).toList();
    }

    /** The same for two that behave alike. */
    String id() {
        return mode + " " + key(signals);
    }

    private static String key(List<Signal> signals) {
        String meanings = signals.stream().map(Signal::meaning).collect(Collectors.joining("\0"));
        return "available " + UUID.nameUUIDFromBytes(meanings.getBytes(UTF_8));
    }

    private void add(
            @Nullable String topic,
            @Nullable String source,
            EntityOptions options,
            Function<String, JinjaTemplate> compiler) {
        if (topic == null || !Route.isNarrow(topic)) {
            return;
        }
        String online = options.payload("payload_available", ONLINE);
        String offline = options.payload("payload_not_available", OFFLINE);
        JinjaTemplate template;
        try {
            template = source == null ? null : compiler.apply(source);
        } catch (TemplateException e) {
            return; // Whether the device is online stays unknown, which costs no reading.
        }
        signals.add(new Signal(
                TopicFilter.parse(topic),
                template,
                online,
                offline,
                String.join("\0", topic, source, online, offline)));
    }

    /**
     * What shows the device as online or offline, and remembers that where a reading can depend on it.
     *
     * @param stateTopics where a message that says neither is about something else
     * @param mayFill whether any of the component's templates can print a filler
     */
    List<Route> routes(Set<String> stateTopics, boolean mayFill) {
        List<Route> routes = new ArrayList<>();
        for (int i = 0; i < signals.size(); i++) {
            Signal signal = signals.get(i);
            String topic = signal.topic().toString();
            String shown = "availability " + topic;
            boolean shared = stateTopics.contains(topic);
            routes.add(Route.matching(topic, shown, (incoming, report) -> {
                String verdict = signal.verdict(incoming);
                if (verdict != null) {
                    report.online(shown, verdict.equals(ONLINE));
                } else if (shared) {
                    report.declared(shown, null, Sample.at(incoming.time()));
                } else {
                    report.unread("", "it says neither online nor offline");
                }
            }));
            String key = keys.get(i);
            if (mayFill || mode.equals("any")) {
                routes.add(Route.matching(topic, key, (incoming, report) -> {
                    String verdict = signal.verdict(incoming);
                    report.remember(key, verdict != null ? verdict : report.recall(key));
                }));
            }
        }
        return routes;
    }

    /**
     * Whether a value counts for nothing because the component is unavailable. What an earlier message said rules out
     * only a filler: a device that wakes may well send its values before it says that it is online.
     */
    boolean rulesOut(Incoming incoming, Findings report, boolean filler) {
        boolean offlineNow = false;
        boolean onlineNow = false;
        boolean anyOffline = false;
        boolean anyOnline = false;
        for (int i = 0; i < signals.size(); i++) {
            Signal signal = signals.get(i);
            String now = signal.topic().matches(incoming.topic()) ? signal.verdict(incoming) : null;
            offlineNow |= OFFLINE.equals(now);
            onlineNow |= ONLINE.equals(now);
            String last = now == null && (filler || mode.equals("any")) ? report.recall(keys.get(i)) : now;
            anyOffline |= OFFLINE.equals(last);
            anyOnline |= ONLINE.equals(last);
        }
        boolean unavailable = switch (mode) {
            case "all" -> anyOffline;
            case "any" -> anyOffline && !anyOnline;
            default -> anyOffline && !onlineNow;
        };
        return unavailable && (filler || offlineNow);
    }
}
