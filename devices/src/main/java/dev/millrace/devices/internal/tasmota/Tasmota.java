package dev.millrace.devices.internal.tasmota;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.message.TopicFilter;
import dev.millrace.devices.internal.format.Description;
import dev.millrace.devices.internal.format.Description.Identity;
import dev.millrace.devices.internal.format.Description.Route;
import dev.millrace.devices.internal.format.DeviceNames;
import dev.millrace.devices.internal.format.Format;
import dev.millrace.devices.internal.format.Incoming;
import dev.millrace.devices.internal.format.ReadingDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Tasmota. A device is known by its full topic less the prefix, not by its MAC address: it reports for some seconds
 * before it announces itself, if it ever does, and its id must not change when it does.
 */
public final class Tasmota implements Format {
    private static final TopicFilter CONFIG = TopicFilter.parse("tasmota/discovery/+/config");
    private static final Pattern PREFIX_FIRST = Pattern.compile("(?:tele|stat)/([^/]+)/([A-Z]+\\d*)");
    private static final Pattern PREFIX_SECOND = Pattern.compile("([^/]+)/(?:tele|stat)/([A-Z]+\\d*)");
    private static final int MAX_RELAYS = 32;
    private static final int ID_DIGITS = 6;

    @Override
    public String name() {
        return "tasmota";
    }

    @Override
    public boolean announcesOn(String topic) {
        return CONFIG.matches(topic);
    }

    @Override
    public Announcement announcement(Incoming incoming) {
        return new Announcement(TopicFilter.levelsOf(incoming.topic()).get(2), incoming.config());
    }

    @Override
    public Description describe(String mac, String config) {
        JsonNode json = Incoming.parseConfig(config);
        String topic = DeviceNames.of(json.path("t"));
        if (topic == null) {
            throw new InvalidInputException("the config needs the device's topic, \"t\"");
        }
        String fullTopic = text(json.path("ft"), "%prefix%/%topic%/")
                .replace("%topic%", topic)
                .replace("%hostname%", text(json.path("hn"), ""))
                .replace("%id%", mac.substring(Math.max(0, mac.length() - ID_DIGITS)));
        if (!TopicFilter.isTopic(fullTopic)) {
            throw new InvalidInputException("the full topic " + quote(fullTopic) + " is not a topic");
        }
        Messages messages = new Messages(
                text(json.path("state").path(1), "ON"),
                text(json.path("state").path(0), "OFF"),
                text(json.path("onln"), "Online"));
        String stat = under(fullTopic, text(json.path("tp").path(1), "stat"));
        String tele = under(fullTopic, text(json.path("tp").path(2), "tele"));
        List<Route> routes = new ArrayList<>();
        List.of("SENSOR", "STATE", "LWT").forEach(leaf -> route(routes, tele, leaf, messages));
        List.of("RESULT", "POWER", "STATUS8", "STATUS10", "STATUS11")
                .forEach(leaf -> route(routes, stat, leaf, messages));
        for (int relay = 0; relay < MAX_RELAYS; relay++) {
            if (json.path("rl").path(relay).asInt(0) != 0) {
                route(routes, stat, "POWER" + (relay + 1), messages);
            }
        }
        String place = under(fullTopic, "");
        Identity identity = new Identity(
                DeviceNames.deviceId(name(), place),
                text(json.path("dn"), text(json.path("fn").path(0), place)),
                null,
                DeviceNames.of(json.path("md")));
        return new Description(identity, List.of(), routes);
    }

    private static String under(String fullTopic, String prefix) {
        return TopicFilter.levelsOf(fullTopic.replace("%prefix%", prefix)).stream()
                .filter(level -> !level.isEmpty())
                .collect(Collectors.joining("/"));
    }

    private static void route(List<Route> routes, String base, String leaf, Messages messages) {
        routes.add(new Route(base + "/" + leaf, leaf, Objects.requireNonNull(messages.decoder(leaf))));
    }

    private static String text(JsonNode field, String fallback) {
        return Objects.requireNonNullElse(DeviceNames.of(field), fallback);
    }

    @Override
    public @Nullable Recognised recognise(String topic) {
        if (!topic.contains("tele/") && !topic.contains("stat/")) {
            return null;
        }
        Matcher matcher = PREFIX_FIRST.matcher(topic);
        if (!matcher.matches() && !matcher.usePattern(PREFIX_SECOND).matches()) {
            return null;
        }
        String place = matcher.group(1);
        ReadingDecoder decoder = Messages.DEFAULTS.decoder(matcher.group(2));
        return decoder == null ? null : new Recognised(DeviceNames.deviceId(name(), place), place, decoder);
    }
}
