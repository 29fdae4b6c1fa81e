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
}
