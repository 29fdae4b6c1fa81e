package dev.millrace.devices.internal.homeassistant;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.Recent;
import dev.millrace.core.internal.message.TopicFilter;
import dev.millrace.devices.internal.format.Description;
import dev.millrace.devices.internal.format.Description.Identity;
import dev.millrace.devices.internal.format.DeviceNames;
import dev.millrace.devices.internal.format.Format;
import dev.millrace.devices.internal.format.Format.Announcement;
import dev.millrace.devices.internal.format.Incoming;
import dev.millrace.devices.internal.jinja.JinjaTemplate;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Configs on {@code <prefix>/<component>/[<node>/]<object>/config}. The component {@code device} holds many. */
public final class HomeAssistant implements Format {
    private static final String SUFFIX = "/config";
    private static final int SHARED_TEMPLATES = 1000;

    private final String prefix;

    /** Thousands of entities have the same few templates. */
    private final Map<String, JinjaTemplate> templates = Recent.map(SHARED_TEMPLATES);

    /** And a device's entities mostly have the same availability. */
    private final Map<String, Availability> availabilities = Recent.map(SHARED_TEMPLATES);

    public HomeAssistant(String discoveryPrefix) {
        this.prefix = discoveryPrefix + "/";
    }

    @Override
    public String name() {
        return "homeassistant";
    }

    @Override
    public boolean announcesOn(String topic) {
        return topic.startsWith(prefix) && topic.endsWith(SUFFIX) && topic.length() > prefix.length() + SUFFIX.length();
    }

    @Override
    public @Nullable Announcement announcement(Incoming incoming) {
        String topic = incoming.topic();
        String key = topic.substring(prefix.length(), topic.length() - SUFFIX.length());
        String config = incoming.config();
        // Its entities are moving to another config, which takes over their names. An empty config follows here.
        boolean migrates = new EntityOptions(incoming.json(), null)
                .get("migrate_discovery")
                .asBoolean(false);
        return migrates ? null : new Announcement(key, config);
    }

    @Override
    public Description describe(String key, String config) {
        List<String> levels = TopicFilter.levelsOf(key);
        if (levels.size() < 2 || levels.size() > 3 || levels.contains("")) {
            throw new InvalidInputException("the topic must end in <component>/[<node>/]<object>/config");
        }
        EntityOptions options = new EntityOptions(Incoming.parseConfig(config), null);
        Components components =
                new Components(source -> templates.computeIfAbsent(source, JinjaTemplate::compile), availabilities);
        if (levels.get(0).equals("device")) {
            addAll(components, key, options);
        } else {
            components.add(levels.get(0), key, levels.get(levels.size() - 1), options);
        }
        return components.describe(identity(new EntityOptions(options.get("device"), null), levels.get(1)));
    }

    private static void addAll(Components components, String key, EntityOptions device) {
        if (!device.get("components").isObject()) {
            throw new InvalidInputException("a device config needs an object named components");
        }
        for (Map.Entry<String, JsonNode> entry : device.get("components").properties()) {
            String objectId = DeviceNames.checked(entry.getKey());
            EntityOptions options = new EntityOptions(entry.getValue(), device);
            String platform = options.text("platform");
            if (platform == null) {
                throw new InvalidInputException("the component " + quote(objectId) + " needs a platform");
            }
            // A platform with nothing else removes the component.
            if (entry.getValue().size() > 1) {
                components.add(platform, key + "/" + objectId, objectId, options);
            }
        }
    }

    /** @param node names the device of a config that does not say which it belongs to */
    private Identity identity(EntityOptions device, String node) {
        List<JsonNode> identifiers = device.list("identifiers");
        String identifier = DeviceNames.of(
                identifiers.isEmpty() ? device.get("connections").path(0).path(1) : identifiers.get(0));
        return new Identity(
                DeviceNames.deviceId(name(), Objects.requireNonNullElse(identifier, node)),
                device.text("name"),
                device.text("manufacturer"),
                device.text("model"));
    }
}
