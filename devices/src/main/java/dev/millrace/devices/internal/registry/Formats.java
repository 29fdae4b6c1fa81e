package dev.millrace.devices.internal.registry;

import dev.millrace.devices.internal.format.DeviceNames;
import dev.millrace.devices.internal.format.Format;
import dev.millrace.devices.internal.format.Format.Recognised;
import dev.millrace.devices.internal.homeassistant.HomeAssistant;
import dev.millrace.devices.internal.shelly.Shelly;
import dev.millrace.devices.internal.sparkplug.Sparkplug;
import dev.millrace.devices.internal.tasmota.Tasmota;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Every format that Millrace knows. */
public final class Formats {
    private final List<Format> all;

    public Formats(String discoveryPrefix) {
        // Shelly comes last, since its topics may start with anything.
        all = List.of(new Tasmota(), new Sparkplug(), new HomeAssistant(discoveryPrefix), new Shelly());
    }

    /** Whether a message on the topic can bring a device to light. Any thread may ask. */
    boolean discoverOn(String topic) {
        return announcingOn(topic) != null || recognise(topic) != null;
    }

    /** The id of the device that a topic gives away, whether or not such a device is known. Any thread may ask. */
    public @Nullable String deviceOf(String topic) {
        Recognised recognised = recognise(topic);
        recognised = recognised != null ? recognised : owner(topic);
        return recognised == null ? null : recognised.deviceId();
    }

    Format named(String name) {
        return all.stream()
                .filter(format -> format.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    @Nullable
    Format announcingOn(String topic) {
        for (Format format : all) {
            if (format.announcesOn(topic)) {
                return format;
            }
        }
        return null;
    }

    @Nullable
    Recognised recognise(String topic) {
        if (topic.length() > DeviceNames.MAX_CHARACTERS) {
            return null;
        }
        for (Format format : all) {
            Recognised recognised = format.recognise(topic);
            if (recognised != null) {
                return recognised;
            }
        }
        return null;
    }

    /** For a topic that no format recognises: if its device is known, its messages are counted there. */
    @Nullable
    Recognised owner(String topic) {
        if (topic.length() > DeviceNames.MAX_CHARACTERS || announcingOn(topic) != null) {
            return null;
        }
        for (Format format : all) {
            String id = format.ownerOf(topic);
            if (id != null) {
                return new Recognised(
                        id, id, (incoming, report) -> report.unread("", "this topic is not recorded"), false);
            }
        }
        return null;
    }

    /** Any thread may ask. */
    List<String> familiesOf(String topic) {
        if (topic.length() > DeviceNames.MAX_CHARACTERS) {
            return List.of();
        }
        for (Format format : all) {
            List<String> families = format.familiesOf(topic);
            if (!families.isEmpty()) {
                return families;
            }
        }
        return List.of();
    }
}
