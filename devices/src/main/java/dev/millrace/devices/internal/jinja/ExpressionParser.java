package dev.millrace.devices.internal.jinja;

import static dev.millrace.core.internal.Printable.quote;
import static dev.millrace.devices.internal.jinja.Python.isTrue;

import dev.millrace.devices.internal.jinja.Filters.Filter;
import dev.millrace.devices.internal.jinja.Tokens.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.BinaryOperator;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.BooleanNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.LongNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.NullNode;
import tools.jackson.databind.node.ObjectNode;

/** Compiles expressions by recursive descent, with a method for each of Jinja's levels of precedence. */
final class ExpressionParser {
    private static final Expression UNDEFINED = constant(MissingNode.getInstance());
    private static final int MAX_LONG_DIGITS = 18;

    private final Tokens tokens;
    private final Set<String> variables;
    private final CallParser calls;
    private final OwnEntityParser ownEntity;

    /** @param variables the names in scope, to which the caller adds as it goes */
    ExpressionParser(Tokens tokens, Set<String> variables) {
        this.tokens = tokens;
        this.variables = variables;
        this.calls = new CallParser(tokens, this::expression);
        this.ownEntity = new OwnEntityParser(tokens, this::expression);
    }

    OwnEntityParser ownEntity() {
        return ownEntity;
    }

    Expression expression() {
        tokens.descend();
        Expression first = or();
        Expression result = first;
        if (tokens.accept("if")) {
            Expression condition = or();
            Expression otherwise = tokens.accept("else") ? expression() : UNDEFINED;
            result = scope -> (isTrue(condition.evaluate(scope)) ? first : otherwise).evaluate(scope);
        }
        tokens.ascend();
        return result;
    }

    private Expression or() {
        Expression left = and();
        return tokens.accept("or") ? firstIf(true, left, or()) : left;
    }

    private Expression and() {
        Expression left = not();
        return tokens.accept("and") ? firstIf(false, left, and()) : left;
    }

    private static Expression firstIf(boolean decisive, Expression left, Expression right) {
        return scope -> {
            JsonNode first = left.evaluate(scope);
            return isTrue(first) == decisive ? first : right.evaluate(scope);
        };
    }

    private Expression not() {
        return tokens.accept("not") ? test(not(), value -> !isTrue(value)) : comparison(arithmetic(0));
    }

    /** {@code a < b < c} means {@code a < b and b < c}. */
    private Expression comparison(Expression first) {
        List<BiPredicate<JsonNode, JsonNode>> relations = new ArrayList<>();
        List<Expression> operands = new ArrayList<>();
        for (var relation = relation(); relation != null; relation = relation()) {
            relations.add(relation);
            operands.add(arithmetic(0));
        }
        if (relations.isEmpty()) {
            return first;
        }
        return scope -> {
            JsonNode left = first.evaluate(scope);
            for (int i = 0; i < relations.size(); i++) {
                JsonNode right = operands.get(i).evaluate(scope);
                if (right.isObject() && left.isString() && !right.has(left.stringValue())) {
                    scope.noteLacking();
                }
                if (!relations.get(i).test(left, right)) {
                    return BooleanNode.FALSE;
                }
                left = right;
            }
            return BooleanNode.TRUE;
        };
    }

    private @Nullable BiPredicate<JsonNode, JsonNode> relation() {
        return tokens.accept("not", "in") ? (a, b) -> !Operators.isIn(a, b) : operator(Operators.COMPARISONS);
    }

    private Expression arithmetic(int level) {
        if (level == Operators.ARITHMETIC.size()) {
            return filtered(signed());
        }
        Map<String, BinaryOperator<JsonNode>> operators = Operators.ARITHMETIC.get(level);
        Expression result = arithmetic(level + 1);
        for (var operator = operator(operators); operator != null; operator = operator(operators)) {
            result = binary(operator, result, arithmetic(level + 1));
        }
        return result;
    }

    private <T> @Nullable T operator(Map<String, T> operators) {
        String text = tokens.peek().text();
        return operators.containsKey(text) && tokens.accept(text) ? operators.get(text) : null;
    }

    private Expression signed() {
        tokens.accept("+");
        return tokens.accept("-")
                ? binary(Operators::subtract, constant(LongNode.valueOf(0)), signed())
                : subscripted(primary());
    }

    private Expression filtered(Expression value) {
        if (tokens.accept("|")) {
            Filter filter = Filters.known("filter", Filters.FILTERS, tokens.name());
            return filtered(calls.call(filter, value, tokens.accept("(")));
        }
        if (tokens.accept("is")) {
            boolean wanted = !tokens.accept("not");
            String name = tokens.name();
            BiPredicate<JsonNode, JsonNode> test = ValueTests.named(name);
            Expression argument = ValueTests.takesArgument(name) ? subscripted(primary()) : UNDEFINED;
            return filtered(
                    binary((found, with) -> BooleanNode.valueOf(test.test(found, with) == wanted), value, argument));
        }
        return value;
    }

    private Expression subscripted(Expression target) {
        Expression key;
        if (tokens.accept("[")) {
            key = tokens.has(0, ":") ? UNDEFINED : expression();
            if (tokens.accept(":")) {
                return subscripted(slice(target, key));
            }
            tokens.expect("]");
        } else if (!tokens.accept(".")) {
            return target;
        } else if (tokens.peek().kind() == Kind.NUMBER) {
            key = primary();
        } else {
            String name = tokens.name();
            if (tokens.accept("(")) {
                return subscripted(calls.call(Filters.known("method", Filters.METHODS, name), target, true));
            }
            key = constant(Python.of(name));
        }
        return subscripted(scope -> {
            JsonNode found = Operators.subscript(target.evaluate(scope), key.evaluate(scope));
            if (found.isMissingNode() || found.isNull()) {
                scope.noteLacking();
            }
            return found;
        });
    }

    private Expression slice(Expression target, Expression start) {
        Expression stop = tokens.has(0, ":") || tokens.has(0, "]") ? UNDEFINED : expression();
        Expression step = tokens.accept(":") && !tokens.has(0, "]") ? expression() : UNDEFINED;
        tokens.expect("]");
        return scope -> ListFilters.slice(
                target.evaluate(scope), start.evaluate(scope), stop.evaluate(scope), step.evaluate(scope));
    }

    private Expression primary() {
        if (tokens.accept("(")) {
            Expression inner = expression();
            return tokens.accept(")") ? inner : list(new ArrayList<>(List.of(inner)), ")");
        }
        if (tokens.accept("[")) {
            return list(new ArrayList<>(), "]");
        }
        if (tokens.accept("{")) {
            return dictionary();
        }
        return switch (tokens.peek().kind()) {
            case STRING -> constant(Python.of(tokens.take().text()));
            case NUMBER -> constant(number(tokens.take().text()));
            default -> named(tokens.name());
        };
    }

    private static JsonNode number(String text) {
        if (text.matches("0[xXbB].*")) {
            return LongNode.valueOf(Long.parseLong(text.substring(2), text.matches("0[xX].*") ? 16 : 2));
        }
        boolean whole = text.length() <= MAX_LONG_DIGITS && text.chars().allMatch(Character::isDigit);
        return whole ? LongNode.valueOf(Long.parseLong(text)) : Python.of(Double.parseDouble(text));
    }

    private Expression named(String name) {
        Expression own = variables.contains(name) ? null : ownEntity.parse(name);
        if (own != null) {
            return own;
        }
        if (tokens.accept("(")) {
            return calls.function(name);
        }
        return switch (name) {
            case "true", "True" -> constant(BooleanNode.TRUE);
            case "false", "False" -> constant(BooleanNode.FALSE);
            case "none", "None" -> constant(NullNode.getInstance());
            default -> {
                // Home Assistant has more variables, so taking an unknown one for undefined would be a guess.
                if (!variables.contains(name)) {
                    throw new TemplateException("the variable " + quote(name) + " is not supported");
                }
                yield scope -> scope.variable(name);
            }
        };
    }

    private Expression list(List<Expression> elements, String close) {
        while (tokens.hasAnother(elements.isEmpty(), close)) {
            elements.add(expression());
        }
        return scope -> Python.list(elements.stream().map(element -> element.evaluate(scope)));
    }

    private Expression dictionary() {
        List<Map.Entry<Expression, Expression>> entries = new ArrayList<>();
        while (tokens.hasAnother(entries.isEmpty(), "}")) {
            Expression key = expression();
            tokens.expect(":");
            entries.add(Map.entry(key, expression()));
        }
        return scope -> {
            ObjectNode dictionary = JsonNodeFactory.instance.objectNode();
            entries.forEach(entry -> dictionary.set(
                    Operators.key(entry.getKey().evaluate(scope)),
                    entry.getValue().evaluate(scope)));
            return Python.light(dictionary);
        };
    }

    private static Expression constant(JsonNode value) {
        return scope -> value;
    }

    private static Expression test(Expression value, Predicate<JsonNode> test) {
        return scope -> BooleanNode.valueOf(test.test(value.evaluate(scope)));
    }

    private static Expression binary(BinaryOperator<JsonNode> operator, Expression left, Expression right) {
        return scope -> operator.apply(left.evaluate(scope), right.evaluate(scope));
    }
}
