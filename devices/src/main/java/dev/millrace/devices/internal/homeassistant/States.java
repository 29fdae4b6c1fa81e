package dev.millrace.devices.internal.homeassistant;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.devices.internal.format.ReadingValue;
import dev.millrace.devices.internal.homeassistant.Interpreter.Siblings;
import dev.millrace.devices.internal.jinja.Moment;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The interpreters of words, numbers and times, each after the source of Home Assistant's component. */
final class States {
    /** Home Assistant takes no longer state. */
    private static final int MAX_CHARACTERS = 255;

    /** Unlike Python's {@code None}, a state of its own: it is how a fault clears or a preset ends. */
    private static final String NONE = "none";

    /** As a number, a code such as {@code 007} or {@code 12E3} would lose digits or gain them. */
    private static final Pattern CODE = Pattern.compile("0\\d+|(?=.{4})\\d+[eE]\\d+");

    /** A number or else a version or a telephone number, such as {@code 2024.10} or {@code +4930123}. */
    private static final Pattern AMBIGUOUS = Pattern.compile("\\d+\\.\\d+0|\\+\\d+");

    /** What Home Assistant itself takes for no state. */
    private static final Set<String> NO_STATE = Set.of("None", "unknown", "unavailable");

    private States() {}

    static Interpreter sensor(EntityOptions options) {
        String deviceClass = Objects.requireNonNullElse(options.text("device_class"), "");
        if (deviceClass.equals("timestamp") || deviceClass.equals("uptime")) {
            return States::timestamp;
        }
        if (deviceClass.equals("date")) {
            return States::date;
        }
        if (deviceClass.equals("enum") || !options.words("options").isEmpty()) {
            return oneOf(options.words("options"));
        }
        boolean numeric = Stream.of("device_class", "unit_of_measurement", "state_class", "suggested_display_precision")
                .anyMatch(key -> options.text(key) != null);
        return numeric ? States::number : States::undeclared;
    }

    static @Nullable ReadingValue number(Printed printed, Siblings siblings) {
        ReadingValue number = printed.number();
        return number != null ? number : printed.isNot("a number");
    }

    static Interpreter between(double least, double most) {
        String wanted = "a number from " + plain(least) + " to " + plain(most);
        return (printed, siblings) -> {
            ReadingValue value = printed.number();
            Double number = value == null ? null : value.number();
            return number != null && number >= least && number <= most ? value : printed.isNot(wanted);
        };
    }

    static String plain(double number) {
        return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
    }

    private static @Nullable ReadingValue undeclared(Printed printed, Siblings siblings) {
        if (printed.node().isNumber()) {
            return ReadingValue.of(printed.node());
        }
        ReadingValue text = text(printed, siblings);
        if (text == null
                || NONE.equals(text.text())
                || CODE.matcher(printed.text()).matches()) {
            return text;
        }
        ReadingValue value = ReadingValue.parse(printed.text());
        return value != null && AMBIGUOUS.matcher(printed.text()).matches()
                ? new ReadingValue(value.number(), text.text())
                : value;
    }

    static @Nullable ReadingValue text(Printed printed, Siblings siblings) {
        return ReadingValue.isAbsent(printed.text()) && !printed.text().equals(NONE) ? null : declaredText(printed);
    }

    /** Where only text can be meant, {@code nan} and {@code null} are words like any other. */
    static @Nullable ReadingValue declaredText(Printed printed) {
        String text = printed.text();
        if (text.codePointCount(0, text.length()) > MAX_CHARACTERS) {
            throw new Printed.NoSuchState("a state is longer than " + MAX_CHARACTERS + " characters");
        }
        return NO_STATE.contains(text) ? null : ReadingValue.ofText(text);
    }

    private static @Nullable ReadingValue timestamp(Printed printed, Siblings siblings) {
        Moment time = Moment.parse(printed.text());
        return time == null || time.offset() == null
                ? printed.isNot("a time with a time zone")
                : ReadingValue.ofText(time.asState());
    }

    private static @Nullable ReadingValue date(Printed printed, Siblings siblings) {
        Moment time = Moment.parse(printed.text());
        return time == null
                ? printed.isNot("a date")
                : ReadingValue.ofText(time.local().toLocalDate().toString());
    }

    /** Any text, if the config lists none. */
    static Interpreter oneOf(Set<String> words) {
        return words.isEmpty()
                ? States::text
                : (printed, siblings) ->
                        words.contains(printed.text()) && !printed.text().equals("None")
                                ? ReadingValue.ofText(printed.text())
                                : printed.isNot("among the entity's states");
    }

    /** For a thermostat, Python's {@code None} ends a preset too. */
    static Interpreter preset(EntityOptions options) {
        Interpreter listed = oneOf(options.words("preset_modes"));
        return (printed, siblings) ->
                printed.text().equals(NONE) || printed.text().equals("None")
                        ? ReadingValue.ofText(NONE)
                        : listed.read(printed, siblings);
    }

    /** The payload under that key, or {@code None}, says that the value is unknown. */
    static Interpreter resettable(EntityOptions options, String key, Interpreter otherwise) {
        String reset = options.payload(key, "None");
        return (printed, siblings) -> printed.text().equals(reset) ? null : otherwise.read(printed, siblings);
    }

    static Interpreter onOff(EntityOptions options) {
        return onOff(
                options.payload("state_on", options.payload("payload_on", "ON")),
                options.payload("state_off", options.payload("payload_off", "OFF")));
    }

    static Interpreter onOff(String on, String off) {
        String wanted = quote(on) + " or " + quote(off);
        return (printed, siblings) -> {
            String text = printed.text();
            return text.equals(on) || text.equals(off) ? ReadingValue.of(text.equals(on)) : printed.isNot(wanted);
        };
    }

    /**
     * By the code that the config gives each under {@code state_<name>}. Where two have one code, the first wins.
     *
     * @param usual the code of a state for which the config gives none
     */
    static Interpreter coded(EntityOptions options, UnaryOperator<String> usual, String... states) {
        Map<String, String> byCode = new HashMap<>();
        for (String state : states) {
            byCode.putIfAbsent(options.payload("state_" + state, usual.apply(state)), state);
        }
        return (printed, siblings) -> {
            String state = byCode.get(printed.text());
            return state != null ? ReadingValue.ofText(state) : printed.isNot("the code of a state");
        };
    }

    static Interpreter lock(EntityOptions options) {
        return resettable(
                options,
                "payload_reset",
                coded(
                        options,
                        state -> state.toUpperCase(Locale.ROOT),
                        "jammed",
                        "opening",
                        "locking",
                        "open",
                        "unlocking",
                        "locked",
                        "unlocked"));
    }

    static Interpreter tracker(EntityOptions options) {
        String home = options.payload("payload_home", "home");
        String away = options.payload("payload_not_home", "not_home");
        Interpreter zone = resettable(options, "payload_reset", States::text);
        return (printed, siblings) -> {
            String text = printed.text();
            return text.equals(home) || text.equals(away)
                    ? ReadingValue.ofText(text.equals(home) ? "home" : "not_home")
                    : zone.read(printed, siblings);
        };
    }

    static Interpreter event(EntityOptions options) {
        Interpreter type = field("event_type", oneOf(options.words("event_types")));
        return (printed, siblings) ->
                printed.object().has("event_type") || printed.text().equals("{}")
                        ? type.read(printed, siblings)
                        : printed.isNot("a JSON object with an event_type");
    }

    /** For a state that comes in a JSON object, which may also be about other things. */
    static Interpreter field(String name, Interpreter inner) {
        return (printed, siblings) -> printed.object().isObject()
                ? inner.read(printed.field(name), siblings)
                : printed.isNot("a JSON object");
    }

    /** For a state that comes bare or in a JSON object. */
    static Interpreter bareOrField(String name, Interpreter inner) {
        return (printed, siblings) -> inner.read(
                printed.object().has(name) || printed.text().equals("{}") ? printed.field(name) : printed, siblings);
    }
}
