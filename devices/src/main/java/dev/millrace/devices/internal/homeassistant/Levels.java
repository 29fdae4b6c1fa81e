package dev.millrace.devices.internal.homeassistant;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.devices.internal.format.ReadingValue;
import java.util.Arrays;
import java.util.Objects;
import java.util.Set;
import java.util.function.DoubleUnaryOperator;
import java.util.regex.Pattern;
import tools.jackson.databind.node.IntNode;

/** The interpreters of positions, speeds, humidity and brightness, which Home Assistant scales or rounds. */
final class Levels {
    private static final double FULL_BRIGHTNESS = 255;

    /** What is kept of a cover that is closed once it stops: its state, or its position where a template reads that. */
    private static final Set<String> CLOSED = Set.of("closed", "closing", "0");

    /** The device's own numbers for 0% and 100%. */
    record Span(double none, double full) {
        static Span ofPosition(EntityOptions options) {
            return new Span(options.number("position_closed", 0), options.number("position_open", 100));
        }

        static Span ofTilt(EntityOptions options) {
            return new Span(options.number("tilt_min", 0), options.number("tilt_max", 100));
        }

        static Span ofSpeed(EntityOptions options) {
            return new Span(options.number("speed_range_min", 1) - 1, options.number("speed_range_max", 100));
        }

        Span {
            if (none == full) {
                throw new InvalidInputException("a range has no width");
            }
        }

        boolean isScaled() {
            return none != 0 || full != 100;
        }

        /** Adding zero makes a reversed range's minus zero a plain one. */
        double percent(double level) {
            return isScaled() ? Math.floor((level - none) * 100 / (full - none)) + 0.0 : level;
        }
    }

    private Levels() {}

    private static Interpreter scaled(String wanted, DoubleUnaryOperator scale) {
        return (printed, siblings) -> {
            ReadingValue value = printed.number();
            Double sent = value == null ? null : value.number();
            double level = sent == null ? Double.NaN : scale.applyAsDouble(sent);
            return Double.isNaN(level) ? printed.isNot(wanted) : ReadingValue.of(level);
        };
    }

    static Interpreter position(EntityOptions options) {
        Span span = Span.ofPosition(options);
        return States.bareOrField(
                "position", scaled("a position", sent -> Math.max(0, Math.min(100, span.percent(sent)))));
    }

    static Interpreter tilt(EntityOptions options) {
        Span span = Span.ofTilt(options);
        return scaled("a tilt within its range", sent -> inRange(span.percent(Math.rint(sent))));
    }

    /** Where the tilt comes with the position. */
    static Interpreter tiltOfPosition(EntityOptions options) {
        Interpreter tilt = tilt(options);
        return (printed, siblings) ->
                printed.object().has("position") ? tilt.read(printed.field("tilt_position"), siblings) : null;
    }

    static Interpreter speed(EntityOptions options) {
        Span span = Span.ofSpeed(options);
        return States.resettable(
                options,
                "payload_reset_percentage",
                scaled("a speed within its range", sent -> inRange(span.percent(sent))));
    }

    private static double inRange(double percent) {
        return percent >= 0 && percent <= 100 ? percent : Double.NaN;
    }

    /** From 1 to 255. Zero is no brightness: lights send it while they are off. */
    static Interpreter brightness(double scale) {
        if (scale <= 0) {
            throw new InvalidInputException("brightness_scale must be above zero");
        }
        Interpreter level = scaled(
                "a brightness",
                sent -> sent < 0
                        ? Double.NaN
                        : Math.max(1, Math.min(FULL_BRIGHTNESS, Math.rint(sent / scale * FULL_BRIGHTNESS))));
        return (printed, siblings) ->
                Objects.equals(printed.number(), ReadingValue.of(0.0)) ? null : level.read(printed, siblings);
    }

    /** A light with no topic for its brightness is as bright as its colour's brightest channel. */
    static Interpreter brightestOf(int channels) {
        Pattern colour = Pattern.compile("\\d{1,3}(?: *, *\\d{1,3}){" + (channels - 1) + "}");
        Interpreter brightness = brightness(FULL_BRIGHTNESS);
        return (printed, siblings) -> {
            if (!colour.matcher(printed.text()).matches()) {
                return printed.isNot("a colour of " + channels + " channels");
            }
            int brightest = Arrays.stream(printed.text().split(",", -1))
                    .mapToInt(channel -> Integer.parseInt(channel.strip()))
                    .max()
                    .orElseThrow();
            return brightness.read(Printed.of(IntNode.valueOf(brightest)), siblings);
        };
    }

    /** A humidifier's is in whole percent. */
    static Interpreter humidity(double least, double most) {
        return scaled("a humidity within its range", sent -> {
            double whole = Math.rint(sent) + 0.0;
            return whole >= least && whole <= most ? whole : Double.NaN;
        });
    }

    /** For a cover that has no state topic. */
    static Interpreter coverByPosition(EntityOptions options) {
        Interpreter position = position(options);
        return (printed, siblings) -> {
            ReadingValue percent = position.read(printed, siblings);
            return percent == null ? null : ReadingValue.ofText(closedOrOpen(percent));
        };
    }

    /** A cover that has stopped is open or closed, by its position if it reports one and else by the way it was going. */
    static Interpreter cover(EntityOptions options) {
        Interpreter coded = States.coded(options, state -> state, "stopped", "opening", "closing", "open", "closed");
        boolean hasPosition = options.topic("position_topic") != null;
        return (printed, siblings) -> {
            ReadingValue state = coded.read(printed, siblings);
            if (state == null || !"stopped".equals(state.text())) {
                return state;
            }
            String last = siblings.latest(hasPosition ? "position" : "");
            return ReadingValue.ofText(last != null && CLOSED.contains(last) ? "closed" : "open");
        };
    }

    /** Of a position, only that need be kept, which seldom changes. */
    static String closedOrOpen(ReadingValue position) {
        return position.equals(ReadingValue.of(0.0)) ? "closed" : "open";
    }

    /** One that reports its position has that as its value, and its state as its text. */
    static Interpreter valve(EntityOptions options) {
        if (!options.flag("reports_position")) {
            return States.bareOrField(
                    "state", States.coded(options, state -> state, "opening", "closing", "open", "closed"));
        }
        String opening = options.payload("state_opening", "opening");
        String closing = options.payload("state_closing", "closing");
        Interpreter position = position(options);
        return (printed, siblings) -> {
            boolean both = printed.object().has("position");
            String code = (both ? printed.field("state") : printed).text();
            String moving = code.equals(opening) ? "opening" : code.equals(closing) ? "closing" : null;
            ReadingValue level =
                    moving != null && (!both || printed.field("position").number() == null)
                            ? null
                            : position.read(printed, siblings);
            Double percent = level == null ? null : level.number();
            if (percent == null) {
                return moving == null ? null : ReadingValue.ofText(moving);
            }
            // Between its ends, it goes on the way that it was last said to go.
            String last = percent == 0 || percent == 100 ? null : siblings.latest("");
            if (moving == null && ("opening".equals(last) || "closing".equals(last))) {
                moving = last;
            }
            return new ReadingValue(percent, moving != null ? moving : percent == 0 ? "closed" : "open");
        };
    }
}
