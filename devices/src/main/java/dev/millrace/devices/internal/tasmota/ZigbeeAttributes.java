package dev.millrace.devices.internal.tasmota;

import dev.millrace.devices.internal.format.DeviceNames;
import dev.millrace.devices.internal.format.Findings;
import dev.millrace.devices.internal.format.ReadingValue;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** What a bridge passes on from a Zigbee device. Its attributes share names with Tasmota's own, but not meanings. */
final class ZigbeeAttributes {
    private static final Set<String> LABELS = Set.of("Device", "Name", "Endpoint");

    /** These are the same whichever endpoint reports them. */
    private static final Set<String> OF_THE_WHOLE_DEVICE = Set.of("LinkQuality", "BatteryPercentage", "BatteryVoltage");

    private ZigbeeAttributes() {}

    /** Each endpoint, such as one gang of a switch, has series of its own. The first is not named, as most have no other. */
    static void read(JsonNode attributes, String device, Findings report) {
        JsonNode endpoint = attributes.path("Endpoint");
        String number = endpoint.isInt() && endpoint.intValue() > 1 ? Integer.toString(endpoint.intValue()) : "";
        attributes.forEachEntry((key, value) -> {
            if (!LABELS.contains(key)) {
                String attribute = withoutSuffix(key, number);
                String owner = number.isEmpty() || OF_THE_WHOLE_DEVICE.contains(attribute)
                        ? device
                        : device + " Endpoint " + number;
                read(DeviceNames.checked((owner + " " + attribute).strip()), attribute, value, report);
            }
        });
    }

    /** SetOption101 appends the endpoint to each name. In a name such as PM2.5 or CO2, the digits are its own. */
    private static String withoutSuffix(String key, String endpoint) {
        int end = key.length() - endpoint.length();
        return key.endsWith(endpoint) && end > 0 && Character.isLowerCase(key.charAt(end - 1))
                ? key.substring(0, end)
                : key;
    }

    private static void read(String name, String attribute, JsonNode value, Findings report) {
        if (value.isContainer()) {
            report.unreadField(name);
            return;
        }
        switch (attribute) {
            case "Power" ->
                report.found(
                        name, null, value.isInt() ? ReadingValue.of(value.intValue() != 0) : ReadingValue.of(value));
            case "Temperature" -> report.found(name, "°C", ReadingValue.of(value));
            case "Humidity", "BatteryPercentage" -> report.found(name, "%", ReadingValue.of(value));
            case "Pressure", "SeaPressure" -> report.found(name, "hPa", ReadingValue.of(value));
            case "BatteryVoltage" -> report.found(name, "V", ReadingValue.of(value));
            default -> report.found(name, null, ReadingValue.typed(value));
        }
    }
}
