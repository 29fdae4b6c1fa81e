package dev.millrace.devices.internal.shelly;

import dev.millrace.devices.internal.format.DeviceNames;
import dev.millrace.devices.internal.format.Findings;
import dev.millrace.devices.internal.format.Incoming;
import dev.millrace.devices.internal.format.ReadingDecoder;
import dev.millrace.devices.internal.format.ReadingValue;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The first generation, which has a topic for each value under {@code shellies/<id>/}. */
final class Gen1 {
    private static final Pattern CHANNEL = Pattern.compile("/\\d{1,2}(?=/|$)");
    private static final int MINUTES_PER_HOUR = 60;
    private static final double NO_PROBE = 999;

    private Gen1() {}

    /** Null for commands, settings and anything else that measures nothing. */
    static @Nullable ReadingDecoder decoder(String leaf) {
        String name = leaf.replace('/', ' ');
        return switch (CHANNEL.matcher(leaf).replaceFirst("/N")) {
            case "relay/N", "light/N", "white/N", "color/N", "input/N", "roller/N", "ext_switch/N" -> plain(name, null);
            case "relay/N/power", "relay/power", "roller/N/power", "light/N/power" -> plain(name, "W");
            case "white/N/power", "color/N/power", "emeter/N/power" -> plain(name, "W");
            case "relay/N/energy", "relay/energy", "roller/N/energy", "light/N/energy" -> wattMinutes(name);
            case "white/N/energy", "color/N/energy", "emeter/N/energy", "emeter/N/returned_energy" -> wattMinutes(name);
            case "emeter/N/total", "emeter/N/total_returned" -> plain(name, "Wh");
            case "emeter/N/reactive_power" -> plain(name, "var");
            case "emeter/N/voltage", "voltage", "adc/N" -> plain(name, "V");
            case "emeter/N/current", "emeter_n/current", "emeter_n/ixsum" -> plain(name, "A");
            case "roller/N/pos" -> position(name);
            case "light/N/status", "white/N/status" -> field(name, "brightness", "%");
            case "input_event/N" -> field(name, "event", null);
            case "temperature" -> plain(name, "°C");
            case "ext_temperature/N" -> probe(name, "°C");
            case "ext_humidity/N" -> probe(name, "%");
            case "sensor/humidity", "sensor/battery" -> plain(name, "%");
            case "info" -> Gen1::thermostat;
            case "sensor/lux" -> plain(name, "lx");
            case "sensor/tilt" -> plain(name, "°");
            case "sensor/concentration" -> plain(name, "ppm");
            // In Celsius or Fahrenheit as the device is set, and no message says which.
            case "sensor/temperature" -> plain(name, null);
            case "emeter/N/pf", "overtemperature", "temperature_status", "sensor/state", "sensor/flood" ->
                plain(name, null);
            case "sensor/smoke", "sensor/gas", "sensor/motion", "sensor/vibration", "sensor/charger", "valve/N/state" ->
                plain(name, null);
            default -> null;
        };
    }

    /** A Shelly Motion has no topic for each value, only this summary. */
    static void status(Incoming incoming, Findings report) {
        JsonNode status = incoming.json();
        if (status.has("motion")) {
            report.found("motion", null, ReadingValue.of(status.path("motion")));
            report.found("vibration", null, ReadingValue.of(status.path("vibration")));
            report.found("lux", "lx", ReadingValue.of(status.path("lux")));
            report.found("battery", "%", ReadingValue.of(status.path("bat")));
            degrees("temperature", status.path("tmp"), report);
        }
    }

    /** Nor has a radiator valve. What other models put in {@code info} repeats their own topics. */
    private static void thermostat(Incoming incoming, Findings report) {
        JsonNode thermostat = incoming.json().path("thermostats").path(0);
        if (thermostat.isObject()) {
            degrees("temperature", thermostat.path("tmp"), report);
            degrees("target", thermostat.path("target_t"), report);
            report.found("position", "%", calibrated(ReadingValue.of(thermostat.path("pos"))));
            report.found(
                    "battery", "%", ReadingValue.of(incoming.json().path("bat").path("value")));
        }
    }

    private static void degrees(String name, JsonNode temperature, Findings report) {
        if (temperature.path("is_valid").asBoolean(true)) {
            String scale = DeviceNames.of(temperature.path("units"));
            report.found(name, scale == null ? null : "°" + scale, ReadingValue.of(temperature.path("value")));
        }
    }

    private static ReadingDecoder probe(String name, String unit) {
        return (incoming, report) -> {
            Double measured = number(incoming.text());
            report.found(name, unit, measured == null || measured >= NO_PROBE ? null : ReadingValue.of(measured));
        };
    }

    private static ReadingDecoder plain(String name, @Nullable String unit) {
        return (incoming, report) -> report.found(name, unit, ReadingValue.parse(incoming.text()));
    }

    private static ReadingDecoder field(String name, String field, @Nullable String unit) {
        String entity = name.replace(" status", "") + " " + field;
        return (incoming, report) ->
                report.found(entity, unit, ReadingValue.of(incoming.json().path(field)));
    }

    /** Recorded in watt-hours, as every later generation counts. */
    private static ReadingDecoder wattMinutes(String name) {
        return (incoming, report) -> {
            Double energy = number(incoming.text());
            report.found(name, "Wh", energy == null ? null : ReadingValue.of(energy / MINUTES_PER_HOUR));
        };
    }

    private static ReadingDecoder position(String name) {
        return (incoming, report) -> report.found(name, "%", calibrated(ReadingValue.parse(incoming.text())));
    }

    /** A cover or valve that is not calibrated says -1. */
    private static @Nullable ReadingValue calibrated(@Nullable ReadingValue position) {
        return position == null || position.number() == null || position.number() < 0 ? null : position;
    }

    private static @Nullable Double number(String text) {
        ReadingValue value = ReadingValue.parse(text);
        return value == null ? null : value.number();
    }
}
