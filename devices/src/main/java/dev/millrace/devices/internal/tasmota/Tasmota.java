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

    /** The two usual full topics, which give a device away without its config. */
    private static final Pattern USUAL =
            Pattern.compile("/?(?:(?:tele|stat)/(?<second>[^/]+)|(?<first>[^/]+)/(?:tele|stat))/(?<rest>.+)");

    /** With SetOption89, a bridge's topic gains a level for the device whose values it passes on. */
    private static final Pattern USUAL_BRIDGED = Pattern.compile(
            "/?(?:tele/(?<second>[^/]+)/[^/]+|(?<first>[^/]+)/(?:tele/[^/]+|[^/]+/tele))/(?<rest>[^/]+)");

    private static final Pattern SHORT_ADDRESS = Pattern.compile("/[0-9A-F]{4}(?:_\\d{1,3})?/");
    private static final Pattern LEAF = Pattern.compile("[A-Z][A-Z0-9]*");

    private static final int DIGITS_IN_DEVICE_ID = 6;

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
        String pattern = text(json.path("ft"), "%prefix%/%topic%/").replace("%hostname%", text(json.path("hn"), ""));
        String fullTopic = pattern.replace("%id%", mac);
        if (!TopicFilter.isTopic(fullTopic.replace("%topic%", topic))) {
            throw new InvalidInputException(
                    "the full topic " + quote(fullTopic.replace("%topic%", topic)) + " is not a topic");
        }
        TasmotaMessages messages = new TasmotaMessages(
                text(json.path("state").path(1), "ON"),
                text(json.path("state").path(0), "OFF"),
                text(json.path("onln"), "Online"));
        String telePrefix = text(json.path("tp").path(2), "tele");
        String tele = base(fullTopic, telePrefix, topic);
        String stat = base(fullTopic, text(json.path("tp").path(1), "stat"), topic);

        List<Route> routes = new ArrayList<>();
        List.of("SENSOR", "STATE", "LWT").forEach(leaf -> routes.add(route(tele, leaf, messages)));
        List.of("RESULT", "POWER").forEach(leaf -> routes.add(route(stat, leaf, messages)));
        ReadingDecoder byLeaf =
                (incoming, report) -> messages.decoder(leaf(incoming.topic())).decode(incoming, report);
        routes.add(new Route(tele + "+", "other", byLeaf));
        routes.add(new Route(stat + "+", "other", byLeaf));
        // The config does not tell whether SetOption89 is on. Firmware has had the extra level in two places.
        ReadingDecoder bridged =
                (incoming, report) -> messages.bridged(leaf(incoming.topic())).decode(incoming, report);
        routes.add(new Route(tele + "+/+", "bridged", bridged));
        if (fullTopic.contains("%topic%")) {
            routes.add(new Route(base(fullTopic, telePrefix, topic + "/+") + "+", "bridged", bridged));
        }
        routes.add(Route.supplement("tasmota/discovery/" + mac + "/sensors", SensorUnits.KEY, SensorUnits::remember));

        String place = place(pattern, topic, mac, tele);
        Identity identity = new Identity(
                DeviceNames.deviceId(name(), place),
                text(json.path("dn"), text(json.path("fn").path(0), place)),
                null,
                DeviceNames.of(json.path("md")));
        return new Description(identity, List.of(), routes);
    }

    /** What the firmware puts before a topic's last level. */
    private static String base(String fullTopic, String prefix, String topic) {
        String base =
                fullTopic.replace("%prefix%", prefix).replace("%topic%", topic).replace("//", "/");
        return base.endsWith("/") ? base : base + "/";
    }

    /** Stored ids have six digits for {@code %id%}, except where the topic gives the device away with all twelve. */
    private String place(String pattern, String topic, String mac, String tele) {
        Recognised unannounced = recognise(tele + "LWT");
        String id = unannounced != null ? mac : mac.substring(Math.max(0, mac.length() - DIGITS_IN_DEVICE_ID));
        return TopicFilter.levelsOf(base(pattern.replace("%id%", id), "", topic)).stream()
                .filter(level -> !level.isEmpty())
                .collect(Collectors.joining("/"));
    }

    private static Route route(String base, String leaf, TasmotaMessages messages) {
        return new Route(base + leaf, leaf, messages.decoder(leaf));
    }

    private static String text(JsonNode field, String fallback) {
        return Objects.requireNonNullElse(DeviceNames.of(field), fallback);
    }

    private static String leaf(String topic) {
        return topic.substring(topic.lastIndexOf('/') + 1);
    }

    @Override
    public List<String> familiesOf(String topic) {
        int last = topic.lastIndexOf('/') + 1;
        if (last == 0 || last == topic.length() || !Character.isUpperCase(topic.charAt(last))) {
            return List.of();
        }
        String siblings = topic.substring(0, last) + "+";
        List<String> families = new ArrayList<>(List.of(siblings));
        if (TasmotaMessages.BRIDGED.contains(leaf(topic))) {
            for (int from = topic.indexOf('/') + 1; from < last; from = topic.indexOf('/', from) + 1) {
                families.add(siblings.substring(0, from) + "+" + siblings.substring(topic.indexOf('/', from)));
            }
        }
        return families;
    }

    @Override
    public @Nullable Recognised recognise(String topic) {
        if (!hasPrefix(topic)) {
            return null;
        }
        String leaf = leaf(topic);
        boolean mayBeBridged = TasmotaMessages.BRIDGED.contains(leaf);
        Matcher matcher = USUAL.matcher(topic);
        if (matcher.matches()
                && matcher.group("rest").equals(leaf)
                && (mayBeBridged || LEAF.matcher(leaf).matches())) {
            return recognised(matcher, TasmotaMessages.DEFAULTS.decoder(leaf), true);
        }
        // A level that is no Zigbee address may as well be part of another device's own full topic.
        return mayBeBridged && matcher.usePattern(USUAL_BRIDGED).matches()
                ? recognised(
                        matcher,
                        TasmotaMessages.DEFAULTS.bridged(leaf),
                        SHORT_ADDRESS.matcher(topic).find())
                : null;
    }

    @Override
    public @Nullable String ownerOf(String topic) {
        if (!hasPrefix(topic)) {
            return null;
        }
        Matcher matcher = USUAL.matcher(topic);
        return matcher.matches() ? DeviceNames.deviceId(name(), place(matcher)) : null;
    }

    private static boolean hasPrefix(String topic) {
        return topic.contains("tele/") || topic.contains("stat/");
    }

    private Recognised recognised(Matcher topic, ReadingDecoder decoder, boolean reveals) {
        return new Recognised(DeviceNames.deviceId(name(), place(topic)), place(topic), decoder, reveals);
    }

    private static String place(Matcher topic) {
        return Objects.requireNonNullElse(topic.group("second"), topic.group("first"));
    }
}
