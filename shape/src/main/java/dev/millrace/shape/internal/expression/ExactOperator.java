package dev.millrace.shape.internal.expression;

import com.dashjoin.jsonata.Jsonata;
import com.dashjoin.jsonata.Utils;
import dev.millrace.core.internal.value.Values;
import dev.millrace.shape.internal.tree.Trees;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The operators that we evaluate ourselves. Unlike the library's, they keep every digit of an integer, take a quoted
 * number for that number, and treat null as absent wherever it cannot be compared or computed with.
 */
enum ExactOperator {
    EQUAL("="),
    NOT_EQUAL("!="),
    IN("in"),
    LESS("<"),
    LESS_OR_EQUAL("<="),
    GREATER(">"),
    GREATER_OR_EQUAL(">="),
    PLUS("+"),
    MINUS("-"),
    TIMES("*"),
    DIVIDED("/"),
    REMAINDER("%");

    /** The function that stands for a minus sign before a value. */
    static final String NEGATION = "operator negate";

    private static final int MAX_EXACT_DIGITS = 38;

    private final String sign;

    ExactOperator(String sign) {
        this.sign = sign;
    }

    static @Nullable ExactOperator of(SyntaxNode node) {
        return Stream.of(values())
                .filter(operator -> node.is("binary") && operator.sign.equals(node.name()))
                .findAny()
                .orElse(null);
    }

    static void addTo(Jsonata library) {
        for (ExactOperator operator : values()) {
            library.registerFunction(
                    operator.functionName(),
                    new Jsonata.JFunction((input, both) -> operator.apply(both.get(0), both.get(1)), null));
        }
        library.registerFunction(NEGATION, new Jsonata.JFunction((input, one) -> negated(one.get(0)), null));
    }

    private static @Nullable Object negated(@Nullable Object value) {
        if (value == null || value == Jsonata.NULL_VALUE) {
            return null;
        }
        BigDecimal negated = number(value).negate();
        return isWhole(negated) ? Trees.integer(negated.toBigInteger()) : negated;
    }

    /** With a space, so that no expression can spell it. */
    String functionName() {
        return "operator " + sign;
    }

    @Nullable
    Object apply(@Nullable Object left, @Nullable Object right) {
        if (this == EQUAL || this == NOT_EQUAL) {
            return left != null && right != null && areEqual(left, right) == (this == EQUAL);
        }
        if (this == IN) {
            return left != null && right != null && isIn(left, right);
        }
        if (left == null || right == null || left == Jsonata.NULL_VALUE || right == Jsonata.NULL_VALUE) {
            return null;
        }
        return switch (this) {
            case LESS -> compare(left, right) < 0;
            case LESS_OR_EQUAL -> compare(left, right) <= 0;
            case GREATER -> compare(left, right) > 0;
            case GREATER_OR_EQUAL -> compare(left, right) >= 0;
            default -> compute(number(left), number(right));
        };
    }

    private static boolean isIn(Object value, Object list) {
        return list instanceof List<?> all ? all.stream().anyMatch(one -> areEqual(value, one)) : areEqual(value, list);
    }

    /** Two texts are equal only as texts, since "007" and "7" may be two devices. */
    private static boolean areEqual(@Nullable Object left, @Nullable Object right) {
        if (left == null || right == null) {
            return Objects.requireNonNullElse(left, Jsonata.NULL_VALUE)
                    == Objects.requireNonNullElse(right, Jsonata.NULL_VALUE);
        }
        if (left instanceof Number || right instanceof Number) {
            BigDecimal first = exact(left);
            BigDecimal second = exact(right);
            return first != null && second != null && first.compareTo(second) == 0;
        }
        if (left instanceof List<?> first && right instanceof List<?> second) {
            return first.size() == second.size()
                    && IntStream.range(0, first.size()).allMatch(i -> areEqual(first.get(i), second.get(i)));
        }
        if (left instanceof Map<?, ?> first && right instanceof Map<?, ?> second) {
            return first.keySet().equals(second.keySet())
                    && first.keySet().stream().allMatch(key -> areEqual(first.get(key), second.get(key)));
        }
        return left.equals(right);
    }

    static int compare(Object left, Object right) {
        if (left instanceof String first
                && right instanceof String second
                && (exact(left) == null || exact(right) == null)) {
            return first.compareTo(second);
        }
        return number(left).compareTo(number(right));
    }

    private Object compute(BigDecimal left, BigDecimal right) {
        if ((this == DIVIDED || this == REMAINDER) && right.signum() == 0) {
            throw new EvaluationFailure("it divides by zero");
        }
        if (isWhole(left)
                && isWhole(right)
                && (this != DIVIDED || left.remainder(right).signum() == 0)) {
            BigInteger a = left.toBigInteger();
            BigInteger b = right.toBigInteger();
            return Trees.integer(
                    switch (this) {
                        case PLUS -> a.add(b);
                        case MINUS -> a.subtract(b);
                        case TIMES -> a.multiply(b);
                        case DIVIDED -> a.divide(b);
                        default -> a.remainder(b);
                    });
        }
        double a = left.doubleValue();
        double b = right.doubleValue();
        double result = switch (this) {
            case PLUS -> a + b;
            case MINUS -> a - b;
            case TIMES -> a * b;
            case DIVIDED -> a / b;
            default -> a % b;
        };
        if (!Double.isFinite(result)) {
            throw new EvaluationFailure("a number is out of range");
        }
        return Utils.convertNumber(result);
    }

    private static boolean isWhole(BigDecimal number) {
        return number.scale() == 0 && number.precision() <= MAX_EXACT_DIGITS;
    }

    static BigDecimal number(Object value) {
        BigDecimal number = exact(value);
        if (number == null) {
            throw new EvaluationFailure(Trees.shown(value) + " is not a number");
        }
        return number;
    }

    static @Nullable BigDecimal exact(Object value) {
        return value instanceof Integer small ? BigDecimal.valueOf(small) : Values.exact(value);
    }
}
