package dev.millrace.shape.internal.expression;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.Nearest;
import dev.millrace.core.internal.Printable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Refuses names that nothing has and functions that a replay could not repeat, and notes what is read of the payload. */
final class ExpressionCheck {
    private static final Set<String> UNREPEATABLE = Set.of("now", "millis", "random", "shuffle");

    private static final Set<String> FUNCTIONS =
            Set.of(("abs append assert average base64decode base64encode boolean ceil"
                            + " clone contains count decodeUrl decodeUrlComponent distinct each encodeUrl encodeUrlComponent error"
                            + " exists filter floor formatBase formatInteger formatNumber fromMillis join keys length lookup"
                            + " lowercase map match max merge min not number pad parseInteger power reduce replace reverse round"
                            + " sift single sort split spread sqrt string substring substringAfter substringBefore sum toMillis"
                            + " trim type uppercase zip")
                    .split(" ", -1));

    /** With fewer arguments than this, these take the object that they stand in. */
    private static final Map<String, Integer> ARGUMENTS =
            Map.of("string", 1, "keys", 1, "spread", 1, "clone", 1, "lookup", 2, "sift", 2, "each", 2);

    private static final Set<String> TAKE_PATTERNS = Set.of("contains", "match", "replace", "split");

    private final ExpressionNames names;
    private final Set<String> variables = new HashSet<>(FUNCTIONS);
    private final Set<SyntaxNode> visited = new HashSet<>();

    private ExpressionCheck(ExpressionNames names) {
        this.names = names;
    }

    static void run(SyntaxNode root, ExpressionNames names) {
        ExpressionCheck check = new ExpressionCheck(names);
        root.all().forEach(check::declare);
        check.visit(root, true);
    }

    private void declare(SyntaxNode node) {
        if (node.is("bind")) {
            variables.add(node.child("lhs").name());
        } else if (node.is("lambda")) {
            node.children("arguments").forEach(parameter -> variables.add(parameter.name()));
        } else if (node.is("index")) {
            variables.add(node.name());
        }
        Stream.of(node.symbol().focus, node.symbol().index).forEach(name -> variables.add(String.valueOf(name)));
    }

    /** At the root a name is one of the record's. Anywhere else it is a key of the user's data. */
    private void visit(SyntaxNode node, boolean atRoot) {
        if (!visited.add(node)) {
            return;
        }
        switch (node.type()) {
            case "path" -> path(node.children("steps"), atRoot);
            case "variable" -> variable(node.name(), atRoot);
            case "function", "partial" -> call(node, atRoot);
            case "wildcard", "descendant", "parent" -> readsAllIf(atRoot || node.is("parent"));
            case "regex" ->
                throw new InvalidInputException(
                        "a regular expression may stand only in $contains, $match, $replace or $split");
            default -> {}
        }
        if (node.is("filter") && node.child("expr").is("string")) {
            throw new InvalidInputException(
                    "the key " + quote(node.child("expr").name()) + " must follow a dot here, and stand in backticks");
        }
        node.operands().forEach(operand -> visit(operand, atRoot));
        node.refinements().forEach(refinement -> visit(refinement, false));
    }

    private void path(List<SyntaxNode> steps, boolean atRoot) {
        SyntaxNode first = steps.get(0);
        boolean fromRoot = first.is("variable") && isRoot(first.name(), atRoot) && first.isBare();
        if (fromRoot && steps.size() > 1 && steps.get(1).is("name")) {
            path(steps.subList(1, steps.size()), true);
            return;
        }
        if (atRoot && first.is("name")) {
            List<String> keys = new ArrayList<>();
            for (int i = 0;
                    i < steps.size()
                            && steps.get(i).is("name")
                            && (i == 0 || steps.get(i - 1).isBare());
                    i++) {
                keys.add(steps.get(i).name());
            }
            names.use(keys);
        }
        readsAllIf(steps.stream().anyMatch(step -> step.symbol().focus != null));
        for (SyntaxNode step : steps) {
            visit(step, atRoot && step.equals(first));
        }
    }

    private static boolean isRoot(String variable, boolean atRoot) {
        return variable.equals("$") || (variable.isEmpty() && atRoot);
    }

    private void variable(String name, boolean atRoot) {
        readsAllIf(isRoot(name, atRoot));
        if (UNREPEATABLE.contains(name)) {
            throw new InvalidInputException("$" + name + " would give another result in a replay"
                    + (name.equals("now") || name.equals("millis") ? "; ts is the time of arrival" : ""));
        }
        if (name.equals("eval") || name.startsWith("__")) {
            throw new InvalidInputException("$" + Printable.escape(name) + " is not allowed");
        }
        if (!name.isEmpty() && !name.equals("$") && !variables.contains(name)) {
            String hint = names.roots().contains(name)
                    ? " Write " + name + " without the $."
                    : Nearest.hint(
                            "$" + name,
                            FUNCTIONS.stream().map(known -> "$" + known).toList());
            throw new InvalidInputException("there is no function or variable $" + Printable.escape(name) + "." + hint);
        }
    }

    private void call(SyntaxNode node, boolean atRoot) {
        SyntaxNode function = node.child("procedure");
        List<SyntaxNode> arguments = node.children("arguments");
        if (function.is("path") && function.children("steps").size() == 1) {
            String name = function.child("steps").name();
            throw new InvalidInputException("a function's name starts with $, as in $"
                    + Nearest.among(name, FUNCTIONS).orElseThrow());
        }
        readsAllIf(atRoot && arguments.size() < ARGUMENTS.getOrDefault(function.name(), 0));
        if (TAKE_PATTERNS.contains(function.name())) {
            arguments.stream().filter(argument -> argument.is("regex")).forEach(visited::add);
        }
    }

    private void readsAllIf(boolean anyPart) {
        if (anyPart) {
            names.use(List.of("payload"));
        }
    }
}
