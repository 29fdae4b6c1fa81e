package dev.millrace.devices.internal.shelly;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.devices.internal.format.DeviceNames;
import dev.millrace.devices.internal.format.Findings;
import dev.millrace.devices.internal.format.Incoming;
import dev.millrace.devices.internal.format.ReadingDecoder;
import dev.millrace.devices.internal.format.ReadingValue;
import java.util.Set;
import java.util.function.DoubleFunction;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The first generation, which has a topic for each value under {@code shellies/<id>/}. */
final class Gen1 {
    private static final Pattern CHANNEL = Pattern.compile("/\\d{1,2}(?=/|$)");
    private static final int MINUTES_PER_HOUR = 60;
    private static final double NO_PROBE = 999;

    private static final Set<String> SUMMARY =
            Set.of("motion", "vibration", "lux", "bat", "tmp", "target_t", "timestamp");

    /** Counters, timers, and what also has a topic of its own. */
    private static final Set<String> REPEATED = Set.of(
            "event_cnt", "ison", "power", "source", "has_timer", "timer_started", "timer_duration", "timer_remaining");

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
            case "color/N/status" -> field(name, "gain", "%");
            case "longpush/N", "roller/N/stop_reason" -> plain(name, null);
            case "input_event/N" -> inputEvent(name);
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

    /** A Shelly Motion has no topic for each value, only this summary. False if the message is no such summary. */
    static boolean status(Incoming incoming, Findings report) {
        JsonNode status = incoming.json();
        if (!status.has("motion") && !status.has("target_t")) {
            return false;
        }
        report.found("motion", null, ReadingValue.of(status.path("motion")));
        report.found("vibration", null, ReadingValue.of(status.path("vibration")));
        report.found("lux", "lx", ReadingValue.of(status.path("lux")));
        report.found("battery", "%", ReadingValue.of(status.path("bat")));
        degrees("temperature", status.path("tmp"), report);
        degrees("target", status.path("target_t"), report);
        listOthers(status, SUMMARY::contains, report);
        return true;
    }

    private static void listOthers(JsonNode message, Predicate<String> known, Findings report) {
        message.propertyNames().stream().filter(known.negate()).forEach(report::unreadField);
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
        return number(name, unit, measured -> measured >= NO_PROBE ? null : ReadingValue.of(measured));
    }

    private static ReadingDecoder plain(String name, @Nullable String unit) {
        return (incoming, report) -> report.found(name, unit, ReadingValue.parse(incoming.text()));
    }

    private static ReadingDecoder field(String name, String field, @Nullable String unit) {
        String entity = name.replace(" status", "") + " " + field;
        return (incoming, report) -> {
            JsonNode value = incoming.json().path(field);
            if (!value.isMissingNode()) {
                report.found(entity, unit, unit == null ? ReadingValue.typed(value) : ReadingValue.of(value));
            }
            listOthers(incoming.json(), other -> other.equals(field) || REPEATED.contains(other), report);
        };
    }

    /** The last event is sent again with each periodic update, and only its counter tells that from another press. */
    private static ReadingDecoder inputEvent(String name) {
        ReadingDecoder event = field(name, "event", null);
        String entity = name + " event";
        return (incoming, report) -> {
            JsonNode counter = incoming.json().path("event_cnt");
            String kind = DeviceNames.of(incoming.json().path("event"));
            String press = counter.isInt() && kind != null ? counter.intValue() + " " + kind : null;
            if (press == null || !press.equals(report.recall(entity))) {
                event.decode(incoming, report);
            }
            if (counter.isInt()) {
                report.remember(entity, press);
            }
        };
    }

    /** Recorded in watt-hours, as every later generation counts. */
    private static ReadingDecoder wattMinutes(String name) {
        return number(name, "Wh", energy -> ReadingValue.of(energy / MINUTES_PER_HOUR));
    }

    private static ReadingDecoder position(String name) {
        return number(name, "%", position -> calibrated(ReadingValue.of(position)));
    }

    /** A cover or valve that is not calibrated says -1. */
    private static @Nullable ReadingValue calibrated(@Nullable ReadingValue position) {
        return position == null || position.number() == null || position.number() < 0 ? null : position;
    }

    private static ReadingDecoder number(String name, String unit, DoubleFunction<@Nullable ReadingValue> meaning) {
        return (incoming, report) -> {
            ReadingValue value = ReadingValue.parse(incoming.text());
            Double number = value == null ? null : value.number();
            if (value != null && number == null) {
                report.unread(name, quote(incoming.text()) + " is not a number");
            } else {
                report.found(name, unit, number == null ? null : meaning.apply(number));
            }
        };
    }
}
