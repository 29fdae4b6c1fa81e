package dev.millrace.devices.internal.jinja;

import static dev.millrace.core.internal.Printable.quote;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.payload.PayloadJson;
import dev.millrace.core.internal.pipeline.BadEntryException;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import tools.jackson.core.io.NumberOutput;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.DoubleNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.POJONode;
import tools.jackson.databind.node.StringNode;

/** Python's view of a JSON value. Devices count on it: {@code true} prints as {@code True}, and equals 1. */
public final class Python {
    /** The longest text or list that a template works on, which bounds the time and memory of each step. */
    static final int MAX_LENGTH = 4096;

    /** The most values and characters, nested ones included, in a list or dictionary that a template makes or compares. */
    static final int MAX_WEIGHT = 4 * MAX_LENGTH;

    private static final int MAX_DEPTH = 2 * PayloadJson.MAX_DEPTH;

    private Python() {}

    /** The missing node if the text is not JSON. */
    public static JsonNode parseJson(String text) {
        try {
            return Objects.requireNonNullElse(PayloadJson.parse(text.getBytes(UTF_8)), MissingNode.getInstance());
        } catch (BadEntryException broken) {
            return MissingNode.getInstance();
        }
    }

    /** What {@code {{ value }}} prints. Throws {@link TemplateException} if that is too long. */
    public static String text(JsonNode value) {
        if (value.isString()) {
            return bounded(value.stringValue());
        }
        if (value.isPojo()) {
            return TimeFilters.print(value);
        }
        StringBuilder out = new StringBuilder();
        represent(value, out);
        return out.toString();
    }

    private static void represent(JsonNode value, StringBuilder out) {
        switch (value.getNodeType()) {
            case STRING -> out.append(quoted(bounded(value.stringValue())));
            case POJO -> throw new TemplateException("a time cannot be printed inside a list or dictionary");
            case BOOLEAN -> out.append(value.booleanValue() ? "True" : "False");
            case NULL -> out.append("None");
            case NUMBER -> out.append(value.isIntegralNumber() ? value.numberValue() : decimal(number(value)));
            case ARRAY -> {
                out.append('[');
                for (int i = 0; i < value.size(); i++) {
                    represent(value.get(i), out.append(i == 0 ? "" : ", "));
                }
                out.append(']');
            }
            case OBJECT -> {
                String separator = "";
                out.append('{');
                for (Map.Entry<String, JsonNode> field : value.properties()) {
                    represent(Operators.fromKey(field.getKey()), out.append(separator));
                    represent(field.getValue(), out.append(": "));
                    separator = ", ";
                }
                out.append('}');
            }
            default -> out.append(out.isEmpty() ? "" : "Undefined");
        }
        checkLength(out.length());
    }

    private static String quoted(String text) {
        String mark = text.contains("'") && !text.contains("\"") ? "\"" : "'";
        return mark
                + text.replace("\\", "\\\\")
                        .replace(mark, "\\" + mark)
                        .replace("\n", "\\n")
                        .replace("\r", "\\r")
                        .replace("\t", "\\t")
                + mark;
    }

    private static String decimal(double number) {
        // Unlike Java 17's own, Jackson's digits are always the fewest that identify the number, as Python's are.
        BigDecimal digits = new BigDecimal(NumberOutput.toString(number, true)).stripTrailingZeros();
        int exponent = digits.precision() - digits.scale() - 1;
        if (exponent < -4 || exponent >= 16) {
            return digits.scaleByPowerOfTen(-exponent).toPlainString() + String.format(Locale.ROOT, "e%+03d", exponent);
        }
        return digits.toPlainString() + (digits.scale() > 0 ? "" : ".0");
    }

    static boolean isTrue(JsonNode value) {
        return switch (value.getNodeType()) {
            case BOOLEAN, NUMBER -> number(value) != 0;
            case STRING -> !value.stringValue().isEmpty();
            case POJO -> !Duration.ZERO.equals(((POJONode) value).getPojo());
            default -> value.size() > 0;
        };
    }

    static boolean isNumber(JsonNode value) {
        return value.isNumber() || value.isBoolean();
    }

    /** Whether it is an integer that arithmetic on longs can take. */
    static boolean isWhole(JsonNode value) {
        return value.isBoolean() || (value.isIntegralNumber() && value.canConvertToLong());
    }

    static long whole(JsonNode value) {
        if (!isWhole(value)) {
            throw isNot("a whole number", value);
        }
        return value.isBoolean() ? (long) number(value) : value.longValue();
    }

    static double number(JsonNode value) {
        if (value.isBoolean()) {
            return value.booleanValue() ? 1 : 0;
        }
        if (!value.isNumber()) {
            throw isNot("a number", value);
        }
        return finite(value.numberValue().doubleValue());
    }

    static JsonNode of(double number) {
        return DoubleNode.valueOf(finite(number));
    }

    static JsonNode of(String text) {
        return StringNode.valueOf(bounded(text));
    }

    static String string(JsonNode value) {
        if (!value.isString()) {
            throw isNot("text", value);
        }
        return text(value);
    }

    static JsonNode defined(JsonNode value) {
        if (value.isMissingNode()) {
            throw TemplateException.absent();
        }
        return value;
    }

    /** It stops taking elements as soon as they weigh too much. */
    static JsonNode list(Stream<JsonNode> elements) {
        ArrayNode list = JsonNodeFactory.instance.arrayNode();
        int[] weight = {0};
        elements.forEachOrdered(element -> {
            weight[0] = weigh(element, weight[0], 1);
            list.add(element);
        });
        return list;
    }

    /** Lists that hold each other double at each step, so their size is checked wherever they are made. */
    static JsonNode light(JsonNode value) {
        weight(value);
        return value;
    }

    static int weight(JsonNode value) {
        return weigh(value, 0, 0);
    }

    private static int weigh(JsonNode value, int before, int depth) {
        int weight = before + 1 + (value.isString() ? value.stringValue().length() : 0);
        if (weight > MAX_WEIGHT || depth > MAX_DEPTH) {
            throw new TemplateException("a list or dictionary holds more than " + MAX_WEIGHT
                    + " values and characters, or is nested too deeply");
        }
        for (JsonNode element : value) {
            weight = weigh(element, weight, depth + 1);
        }
        return weight;
    }

    static TemplateException isNot(String wanted, JsonNode value) {
        return value.isMissingNode() || value.isNull()
                ? TemplateException.absent()
                : new TemplateException(quote(text(value)) + " is not " + wanted);
    }

    static void checkLength(long length) {
        if (length > MAX_LENGTH) {
            throw new TemplateException("a text or list is longer than " + MAX_LENGTH);
        }
    }

    private static String bounded(String text) {
        checkLength(text.length());
        return text;
    }

    private static double finite(double number) {
        if (!Double.isFinite(number)) {
            throw new TemplateException("a number is out of range, or was divided by zero");
        }
        return number;
    }
}
