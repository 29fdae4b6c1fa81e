package dev.millrace.shape.internal.expression;

import com.dashjoin.jsonata.Jsonata;
import dev.millrace.core.internal.value.Values;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Evaluates without the library what most expressions are: paths, constants, and operators between them. */
interface DirectEvaluation {
    /** A path has met an array, over which the library must map it. */
    Object UNDECIDED = new Object();

    /** In the library's terms: null is absent, and {@link Jsonata#NULL_VALUE} is null. */
    @Nullable
    Object evaluate(ExpressionScope scope);

    /** Null if the expression needs the library. */
    static @Nullable DirectEvaluation of(SyntaxNode node) {
        if (!node.isBare()) {
            return null;
        }
        return switch (node.type()) {
            case "path" -> path(node.plainPath());
            case "string", "number", "value" -> constant(node.value());
            case "block" -> node.children("expressions").size() == 1 ? of(node.child("expressions")) : null;
            case "binary" -> binary(node);
            default -> null;
        };
    }

    private static DirectEvaluation constant(@Nullable Object written) {
        Object value = written instanceof Double number
                ? Values.exact(number)
                : Objects.requireNonNullElse(written, Jsonata.NULL_VALUE);
        return scope -> value;
    }

    private static @Nullable DirectEvaluation path(@Nullable List<String> path) {
        if (path == null) {
            return null;
        }
        String[] keys = path.toArray(String[]::new);
        return scope -> {
            Object found = scope.root(keys[0]);
            for (int i = 1; i < keys.length; i++) {
                if (!(found instanceof Map<?, ?> object)) {
                    return found instanceof List ? UNDECIDED : null;
                }
                found = object.get(keys[i]);
                if (found == null && object.containsKey(keys[i])) {
                    found = Jsonata.NULL_VALUE;
                }
            }
            return found;
        };
    }

    private static @Nullable DirectEvaluation binary(SyntaxNode node) {
        DirectEvaluation left = of(node.child("lhs"));
        DirectEvaluation right = of(node.child("rhs"));
        ExactOperator operator = ExactOperator.of(node);
        if (left == null || right == null) {
            return null;
        }
        if (operator != null) {
            return scope -> {
                Object first = left.evaluate(scope);
                Object second = right.evaluate(scope);
                return first == UNDECIDED || second == UNDECIDED ? UNDECIDED : operator.apply(first, second);
            };
        }
        if (!node.name().equals("and") && !node.name().equals("or")) {
            return null;
        }
        boolean decisive = node.name().equals("or");
        return scope -> {
            Object result = left.evaluate(scope);
            if (result != UNDECIDED && Jsonata.boolize(result) != decisive) {
                result = right.evaluate(scope);
            }
            return result == UNDECIDED ? UNDECIDED : Jsonata.boolize(result);
        };
    }
}
