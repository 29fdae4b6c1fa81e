package dev.millrace.devices.internal.shelly;

import dev.millrace.devices.internal.format.Findings;
import dev.millrace.devices.internal.format.Incoming;
import dev.millrace.devices.internal.format.ReadingDecoder;
import dev.millrace.devices.internal.format.ReadingValue;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;

/** The second generation and later, which report components such as {@code switch:0} as JSON. */
final class Gen2 {
    private static final Pattern COMPONENT = Pattern.compile("[a-z][a-z0-9]{1,20}:\\d{1,3}");

    private record Field(
            JsonPointer path, String label, @Nullable String unit) {}

    private static final List<Field> OUTPUT = List.of(
            field("output", "output", null),
            field("state", "state", null),
            field("current_pos", "position", "%"),
            field("slat_pos", "slat position", "%"),
            field("brightness", "brightness", "%"),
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
    private static final Map<String, List<Field>> SENSORS = Map.of(
            "temperature", List.of(field("tC", "", "°C")),
            "humidity", List.of(field("rh", "", "%")),
            "illuminance", List.of(field("lux", "", "lx")),
            "voltmeter", List.of(field("voltage", "", "V")),
            "bthomesensor", List.of(field("value", "", null)),
            "bthomedevice", List.of(field("battery", "battery", "%"), field("rssi", "signal", "dBm")),
            "smoke", List.of(field("alarm", "alarm", null)),
            "flood", List.of(field("alarm", "alarm", null)),
            "devicepower",
                    List.of(field("battery/percent", "battery", "%"), field("battery/V", "battery voltage", "V")));

    private Gen2() {}

    /** Null if the name is not that of a component that measures something. */
    static @Nullable ReadingDecoder status(String component) {
        List<Field> fields = fields(component);
        return fields.isEmpty() ? null : (incoming, report) -> read(component, fields, incoming.json(), report);
    }

    /** NotifyStatus has only the fields that changed, and NotifyFullStatus all of them. */
    static void notification(Incoming incoming, Findings report) {
        String method = incoming.json().path("method").asString("");
        if (method.equals("NotifyStatus") || method.equals("NotifyFullStatus")) {
            readAll(incoming.json().path("params"), report);
        }
    }

    /** The answer to the command {@code status_update}. */
    static void fullStatus(Incoming incoming, Findings report) {
        readAll(incoming.json(), report);
    }

    private static void readAll(JsonNode components, Findings report) {
        components.forEachEntry((component, status) -> read(component, fields(component), status, report));
    }

    private static void read(String component, List<Field> fields, JsonNode status, Findings report) {
        for (Field field : fields) {
            ReadingValue value = ReadingValue.of(status.at(field.path()));
            if (value != null) {
                report.found((component + " " + field.label()).strip(), field.unit(), value);
            }
        }
    }

    private static List<Field> fields(String component) {
        if (!COMPONENT.matcher(component).matches()) {
            return List.of();
        }
        String type = component.substring(0, component.indexOf(':'));
        return switch (type) {
            case "switch", "cover", "light", "rgb", "rgbw", "cct", "pm1" -> OUTPUT;
            case "input" -> INPUT;
            case "em", "em1" -> METER;
            case "emdata", "em1data" -> METER_TOTALS;
            default -> SENSORS.getOrDefault(type, List.of());
        };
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
