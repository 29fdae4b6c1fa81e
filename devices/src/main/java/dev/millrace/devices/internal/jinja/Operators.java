package dev.millrace.devices.internal.jinja;

import static dev.millrace.devices.internal.jinja.Python.isNumber;
import static dev.millrace.devices.internal.jinja.Python.isWhole;
import static dev.millrace.devices.internal.jinja.Python.number;
import static dev.millrace.devices.internal.jinja.Python.text;
import static dev.millrace.devices.internal.jinja.Python.whole;

import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.BinaryOperator;
import java.util.function.DoubleBinaryOperator;
import java.util.function.LongBinaryOperator;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.LongNode;
import tools.jackson.databind.node.MissingNode;

/** Operators, tests and subscripts, with Python's rules: text is never taken for a number. */
final class Operators {
    /** By precedence, the loosest first. */
    static final List<Map<String, BinaryOperator<JsonNode>>> ARITHMETIC = List.of(
            Map.of("+", Operators::add, "-", Operators::subtract),
            Map.of("~", (a, b) -> Python.of(text(a) + text(b))),
            Map.of(
                    "*", (a, b) -> calculate(a, b, Math::multiplyExact, (x, y) -> x * y),
                    "/", (a, b) -> Python.of(number(a) / number(b)),
                    "//", (a, b) -> calculate(a, b, Math::floorDiv, (x, y) -> Math.rint((x - modulo(x, y)) / y)),
                    "%", Operators::remainder),
            Map.of("**", Operators::power));

    static final Map<String, BiPredicate<JsonNode, JsonNode>> COMPARISONS = Map.of(
            "==", Operators::equal,
            "!=", (a, b) -> !equal(a, b),
            "<", (a, b) -> compare(a, b) < 0,
            "<=", (a, b) -> compare(a, b) <= 0,
            ">", (a, b) -> compare(a, b) > 0,
            ">=", (a, b) -> compare(a, b) >= 0,
            "in", Operators::isIn);

    private static final String NOT_TEXT = "\0";

    private Operators() {}

    static JsonNode subscript(JsonNode target, JsonNode key) {
        if (target.isMissingNode()) {
            throw TemplateException.absent();
        }
        if (target.isObject()) {
            return target.path(key(key));
        }
        if (target.isPojo()) {
            return TimeFilters.attribute(target, text(key));
        }
        if (!isWhole(key) || !(target.isArray() || target.isString())) {
            return MissingNode.getInstance();
        }
        int[] characters = target.isString() ? text(target).codePoints().toArray() : null;
        int size = characters == null ? target.size() : characters.length;
        long index = whole(key) < 0 ? whole(key) + size : whole(key);
        if (index < 0 || index >= size) {
            return MissingNode.getInstance();
        }
        return characters == null ? target.path((int) index) : Python.of(Character.toString(characters[(int) index]));
    }

    /** JSON objects have only text for keys, so other keys get a mark that keeps {@code 1} apart from {@code '1'}. */
    static String key(JsonNode key) {
        if (key.isString()) {
            return key.stringValue();
        }
        if (key.isContainer() || key.isPojo()) {
            throw Python.isNot("a key", key);
        }
        boolean whole = isNumber(key) && number(key) == Math.rint(number(key));
        return NOT_TEXT + (whole ? new BigDecimal(number(key)).toPlainString() : key.isNull() ? "null" : text(key));
    }

    static JsonNode fromKey(String key) {
        return key.startsWith(NOT_TEXT) ? Python.parseJson(key.substring(1)) : Python.of(key);
    }

    static boolean isIn(JsonNode item, JsonNode container) {
        if (container.isObject()) {
            return container.has(key(item));
        }
        if (container.isString() && item.isString()) {
            return text(container).contains(text(item));
        }
        if (!container.isArray() && !container.isMissingNode()) {
            throw Python.isNot("something to look in", container);
        }
        Python.checkLength(container.size());
        return container.valueStream().anyMatch(element -> equal(element, item));
    }

    static JsonNode subtract(JsonNode a, JsonNode b) {
        return a.isPojo() ? TimeFilters.subtract(a, b) : calculate(a, b, Math::subtractExact, (x, y) -> x - y);
    }

    private static JsonNode remainder(JsonNode a, JsonNode b) {
        return a.isString()
                ? TextFormats.percent(text(a), b.isArray() ? ListFilters.items(b) : List.of(b))
                : calculate(a, b, Math::floorMod, Operators::modulo);
    }

    static JsonNode add(JsonNode a, JsonNode b) {
        if (a.isPojo()) {
            return TimeFilters.add(a, b);
        }
        if (a.isArray() && b.isArray()) {
            return Python.list(Stream.concat(a.valueStream(), b.valueStream()));
        }
        return a.isString() && b.isString()
                ? Python.of(text(a) + text(b))
                : calculate(a, b, Math::addExact, Double::sum);
    }

    private static JsonNode power(JsonNode a, JsonNode b) {
        double result = Math.pow(number(a), number(b));
        boolean exact = isWhole(a) && isWhole(b) && whole(b) >= 0 && Math.abs(result) <= 0x1p53;
        return exact ? LongNode.valueOf((long) result) : Python.of(result);
    }

    private static double modulo(double x, double y) {
        double remainder = x % y;
        return remainder != 0 && (remainder < 0) != (y < 0) ? remainder + y : remainder;
    }

    private static JsonNode calculate(JsonNode a, JsonNode b, LongBinaryOperator exact, DoubleBinaryOperator inexact) {
        if (!isWhole(a) || !isWhole(b)) {
            return Python.of(inexact.applyAsDouble(number(a), number(b)));
        }
        try {
            return LongNode.valueOf(exact.applyAsLong(whole(a), whole(b)));
        } catch (ArithmeticException e) {
            // Past 64 bits, or divided by zero, which the floating-point result then shows.
            return Python.of(inexact.applyAsDouble(number(a), number(b)));
        }
    }

    static boolean equal(JsonNode a, JsonNode b) {
        if (a.isContainer() && a.getNodeType() == b.getNodeType() && a.size() == b.size()) {
            return Python.light(a).equals((x, y) -> equal(x, y) ? 0 : 1, b);
        }
        if ((isNumber(a) && isNumber(b)) || (a.isPojo() && b.isPojo())) {
            return compare(a, b) == 0;
        }
        return !a.isContainer() && a.equals(b);
    }

    static int compare(JsonNode a, JsonNode b) {
        if (a.isPojo()) {
            return TimeFilters.compare(a, b);
        }
        if (a.isString() && b.isString()) {
            return text(a).compareTo(text(b));
        }
        return isWhole(a) && isWhole(b) ? Long.compare(whole(a), whole(b)) : (int) Math.signum(number(a) - number(b));
    }
}
