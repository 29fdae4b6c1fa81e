package dev.millrace.devices.internal.jinja;

import dev.millrace.devices.internal.jinja.Tokens.Kind;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.BooleanNode;

/** Compiles the ways to an entity's own state and attributes, and notes which of them must be kept between messages. */
final class OwnEntityParser {
    private final Tokens tokens;
    private final Supplier<Expression> expressions;
    private final Set<String> attributes = new HashSet<>();
    private boolean computesWithState;

    OwnEntityParser(Tokens tokens, Supplier<Expression> expressions) {
        this.tokens = tokens;
        this.expressions = expressions;
    }

    boolean computesWithState() {
        return computesWithState;
    }

    Set<String> attributes() {
        return Set.copyOf(attributes);
    }

    /** Null if the name, which was just read, starts none of them. */
    @Nullable
    Expression parse(String name) {
        boolean opens = tokens.has(-2, "{{");
        boolean afterElse = tokens.has(-2, "else");
        boolean isDefault = tokens.has(-3, "default") && tokens.has(-2, "(");
        if (name.equals("this") ? tokens.accept(".", "state") : name.equals("states") && acceptsOwnId(")")) {
            computesWithState |= !(((opens || afterElse) && tokens.has(0, "}}"))
                    || (opens && tokens.has(0, "if"))
                    || (isDefault && tokens.has(0, ")") && tokens.has(1, "}}")));
            return Scope::state;
        }
        if (name.equals("is_state") && acceptsOwnId(",")) {
            return isState();
        }
        if (name.equals("state_attr") && acceptsOwnId(",")) {
            return attribute();
        }
        if (!name.equals("this")) {
            return null;
        }
        if (!tokens.has(0, ".") && !tokens.has(0, "[")) {
            return scope -> BooleanNode.TRUE;
        }
        // It fails only where it is reached, which is usually for other entities' messages.
        return scope -> {
            throw new TemplateException("of this, only this.state is supported");
        };
    }

    private boolean acceptsOwnId(String after) {
        return tokens.accept("(", "entity_id", after) || tokens.accept("(", "this", ".", "entity_id", after);
    }

    private Expression isState() {
        Expression wanted = expressions.get();
        tokens.expect(")");
        computesWithState = true;
        return scope -> {
            JsonNode states = wanted.evaluate(scope);
            JsonNode state = scope.state();
            return BooleanNode.valueOf(states.isArray() ? states.values().contains(state) : states.equals(state));
        };
    }

    private Expression attribute() {
        if (tokens.peek().kind() != Kind.STRING) {
            throw tokens.unexpected();
        }
        String attribute = tokens.take().text();
        tokens.expect(")");
        attributes.add(attribute);
        return scope -> scope.attribute(attribute);
    }
}
