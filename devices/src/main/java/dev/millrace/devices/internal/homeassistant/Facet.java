package dev.millrace.devices.internal.homeassistant;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.devices.internal.format.ReadingValue;
import dev.millrace.devices.internal.homeassistant.Levels.Span;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One value that a component reports. A sensor has one, a thermostat several.
 *
 * @param label follows the component's name; empty for its main state
 * @param templateKeys the first that the config has is used
 * @param interpreter throws {@link InvalidInputException} for options that make no sense, which costs only this facet
 * @param kept what later messages need to know of a value, if anything
 */
record Facet(
        String label,
        String topicKey,
        List<String> templateKeys,
        Function<EntityOptions, Interpreter> interpreter,
        @Nullable String unit,
        @Nullable Function<ReadingValue, String> kept) {
    private static final String STATE = "state";
    private static final String VALUE_TEMPLATE = "value_template";
    private static final String STATE_VALUE_TEMPLATE = "state_value_template";
    private static final String STATE_TEMPLATE = "state_template";

    private static final Set<String> ALARM_STATES = Set.of(
            "disarmed",
            "armed_home",
            "armed_away",
            "armed_night",
            "armed_vacation",
            "armed_custom_bypass",
            "pending",
            "arming",
            "disarming",
            "triggered");
    private static final Set<String> VACUUM_STATES =
            Set.of("idle", "docked", "error", "paused", "returning", "cleaning");
    private static final Set<String> CLIMATE_MODES = Set.of("auto", "off", "cool", "heat", "dry", "fan_only");
    private static final Set<String> HEATER_MODES =
            Set.of("eco", "electric", "gas", "heat_pump", "high_demand", "performance", "off");
    private static final Set<String> FAN_MODES = Set.of("auto", "low", "medium", "high");
    private static final Set<String> CLIMATE_ACTIONS =
            Set.of("cooling", "defrosting", "drying", "fan", "heating", "idle", "off", "preheating");
    private static final Set<String> HUMIDIFIER_ACTIONS = Set.of("humidifying", "drying", "idle", "off");

    private static final Facet ON_OFF =
            of("", STATE, States::onOff, STATE_VALUE_TEMPLATE, STATE_TEMPLATE, VALUE_TEMPLATE);

    /** None for a component that has no state to record, such as a button or a camera. */
    static List<Facet> of(String component, EntityOptions options) {
        return switch (component) {
            case "sensor" -> state(options, States::sensor);
            case "number" ->
                state(
                        options,
                        own -> States.resettable(
                                own, "payload_reset", States.between(own.number("min", 0), own.number("max", 100))));
            case "select" -> state(options, own -> States.oneOf(own.words("options")));
            case "text" -> state(options, TextRules::of);
            case "lock" -> state(options, States::lock);
            case "alarm_control_panel" -> state(options, own -> States.oneOf(ALARM_STATES));
            case "device_tracker" -> state(options, States::tracker);
            case "binary_sensor", "switch" ->
                List.of(of("", STATE, States::onOff, VALUE_TEMPLATE, STATE_VALUE_TEMPLATE, STATE_TEMPLATE));
            case "siren" ->
                List.of(of(
                        "",
                        STATE,
                        own -> States.bareOrField(STATE, States.onOff(own)),
                        STATE_VALUE_TEMPLATE,
                        STATE_TEMPLATE,
                        VALUE_TEMPLATE));
            case "cover" ->
                cover(
                        options,
                        options.topic("state_topic") == null
                                ? of("", "position", Levels::coverByPosition, "position_template")
                                : of("", STATE, Levels::cover, VALUE_TEMPLATE));
            case "valve" ->
                cover(
                        options,
                        of("", STATE, Levels::valve, VALUE_TEMPLATE)
                                .in(options.flag("reports_position") ? percent(options, Span::ofPosition) : null));
            case "fan" -> fan(options);
            case "humidifier" -> humidifier();
            case "climate" -> thermostat(options, CLIMATE_MODES);
            case "water_heater" -> thermostat(options, HEATER_MODES);
            case "light" -> light(options);
            case "event" -> List.of(of("", STATE, States::event, VALUE_TEMPLATE));
            case "vacuum" -> List.of(of("", STATE, own -> States.field(STATE, States.oneOf(VACUUM_STATES))));
            default -> List.of();
        };
    }

    private static List<Facet> state(EntityOptions options, Function<EntityOptions, Interpreter> interpreter) {
        return List.of(of("", STATE, interpreter, VALUE_TEMPLATE).in(options.text("unit_of_measurement")));
    }

    private static List<Facet> cover(EntityOptions options, Facet state) {
        Facet position = of("position", "position", Levels::position, "position_template")
                .in(percent(options, Span::ofPosition));
        String template = options.template("position_template");
        boolean tiltWithPosition = options.topic("tilt_status_topic") == null
                && (options.has("tilt_command_topic") || (template != null && template.contains("tilt_position")));
        Facet tilt = tiltWithPosition
                ? of("tilt", "position", Levels::tiltOfPosition, "position_template")
                : of("tilt", "tilt_status", Levels::tilt, "tilt_status_template");
        boolean byPosition = options.topic(position.topicKey) != null;
        return List.of(
                byPosition && !options.flag("reports_position")
                        ? state
                        : state.keeping(value -> String.valueOf(value.text())),
                options.has("state_topic") ? position.keeping(Levels::closedOrOpen) : position,
                tilt.in(percent(options, Span::ofTilt)));
    }

    /** The unit shows that a value is not the number which was sent. */
    private static @Nullable String percent(EntityOptions options, Function<EntityOptions, Span> span) {
        try {
            return span.apply(options).isScaled() ? "%" : null;
        } catch (InvalidInputException toldByTheInterpreter) {
            return null;
        }
    }

    private static List<Facet> fan(EntityOptions options) {
        return List.of(
                ON_OFF,
                of("speed", "percentage_state", Levels::speed, "percentage_value_template")
                        .in(percent(options, Span::ofSpeed)),
                of(
                        "preset",
                        "preset_mode_state",
                        own -> States.resettable(
                                own, "payload_reset_preset_mode", States.oneOf(own.words("preset_modes"))),
                        "preset_mode_value_template"));
    }

    private static List<Facet> humidifier() {
        String reset = "payload_reset_humidity";
        return List.of(
                ON_OFF,
                of(
                                "humidity",
                                "current_humidity",
                                own -> States.resettable(own, reset, Levels.humidity(0, 100)),
                                "current_humidity_template")
                        .in("%"),
                of(
                                "target humidity",
                                "target_humidity_state",
                                own -> States.resettable(
                                        own,
                                        reset,
                                        Levels.humidity(
                                                own.number("min_humidity", 0), own.number("max_humidity", 100))),
                                "target_humidity_state_template")
                        .in("%"),
                of(
                        "mode",
                        "mode_state",
                        own -> States.resettable(own, "payload_reset_mode", States.oneOf(own.words("modes"))),
                        "mode_state_template"),
                of("action", "action", own -> States.oneOf(HUMIDIFIER_ACTIONS), "action_template"));
    }

    private static List<Facet> thermostat(EntityOptions options, Set<String> usualModes) {
        String scale = options.text("temperature_unit");
        String unit = scale == null ? null : "°" + scale;
        Function<EntityOptions, Interpreter> number = own -> States::number;
        return List.of(
                shared("temperature", "current_temperature", number).in(unit),
                shared("target", "temperature_state", number).in(unit),
                shared("low target", "temperature_low_state", number).in(unit),
                shared("high target", "temperature_high_state", number).in(unit),
                shared(
                        "fan mode",
                        "fan_mode_state",
                        own -> States.oneOf(own.has("fan_modes") ? own.words("fan_modes") : FAN_MODES)),
                shared("humidity", "current_humidity", number).in("%"),
                shared("target humidity", "target_humidity_state", number).in("%"),
                shared("mode", "mode_state", own -> States.oneOf(own.has("modes") ? own.words("modes") : usualModes)),
                shared("action", "action", own -> States.oneOf(CLIMATE_ACTIONS)),
                of("preset", "preset_mode_state", States::preset, "preset_mode_value_template", VALUE_TEMPLATE));
    }

    /** A thermostat's {@code value_template} serves every topic that has none of its own. */
    private static Facet shared(String label, String topic, Function<EntityOptions, Interpreter> interpreter) {
        return of(label, topic, interpreter, topic + "_template", VALUE_TEMPLATE);
    }

    private static List<Facet> light(EntityOptions options) {
        String schema = options.text("schema");
        Function<EntityOptions, Interpreter> brightness = own -> Levels.brightness(own.number("brightness_scale", 255));
        if ("json".equals(schema)) {
            return List.of(
                    of("", STATE, own -> States.field(STATE, States.onOff("ON", "OFF"))),
                    of("brightness", STATE, own -> States.field("brightness", brightness.apply(own))));
        }
        if (!"template".equals(schema)) {
            return options.topic("brightness_state_topic") == null
                    ? List.of(ON_OFF, brightnessOf("rgb"), brightnessOf("rgbw"), brightnessOf("rgbww"))
                    : List.of(ON_OFF, of("brightness", "brightness_state", brightness, "brightness_value_template"));
        }
        Facet state = of("", STATE, own -> States.onOff("on", "off"), STATE_TEMPLATE);
        return options.template("brightness_template") == null
                ? List.of(state)
                : List.of(state, of("brightness", STATE, own -> Levels.brightness(255), "brightness_template"));
    }

    /** @param channels a letter for each */
    private static Facet brightnessOf(String channels) {
        return of(
                "brightness",
                channels + "_state",
                own -> Levels.brightestOf(channels.length()),
                channels + "_value_template");
    }

    private static Facet of(
            String label, String topic, Function<EntityOptions, Interpreter> interpreter, String... templateKeys) {
        return new Facet(label, topic + "_topic", List.of(templateKeys), interpreter, null, null);
    }

    private Facet in(@Nullable String unit) {
        return new Facet(label, topicKey, templateKeys, interpreter, unit, kept);
    }

    private Facet keeping(Function<ReadingValue, String> kept) {
        return new Facet(label, topicKey, templateKeys, interpreter, unit, kept);
    }

    @Nullable
    String template(EntityOptions options) {
        return templateKeys.stream()
                .map(options::template)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }
}
