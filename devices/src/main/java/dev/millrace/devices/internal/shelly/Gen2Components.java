package dev.millrace.devices.internal.shelly;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonPointer;

/** What each type of a later Shelly's components measures. */
final class Gen2Components {
    record Field(JsonPointer path, String label, @Nullable String unit) {}

    /** @param keys the outermost ones of its fields */
    record ComponentType(List<Field> fields, Set<String> keys) {}

    private static final Pattern NUMBERED = Pattern.compile("[a-z][a-z0-9]{1,20}:\\d{1,3}");

    private static final List<Field> OUTPUT = List.of(
            field("output", "output", null),
            field("state", "state", null),
            field("current_pos", "position", "%"),
            field("slat_pos", "slat position", "%"),
            field("brightness", "brightness", "%"),
            field("ct", "colour temperature", "K"),
            field("white", "white", null),
            field("apower", "power", "W"),
            field("voltage", "voltage", "V"),
            field("current", "current", "A"),
            field("pf", "power factor", null),
            field("freq", "frequency", "Hz"),
            field("aenergy/total", "energy", "Wh"),
            field("ret_aenergy/total", "returned energy", "Wh"),
            field("temperature/tC", "temperature", "°C"));
    private static final List<Field> INPUT = List.of(
            field("state", "state", null),
            field("percent", "level", "%"),
            field("xpercent", "scaled level", null),
            field("counts/xtotal", "scaled count", null),
            field("xfreq", "scaled frequency", null),
            field("counts/total", "count", null),
            field("freq", "frequency", "Hz"));
    private static final List<Field> METER = withPhases(
            List.of(
                    field("act_power", "power", "W"),
                    field("aprt_power", "apparent power", "VA"),
                    field("voltage", "voltage", "V"),
                    field("current", "current", "A"),
                    field("pf", "power factor", null),
                    field("freq", "frequency", "Hz")),
            field("total_act_power", "power", "W"),
            field("total_aprt_power", "apparent power", "VA"),
            field("total_current", "current", "A"),
            field("n_current", "neutral current", "A"));
    private static final List<Field> METER_TOTALS = withPhases(
            List.of(field("total_act_energy", "energy", "Wh"), field("total_act_ret_energy", "returned energy", "Wh")),
            field("total_act", "energy", "Wh"),
            field("total_act_ret", "returned energy", "Wh"));
    private static final List<Field> THERMOSTAT = List.of(
            field("current_C", "temperature", "°C"),
            field("target_C", "target", "°C"),
            field("pos", "position", "%"),
            field("enable", "enabled", null),
            field("output", "output", null),
            field("battery", "battery", "%"),
            field("rssi", "signal", "dBm"));

    private static final Map<String, ComponentType> TYPES = new HashMap<>();

    static {
        define(OUTPUT, "switch", "cover", "light", "rgb", "rgbw", "cct", "rgbcct", "pm1", "cb");
        define(INPUT, "input");
        define(METER, "em", "em1");
        define(METER_TOTALS, "emdata", "em1data");
        define(THERMOSTAT, "thermostat", "blutrv", "trv");
        // Their units are in the device's settings, which it does not publish.
        define(List.of(field("value", "", null)), "bthomesensor", "number", "boolean", "text", "enum", "object");
        define(List.of(field("tC", "", "°C")), "temperature");
        define(List.of(field("rh", "", "%")), "humidity");
        define(List.of(field("lux", "", "lx"), field("illumination", "level", null)), "illuminance");
        define(List.of(field("voltage", "", "V"), field("xvoltage", "scaled", null)), "voltmeter");
        define(List.of(field("battery", "battery", "%"), field("rssi", "signal", "dBm")), "bthomedevice");
        define(List.of(field("alarm", "alarm", null), field("mute", "mute", null)), "smoke", "flood");
        define(
                List.of(field("battery/percent", "battery", "%"), field("battery/V", "battery voltage", "V")),
                "devicepower");
        define(
                List.of(field("value", "", null), field("state", "state", null), field("num_objects", "objects", null)),
                "occupancy",
                "presence",
                "presencezone");
    }

    private Gen2Components() {}

    /** Whether it is named like {@code switch:0}. Those without a number, such as {@code sys}, are the device itself. */
    static boolean isNumbered(String component) {
        return NUMBERED.matcher(component).matches();
    }

    /** Null if the component measures nothing that is known. */
    static @Nullable ComponentType typeOf(String component) {
        if (isNumbered(component)) {
            return TYPES.get(component.substring(0, component.indexOf(':')));
        }
        return component.equals("presence") ? TYPES.get(component) : null;
    }

    private static void define(List<Field> fields, String... types) {
        Set<String> keys =
                fields.stream().map(field -> field.path().getMatchingProperty()).collect(Collectors.toSet());
        for (String type : types) {
            TYPES.put(type, new ComponentType(fields, keys));
        }
    }

    /** A single-phase meter has the fields as they are, and a three-phase one under a prefix for each phase. */
    private static List<Field> withPhases(List<Field> perPhase, Field... totals) {
        List<Field> all = new ArrayList<>(perPhase);
        for (String phase : List.of("a", "b", "c")) {
            for (Field field : perPhase) {
                all.add(field(
                        phase + "_" + field.path().getMatchingProperty(), phase + " " + field.label(), field.unit()));
            }
        }
        all.addAll(List.of(totals));
        return List.copyOf(all);
    }

    private static Field field(String path, String label, @Nullable String unit) {
        return new Field(JsonPointer.compile("/" + path), label, unit);
    }
}
