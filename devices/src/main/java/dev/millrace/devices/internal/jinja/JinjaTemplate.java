package dev.millrace.devices.internal.jinja;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.devices.internal.jinja.Tokens.Kind;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/**
 * A compiled value template. It has no loops or recursion, so each token is evaluated at most once, and every text
 * that it makes is bounded.
 */
public final class JinjaTemplate {
    public static final int MAX_CHARACTERS = 4096;

    /** What Home Assistant hands to templates from an entity's config. */
    public static final Set<String> CONFIG_VARIABLES =
            Set.of("name", "position_open", "position_closed", "tilt_min", "tilt_max");

    private static final Set<String> CHOOSING = Set.of("if", "or", "|", "(");

    private interface Statement {
        void run(Scope scope);
    }

    private final Statement body;
    private final boolean computesWithState;
    private final Set<String> attributes;
    private final boolean mayFill;
    private final boolean readsPayload;

    private JinjaTemplate(Statement body, OwnEntityParser ownEntity, Tokens tokens) {
        this.body = body;
        this.computesWithState = ownEntity.computesWithState();
        this.attributes = ownEntity.attributes();
        this.mayFill = tokens.hasAnyOf(CHOOSING);
        this.readsPayload = tokens.hasAnyOf(Set.of(Scope.VALUE, Scope.VALUE_JSON));
    }

    /** Throws {@link TemplateException} if the source is wrong, too large or beyond the subset. */
    public static JinjaTemplate compile(String source) {
        if (source.length() > MAX_CHARACTERS) {
            throw new TemplateException("it is longer than " + MAX_CHARACTERS + " characters");
        }
        Tokens tokens = new Tokens(source.strip());
        StatementParser parser = new StatementParser(tokens);
        Statement body = parser.block();
        if (tokens.peek().kind() != Kind.END) {
            tokens.expect("{%");
            throw tokens.unexpected();
        }
        return new JinjaTemplate(body, parser.expressions.ownEntity(), tokens);
    }

    /** Whether it does more with {@code this.state} than print it to leave the entity as it is. */
    public boolean computesWithState() {
        return computesWithState;
    }

    /** Those of its own entity that it asks {@code state_attr} for. */
    public Set<String> attributes() {
        return attributes;
    }

    /** False if all that matters to it is that a message came. */
    public boolean readsPayload() {
        return readsPayload;
    }

    /** False if it can only print what the message holds, and never something in its place. */
    public boolean mayFill() {
        return mayFill;
    }

    /**
     * Throws {@link TemplateException} if the message does not suit the template.
     *
     * @return the text printed; or, where that is one expression's, its value, which saves parsing a number again
     */
    public JsonNode render(Scope scope) {
        try {
            body.run(scope);
        } catch (DateTimeException e) {
            throw new TemplateException(String.valueOf(e.getMessage()));
        }
        return scope.output();
    }

    private static final class StatementParser {
        private final Tokens tokens;
        private final Set<String> variables = new HashSet<>(Set.of(Scope.VALUE, Scope.VALUE_JSON));
        private final ExpressionParser expressions;

        StatementParser(Tokens tokens) {
            this.tokens = tokens;
            variables.addAll(CONFIG_VARIABLES);
            this.expressions = new ExpressionParser(tokens, variables);
        }

        Statement block() {
            tokens.descend();
            List<Statement> statements = new ArrayList<>();
            while (tokens.peek().kind() != Kind.END && !endsBranch()) {
                statements.add(statement());
            }
            tokens.ascend();
            return statements.size() == 1
                    ? statements.get(0)
                    : scope -> statements.forEach(statement -> statement.run(scope));
        }

        private boolean endsBranch() {
            return tokens.has(0, "{%") && (tokens.has(1, "elif") || tokens.has(1, "else") || tokens.has(1, "endif"));
        }

        private Statement statement() {
            if (tokens.accept("{{")) {
                Expression printed = expressionBefore("}}");
                return scope -> scope.print(printed.evaluate(scope));
            }
            if (tokens.accept("{%", "if")) {
                return conditional();
            }
            if (tokens.accept("{%", "set")) {
                String variable = tokens.name();
                tokens.expect("=");
                Expression value = expressionBefore("%}");
                variables.add(variable);
                return scope -> scope.assign(variable, value.evaluate(scope));
            }
            if (tokens.accept("{%")) {
                throw new TemplateException("the statement " + quote(tokens.name()) + " is not supported");
            }
            JsonNode text = Python.of(tokens.take().text());
            return scope -> scope.print(text);
        }

        private Statement conditional() {
            Expression condition = expressionBefore("%}");
            Statement then = block();
            Statement otherwise = tokens.accept("{%", "elif") ? conditional() : lastBranch();
            return scope -> (Python.isTrue(condition.evaluate(scope)) ? then : otherwise).run(scope);
        }

        private Statement lastBranch() {
            Statement branch = tokens.accept("{%", "else", "%}") ? block() : scope -> {};
            tokens.expect("{%", "endif", "%}");
            return branch;
        }

        private Expression expressionBefore(String close) {
            Expression expression = expressions.expression();
            tokens.expect(close);
            return expression;
        }
    }
}
