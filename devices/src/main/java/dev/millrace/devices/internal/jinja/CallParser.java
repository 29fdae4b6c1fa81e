package dev.millrace.devices.internal.jinja;

import static dev.millrace.devices.internal.jinja.Python.defined;

import dev.millrace.devices.internal.jinja.Filters.Filter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** Compiles the call of a filter, function or method, and binds its arguments to its parameters. */
final class CallParser {
    private static final Expression LEFT_OUT = scope -> MissingNode.getInstance();

    private final Tokens tokens;
    private final Supplier<Expression> expressions;

    CallParser(Tokens tokens, Supplier<Expression> expressions) {
        this.tokens = tokens;
        this.expressions = expressions;
    }

    /** Its argument list is open. */
    Expression function(String name) {
        if ((name.equals("now") || name.equals("utcnow")) && tokens.accept(")")) {
            return Scope::now;
        }
        if (name.equals("timedelta")) {
            return call(TimeFilters.TIMEDELTA, LEFT_OUT, true);
        }
        Filter function = Filters.known("function", Filters.FUNCTIONS, name);
        Expression value = expressions.get();
        return call(function, value, tokens.hasAnother(false, ")"));
    }

    /** @param hasArguments whether an argument list is open */
    Expression call(Filter filter, Expression value, boolean hasArguments) {
        List<Expression> arguments = new ArrayList<>(Collections.nCopies(filter.named(), LEFT_OUT));
        for (int i = 0; hasArguments && tokens.hasAnother(i == 0, ")"); i++) {
            int index = i;
            if (tokens.has(1, "=")) {
                index = filter.parameters().indexOf(tokens.name());
                tokens.expect("=");
            } else if (filter.parameters().contains(Filter.REST)) {
                index = arguments.size();
                arguments.add(LEFT_OUT);
            }
            if (index < 0 || index >= arguments.size()) {
                throw new TemplateException("an argument is not among those supported, " + filter.parameters());
            }
            arguments.set(index, expressions.get());
        }
        // There a value that the message lacks would pass for one that was left out, and so for no time at all.
        boolean needsAll = filter.equals(TimeFilters.TIMEDELTA);
        int fallback = filter.parameters().indexOf("default");
        return scope -> {
            JsonNode[] values = new JsonNode[arguments.size()];
            for (int i = 0; i < values.length; i++) {
                values[i] = arguments.get(i).evaluate(scope);
                if (needsAll && !arguments.get(i).equals(LEFT_OUT)) {
                    defined(values[i]);
                }
            }
            JsonNode given = value.evaluate(scope);
            JsonNode result = filter.body().apply(given, values);
            if (result.isNull() || (fallback >= 0 && result.equals(values[fallback]) && !result.equals(given))) {
                scope.noteLacking();
            }
            return result;
        };
    }
}
