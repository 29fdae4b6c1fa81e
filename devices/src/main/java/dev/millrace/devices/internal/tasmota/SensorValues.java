package dev.millrace.devices.internal.tasmota;

import dev.millrace.devices.internal.format.DeviceNames;
import dev.millrace.devices.internal.format.Findings;
import dev.millrace.devices.internal.format.ReadingValue;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * The values in one message of sensors, each named by its path.
 *
 * @param ownTopic whether it came on the topic that a bridge has for one of its devices
 */
record SensorValues(TasmotaMessages words, JsonNode message, boolean ownTopic, Findings report) {
    private static final int MAX_DEPTH = 4;

    /** They say which sensor it is, when it was read or in what unit, and measure nothing. */
    private static final Set<String> LABELS =
            Set.of("Time", "Id", "Address", "mac", "TotalStartTime", "TempUnit", "PressureUnit", "SpeedUnit");

    /** The parts of a quantity that are in its unit. */
    private static final Set<String> STATISTICS = Set.of("Act", "Avg", "Min", "Max");

    /** The path of something that identifies, and whose digits are no amount. */
    private static final Pattern IDENTIFIER = Pattern.compile("(?:Id|ID|[ _]id|(?i:[ _]uu?id|data|code|serial|number"
            + "|version|firmware|[ _]mac|[ _]tag|card|key|name|type|addr|address|major|minor))(?: \\d+)?$");

    /** As the firmware prints an amount: with no exponent, and no zeros before it. */
    private static final Pattern AMOUNT = Pattern.compile(" *[+-]?(?:0|[1-9]\\d*)(?:\\.\\d+)? *");

    /** @param path of the message itself */
    void read(String path) {
        if (message.isObject()) {
            walk(message, path, path, null, 0);
        }
    }

    /** Channels are counted from 1, as Tasmota's relays are. */
    private void walk(JsonNode node, String path, String sensor, @Nullable String unit, int depth) {
        if (!node.isContainer()) {
            report.found(DeviceNames.checked(path.strip()), unit, value(node, path, unit));
        } else if (isZigbee(node, sensor)) {
            ZigbeeAttributes.read(node, withDevice(path, node), report);
        } else if (depth == MAX_DEPTH) {
            report.unread(path.strip(), "it is nested more than " + MAX_DEPTH + " deep");
        } else if (node.isArray()) {
            for (int i = 0; i < node.size(); i++) {
                walk(node.get(i), path + " " + (i + 1), sensor, unit, depth + 1);
            }
        } else {
            String outer = ownTopic ? withDevice(path, node) : path;
            for (Map.Entry<String, JsonNode> field : node.properties()) {
                String key = DeviceNames.checked(field.getKey());
                if (!LABELS.contains(key)) {
                    String own = STATISTICS.contains(key) ? unit : SensorUnits.of(sensor, key, message, report);
                    walk(field.getValue(), outer + " " + key, sensor.isEmpty() ? key : sensor, own, depth + 1);
                }
            }
        }
    }

    /** The firmware quotes text and leaves numbers bare, but scripts also quote numbers. */
    private @Nullable ReadingValue value(JsonNode node, String path, @Nullable String unit) {
        if (!node.isString()) {
            return ReadingValue.of(node);
        }
        String text = node.stringValue();
        ReadingValue switched = words.onOff(text);
        if (switched != null) {
            return switched;
        }
        ReadingValue parsed = ReadingValue.parse(text);
        if (parsed == null || unit != null) {
            return parsed;
        }
        boolean numeral =
                parsed.text() == null || Character.isDigit(text.strip().charAt(0));
        boolean isCode = IDENTIFIER.matcher(path).find()
                || (numeral && !AMOUNT.matcher(text).matches());
        return isCode ? ReadingValue.ofText(text) : parsed;
    }

    private static boolean isZigbee(JsonNode node, String sensor) {
        return node.path("Device").isString()
                && (node.has("Endpoint") || node.has("LinkQuality") || sensor.equals("ZbReceived"));
    }

    /** With SetOption119 the path does not tell a bridge's devices apart, and their series must not mix. */
    private static String withDevice(String path, JsonNode node) {
        return node.path("Device").isString() && (path.isEmpty() || TasmotaMessages.BRIDGED.contains(path.strip()))
                ? path + " " + node.path("Device").stringValue()
                : path;
    }
}
