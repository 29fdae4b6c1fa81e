package dev.millrace.devices.internal.tasmota;

import dev.millrace.devices.internal.format.DeviceNames;
import dev.millrace.devices.internal.format.Findings;
import dev.millrace.devices.internal.format.ReadingDecoder;
import dev.millrace.devices.internal.format.ReadingValue;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Reads a Tasmota device's messages, given the words that it is set to use. */
record Messages(String on, String off, String online) {
    static final Messages DEFAULTS = new Messages("ON", "OFF", "Online");

    private static final Pattern RELAY = Pattern.compile("POWER\\d{0,2}");
    private static final Pattern NUMBERED = Pattern.compile("([A-Z][a-z]+)\\d{1,2}");
    private static final int MAX_DEPTH = 4;

    /** They say which sensor it is, when it was read or in what unit, and measure nothing. */
    private static final Set<String> LABELS =
            Set.of("Time", "Id", "Address", "mac", "TotalStartTime", "TempUnit", "PressureUnit", "SpeedUnit");

    /** @param leaf the last level of the topic */
    @Nullable
    ReadingDecoder decoder(String leaf) {
        return switch (leaf) {
            case "LWT" ->
                (incoming, report) -> report.online(leaf, incoming.text().equals(online));
            case "SENSOR" -> (incoming, report) -> sensors(incoming.json(), report);
            case "STATUS8", "STATUS10" ->
                (incoming, report) -> sensors(incoming.json().path("StatusSNS"), report);
            case "STATE", "RESULT" -> (incoming, report) -> state(incoming.json(), report);
            case "STATUS11" -> (incoming, report) -> state(incoming.json().path("StatusSTS"), report);
            default ->
                RELAY.matcher(leaf).matches()
                        ? (incoming, report) -> report.found(leaf, null, onOff(incoming.text()))
                        : null;
        };
    }

    private void state(JsonNode state, Findings report) {
        for (Map.Entry<String, JsonNode> field : state.properties()) {
            String name = field.getKey();
            JsonNode value = field.getValue();
            switch (name) {
                case "Dimmer", "White" -> report.found(name, "%", ReadingValue.of(value));
                case "CT" -> report.found(name, "mired", ReadingValue.of(value));
                case "FanSpeed" -> report.found(name, null, ReadingValue.of(value));
                case "Vcc" -> report.found(name, "V", ReadingValue.of(value));
                case "UptimeSec" -> report.found(name, "s", ReadingValue.of(value));
                case "Wifi" -> {
                    // What Tasmota calls RSSI is a quality from 0 to 100.
                    report.found("Wifi RSSI", "%", ReadingValue.of(value.path("RSSI")));
                    report.found("Wifi Signal", "dBm", ReadingValue.of(value.path("Signal")));
                }
                default -> {
                    if (value.isString() && RELAY.matcher(name).matches()) {
                        report.found(name, null, onOff(value.stringValue()));
                    }
                }
            }
        }
    }

    private @Nullable ReadingValue onOff(String text) {
        return text.equals(on) || text.equals(off) ? ReadingValue.of(text.equals(on)) : null;
    }

    private void sensors(JsonNode message, Findings report) {
        if (message.isObject()) {
            walk(message, message, "", null, 0, report);
        }
    }

    /** Names each value by its path, with channels counted from 1 as Tasmota's relays are. */
    private void walk(JsonNode message, JsonNode node, String path, @Nullable String unit, int depth, Findings report) {
        if (!node.isContainer()) {
            ReadingValue switched = node.isString() ? onOff(node.stringValue()) : null;
            report.found(DeviceNames.checked(path.strip()), unit, switched != null ? switched : ReadingValue.of(node));
        } else if (depth < MAX_DEPTH && node.isArray()) {
            for (int i = 0; i < node.size(); i++) {
                walk(message, node.get(i), path + " " + (i + 1), unit, depth + 1, report);
            }
        } else if (node.path("Device").isString() && node.has("Endpoint")) {
            zigbee(node, path, report);
        } else if (depth < MAX_DEPTH) {
            for (Map.Entry<String, JsonNode> field : node.properties()) {
                if (!LABELS.contains(field.getKey())) {
                    String own = unit(unnumbered(DeviceNames.checked(field.getKey())), message);
                    String inner = path + " " + field.getKey();
                    walk(message, field.getValue(), inner, own == null ? unit : own, depth + 1, report);
                }
            }
        }
    }

    /** A bridge passes on Zigbee's attributes, which share names with Tasmota's own but not their meanings. */
    private static void zigbee(JsonNode attributes, String path, Findings report) {
        for (Map.Entry<String, JsonNode> field : attributes.properties()) {
            String name = DeviceNames.checked((path + " " + field.getKey()).strip());
            JsonNode value = field.getValue();
            switch (field.getKey()) {
                case "Device", "Name", "Endpoint" -> {}
                case "Power" ->
                    report.found(
                            name,
                            null,
                            value.isInt() ? ReadingValue.of(value.intValue() != 0) : ReadingValue.of(value));
                case "Temperature" -> report.found(name, "°C", ReadingValue.of(value));
                case "Humidity", "BatteryPercentage" -> report.found(name, "%", ReadingValue.of(value));
                case "Pressure", "SeaPressure" -> report.found(name, "hPa", ReadingValue.of(value));
                case "BatteryVoltage" -> report.found(name, "V", ReadingValue.of(value));
                default -> report.found(name, null, ReadingValue.of(value));
            }
        }
    }

    /** Analog inputs are numbered, as in Temperature1. In PM10 and eCO2 the digits belong to the name. */
    private static String unnumbered(String field) {
        if (field.isEmpty() || !Character.isDigit(field.charAt(field.length() - 1))) {
            return field;
        }
        Matcher numbered = NUMBERED.matcher(field);
        return numbered.matches() ? numbered.group(1) : field;
    }

    private static @Nullable String unit(String quantity, JsonNode message) {
        return switch (quantity) {
            case "Temperature", "DewPoint", "HeatIndex", "OBJTMP", "AMBTMP" -> degrees(message.path("TempUnit"));
            case "Pressure", "SeaPressure" ->
                Objects.requireNonNullElse(DeviceNames.of(message.path("PressureUnit")), "hPa");
            case "Speed" -> DeviceNames.of(message.path("SpeedUnit"));
            case "Humidity", "Moisture", "Battery" -> "%";
            case "Total", "Today", "Yesterday", "TotalTariff", "Energy" -> "kWh";
            case "ImportActive", "ExportActive", "ExportTariff" -> "kWh";
            case "ImportReactive", "ExportReactive" -> "kvarh";
            case "Period" -> "Wh";
            case "Power", "ActivePower" -> "W";
            case "ApparentPower" -> "VA";
            case "ReactivePower" -> "var";
            case "Voltage" -> "V";
            case "Current", "CurrentNeutral" -> "A";
            case "Frequency" -> "Hz";
            case "PhaseAngle" -> "°";
            case "Illuminance", "Ambient" -> "lx";
            case "CarbonDioxide", "eCO2" -> "ppm";
            case "TVOC" -> "ppb";
            case "PM1", "PM2.5", "PM10", "CF1", "CF2.5", "CF10" -> "µg/m³";
            case "Distance" -> "cm";
            case "Weight" -> "kg";
            case "CCT" -> "K";
            default -> null;
        };
    }

    private static @Nullable String degrees(JsonNode tempUnit) {
        String scale = DeviceNames.of(tempUnit);
        return scale == null || scale.equals("K") ? scale : "°" + scale;
    }
}
