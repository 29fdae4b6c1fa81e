package dev.millrace.devices.internal.jinja;

import static dev.millrace.devices.internal.jinja.Python.defined;
import static dev.millrace.devices.internal.jinja.Python.isTrue;
import static dev.millrace.devices.internal.jinja.Python.number;
import static dev.millrace.devices.internal.jinja.Python.text;
import static dev.millrace.devices.internal.jinja.Python.whole;

import dev.millrace.core.internal.value.Values;
import dev.millrace.devices.internal.jinja.Filters.Filter;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.Map;
import java.util.function.DoubleFunction;
import java.util.function.LongBinaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.BigIntegerNode;
import tools.jackson.databind.node.BooleanNode;
import tools.jackson.databind.node.LongNode;

/**
 * These follow Home Assistant's rather than Jinja's: what is not a number fails, unless a default is given, where
 * Jinja's would make it zero.
 */
final class NumberFilters {
    private static final int MAX_PRECISION = 20;
    private static final Pattern DIGITS = Pattern.compile("[+-]?\\d{1,300}");
    private static final Map<Long, String> PREFIXES = Map.of(2L, "0b", 8L, "0o", 16L, "0x");

    static final Map<String, Filter> FUNCTIONS = Map.of(
            "float", new Filter((value, with) -> convert(value, with[0], Python::of), "default"),
            "int", new Filter(NumberFilters::integer, "default", "base"),
            "bool", new Filter(NumberFilters::bool, "default"),
            "is_number", new Filter((value, with) -> BooleanNode.valueOf(parse(value) != null)),
            "sqrt", new Filter((value, with) -> convert(value, with[0], x -> Python.of(Math.sqrt(x))), "default"),
            "log", new Filter(NumberFilters::logarithm, "base", "default"));

    static final Map<String, Filter> FILTERS = Map.of(
            "round", new Filter(NumberFilters::round, "precision", "method", "default"),
            "abs", new Filter((value, with) -> absolute(value)),
            "multiply", new Filter(NumberFilters::multiply, "amount", "default"),
            "add",
                    new Filter(
                            (value, with) -> convert(value, with[1], x -> Python.of(x + number(with[0]))),
                            "amount",
                            "default"),
            "bitwise_and", bitwise((a, b) -> a & b),
            "bitwise_or", bitwise((a, b) -> a | b),
            "bitwise_xor", bitwise((a, b) -> a ^ b));

    private NumberFilters() {}

    private static Filter bitwise(LongBinaryOperator operator) {
        return new Filter(
                (value, with) -> LongNode.valueOf(operator.applyAsLong(whole(value), whole(with[0]))), "second_value");
    }

    private static JsonNode convert(JsonNode value, JsonNode fallback, DoubleFunction<JsonNode> conversion) {
        Double number = parse(defined(value));
        return number == null ? Filters.fallBack("a number", value, fallback) : conversion.apply(number);
    }

    static @Nullable Double parse(JsonNode value) {
        if (Python.isNumber(value)) {
            return number(value);
        }
        return value.isString() ? Values.reading(text(value)) : null;
    }

    private static JsonNode integer(JsonNode value, JsonNode[] with) {
        if (value.isIntegralNumber()) {
            return value;
        }
        long base = with[1].isMissingNode() ? 10 : whole(with[1]);
        String digits = value.isString() ? text(value).strip().toLowerCase(Locale.ROOT) : "";
        if (digits.isEmpty() || (base == 10 && !DIGITS.matcher(digits).matches())) {
            return convert(value, with[0], NumberFilters::truncated);
        }
        try {
            String prefix = PREFIXES.getOrDefault(base, "");
            return BigIntegerNode.valueOf(
                    new BigInteger(digits.substring(digits.startsWith(prefix) ? prefix.length() : 0), (int) base));
        } catch (NumberFormatException e) {
            return convert(value, with[0], NumberFilters::truncated);
        }
    }

    private static JsonNode bool(JsonNode value, JsonNode[] with) {
        if (Python.isNumber(defined(value))) {
            return BooleanNode.valueOf(isTrue(value));
        }
        return switch (text(value).strip().toLowerCase(Locale.ROOT)) {
            case "1", "true", "yes", "on", "enable" -> BooleanNode.TRUE;
            case "0", "false", "no", "off", "disable" -> BooleanNode.FALSE;
            default -> Filters.fallBack("true or false", value, with[0]);
        };
    }

    private static JsonNode logarithm(JsonNode value, JsonNode[] with) {
        // Strict, since a replay on another machine must give the same digits.
        double divisor = with[0].isMissingNode() ? 1 : StrictMath.log(number(with[0]));
        return convert(value, with[1], x -> Python.of(StrictMath.log(x) / divisor));
    }

    private static JsonNode truncated(double number) {
        return Math.abs(number) < 0x1p63 ? LongNode.valueOf((long) number) : Python.of(number);
    }

    private static JsonNode round(JsonNode value, JsonNode[] with) {
        long precision = with[0].isMissingNode() ? 0 : whole(with[0]);
        if (precision < -MAX_PRECISION || precision > MAX_PRECISION) {
            throw new TemplateException("round takes at most " + MAX_PRECISION + " places");
        }
        double scale = Math.pow(10, (double) precision);
        return convert(value, with[2], number -> {
            double rounded = switch (text(with[1])) {
                case "ceil" -> Math.ceil(number * scale) / scale;
                case "floor" -> Math.floor(number * scale) / scale;
                case "half" -> Math.rint(number * 2) / 2;
                default ->
                    new BigDecimal(number)
                            .setScale((int) precision, RoundingMode.HALF_EVEN)
                            .doubleValue();
            };
            return precision == 0 ? truncated(rounded) : Python.of(rounded);
        });
    }

    private static JsonNode multiply(JsonNode value, JsonNode[] with) {
        return convert(value, with[1], number -> Python.of(number * number(with[0])));
    }

    private static JsonNode absolute(JsonNode value) {
        return number(value) < 0
                ? Operators.subtract(LongNode.valueOf(0), value)
                : value.isBoolean() ? LongNode.valueOf(whole(value)) : value;
    }
}
