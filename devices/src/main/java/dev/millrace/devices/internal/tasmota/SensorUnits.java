package dev.millrace.devices.internal.tasmota;

import dev.millrace.devices.internal.format.DeviceNames;
import dev.millrace.devices.internal.format.Findings;
import dev.millrace.devices.internal.format.Incoming;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * The units of Tasmota's sensors. Drivers share words but not units: Energy is a percentage from a radar, and Total is
 * millimetres from a rain gauge. So most words have a unit only under a driver that is known to use it.
 */
final class SensorUnits {
    /** Of the route that remembers the announced settings. */
    static final String KEY = "units";

    private static final List<String> SETTINGS = List.of("TempUnit", "PressureUnit", "SpeedUnit");
    private static final Pattern NUMBERED = Pattern.compile("([A-Z][a-z]+)\\d{1,2}");

    // Drivers are known by how their names start, since an index or an address may follow.
    private static final List<String> MAINS_METERS = List.of("ANALOG", "SPM");
    private static final List<String> DC_MONITORS = List.of("INA2", "INA3221", "ISL28022", "Wooliis", "MAX17043");
    private static final List<String> BLUETOOTH =
            List.of("Flora", "MJ_HT_V1", "LYWSD0", "ATC", "CGG1", "CGD1", "MHOC", "MJYD2S", "NLIGHT");

    /** Other range finders went from millimetres to centimetres between releases. */
    private static final List<String> IN_CENTIMETRES = List.of("SR04", "ME007", "LD2410", "LD2402");

    private SensorUnits() {}

    /** Reads the announcement of a device's sensors. Its values are as old as it is, and are no readings. */
    static void remember(Incoming incoming, Findings report) {
        JsonNode sensors = incoming.json().path("sn");
        String settings = SETTINGS.stream()
                .map(setting -> Objects.requireNonNullElse(DeviceNames.of(sensors.path(setting)), ""))
                .map(unit -> unit.replace('\t', ' '))
                .collect(Collectors.joining("\t"));
        report.remember(KEY, settings.isBlank() ? null : settings);
    }

    static @Nullable String of(String sensor, String field, JsonNode message, Findings report) {
        String quantity = unnumbered(field);
        // A LoRaWAN node's decoder knows nothing of the bridge's settings.
        boolean ownSensor = !TasmotaMessages.BRIDGED.contains(sensor);
        return switch (quantity) {
            case "Temperature", "DewPoint", "HeatIndex", "OBJTMP", "AMBTMP" -> {
                if (sensor.startsWith("ME007")) {
                    yield "°C"; // Its driver does not convert.
                }
                yield ownSensor ? degrees(setting("TempUnit", message, report)) : null;
            }
            case "Pressure", "SeaPressure" -> {
                String set = ownSensor ? setting("PressureUnit", message, report) : null;
                yield set != null ? set : under(sensor, "hPa", "BMP", "BME");
            }
            case "Speed" -> under(sensor, setting("SpeedUnit", message, report), "TX2", "WindMeter");
            case "Humidity" -> "%";
            case "Illuminance" -> "lx";
            case "CarbonDioxide", "eCO2" -> "ppm";
            case "TVOC" -> "ppb";
            case "PM1", "PM2.5", "PM10", "CF1", "CF2.5", "CF10" -> "µg/m³";
            case "PM1_0", "PM2_5", "PM4_0" -> under(sensor, "µg/m³", "SPS30");
            case "Moisture" -> under(sensor, "%", "CHIRP", "Flora", "ANALOG");
            case "Battery" -> isOneOf(sensor, BLUETOOTH) ? "%" : under(sensor, "%", "MAX17043");
            case "Distance" -> isOneOf(sensor, IN_CENTIMETRES) ? "cm" : under(sensor, "km", "AS3935");
            case "Weight" -> under(sensor, "kg", "HX711");
            case "Ambient" -> under(sensor, "lx", "APDS9960");
            case "CCT" -> under(sensor, "K", "APDS9960");
            case "Position", "Target" -> under(sensor, "%", "Shutter");
            default -> {
                if (sensor.equals("ENERGY") || isOneOf(sensor, MAINS_METERS)) {
                    yield mains(quantity);
                }
                yield isOneOf(sensor, DC_MONITORS) ? directCurrent(sensor, quantity) : null;
            }
        };
    }

    /** These drivers do not count in kilowatt-hours. */
    private static @Nullable String directCurrent(String sensor, String quantity) {
        return switch (quantity) {
            case "Voltage" -> "V";
            case "Current" -> "A";
            case "Power" -> "W";
            case "Energy" -> under(sensor, "Wh", "INA3221");
            case "Charge" -> under(sensor, "Ah", "INA3221");
            case "Import", "Export" -> under(sensor, "Wh", "Wooliis");
            case "Capacity" -> under(sensor, "Ah", "Wooliis");
            default -> null;
        };
    }

    private static @Nullable String mains(String quantity) {
        return switch (quantity) {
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
            default -> null;
        };
    }

    private static @Nullable String under(String sensor, @Nullable String unit, String... drivers) {
        return Stream.of(drivers).anyMatch(sensor::startsWith) ? unit : null;
    }

    private static boolean isOneOf(String sensor, List<String> drivers) {
        return drivers.stream().anyMatch(sensor::startsWith);
    }

    /** The message's own, or else the announced one. */
    private static @Nullable String setting(String name, JsonNode message, Findings report) {
        String own = DeviceNames.of(message.path(name));
        String announced = own == null ? report.recall(KEY) : null;
        if (announced == null) {
            return own;
        }
        String unit = announced.split("\t", -1)[SETTINGS.indexOf(name)];
        return unit.isEmpty() ? null : unit;
    }

    /** Analog inputs are numbered, as in Temperature1. In PM10 and eCO2 the digits belong to the name. */
    private static String unnumbered(String field) {
        if (field.isEmpty() || !Character.isDigit(field.charAt(field.length() - 1))) {
            return field;
        }
        Matcher numbered = NUMBERED.matcher(field);
        return numbered.matches() ? numbered.group(1) : field;
    }

    private static @Nullable String degrees(@Nullable String scale) {
        return scale == null || scale.equals("K") || scale.startsWith("°") ? scale : "°" + scale;
    }
}
