package dev.millrace.devices.internal.jinja;

import static dev.millrace.devices.internal.jinja.Python.number;
import static java.util.Map.entry;

import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.BooleanNode;

/** What follows {@code is}. */
final class ValueTests {
    private static final Map<String, Predicate<JsonNode>> UNARY = Map.ofEntries(
            entry("defined", value -> !value.isMissingNode()),
            entry("undefined", JsonNode::isMissingNode),
            entry("none", JsonNode::isNull),
            entry("true", BooleanNode.TRUE::equals),
            entry("false", BooleanNode.FALSE::equals),
            entry("boolean", JsonNode::isBoolean),
            entry("number", Python::isNumber),
            entry("integer", JsonNode::isIntegralNumber),
            entry("float", JsonNode::isFloatingPointNumber),
            entry("is_number", value -> NumberFilters.parse(value) != null),
            entry("string", JsonNode::isString),
            entry("string_like", JsonNode::isString),
            entry("mapping", JsonNode::isObject),
            entry("list", JsonNode::isArray),
            entry("iterable", ValueTests::isIterable),
            entry("sequence", ValueTests::isIterable),
            entry("datetime", value -> Moment.in(value) != null),
            entry("even", value -> number(value) % 2 == 0),
            entry("odd", value -> Math.abs(number(value) % 2) == 1));

    private static final Map<String, String> OPERATORS = Map.of(
            "eq",
            "==",
            "equalto",
            "==",
            "ne",
            "!=",
            "lt",
            "<",
            "lessthan",
            "<",
            "le",
            "<=",
            "gt",
            ">",
            "greaterthan",
            ">",
            "ge",
            ">=");

    private ValueTests() {}

    private static boolean isIterable(JsonNode value) {
        return value.isContainer() || value.isString() || value.isMissingNode();
    }

    static boolean takesArgument(String name) {
        return !UNARY.containsKey(name);
    }

    /** A test that takes no argument passes over the second value. */
    static BiPredicate<JsonNode, JsonNode> named(String name) {
        Predicate<JsonNode> unary = UNARY.get(name);
        if (unary != null) {
            return (value, none) -> unary.test(value);
        }
        return switch (name) {
            case "divisibleby" -> (value, divisor) -> number(value) % number(divisor) == 0;
            case "contains" -> (value, item) -> Operators.isIn(item, value);
            default -> Filters.known("test", Operators.COMPARISONS, OPERATORS.getOrDefault(name, name));
        };
    }
}
