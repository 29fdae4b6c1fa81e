package dev.millrace.sql.internal.template;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.sql.internal.database.Dialect;
import dev.millrace.sql.internal.syntax.Statement;
import dev.millrace.sql.internal.syntax.Syntax;
import dev.millrace.sql.internal.syntax.Token;

/** What a template must be, as far as can be told without its database. */
final class TemplateRules {
    private static final int MAX_CHARACTERS = 10_000;

    private TemplateRules() {}

    static Statement check(String text, Dialect dialect) {
        int length = text.codePointCount(0, text.length());
        if (length > MAX_CHARACTERS) {
            throw new InvalidInputException(
                    "position " + (MAX_CHARACTERS + 1) + ": a template has at most 10,000 characters, not " + length);
        }
        Statement statement = Statement.scan(text, dialect.syntax());
        if (!statement.has(0, "INSERT", "UPDATE", "WITH")) {
            int start =
                    statement.tokens().isEmpty() ? 0 : statement.tokens().get(0).start();
            throw statement.problemAt(start, "a template starts with INSERT, UPDATE or WITH");
        }
        statement.tokens().forEach(token -> check(statement, token, dialect.syntax()));
        dialect.checkTemplate(statement);
        return statement;
    }

    private static void check(Statement statement, Token token, Syntax syntax) {
        if (token.is(";")) {
            throw statement.problemAt(token.start(), "a template is one statement, with no ; even at its end");
        }
        if (token.is("?") && syntax.has(Syntax.Extra.QUESTION_OPERATORS)) {
            throw statement.problemAt(
                    token.start(), "a bare ? is not allowed; write the JSON operators as ??, ??| and ??&");
        }
        // It would take the value meant for a placeholder.
        if (syntax.parameterMarks().stream().anyMatch(token::is)) {
            throw statement.problemAt(
                    token.start(), "a bare " + token.text() + " is not allowed; write a placeholder, as in ${payload}");
        }
        if (token.kind() == Token.Kind.STRING || token.kind() == Token.Kind.QUOTED_NAME) {
            // Not the token's text, where an escape may have produced the characters.
            int inside = statement.text().indexOf("${", token.start());
            if (token.text().contains("${") && inside >= 0 && inside < token.end()) {
                throw statement.problemAt(
                        inside, "a placeholder is bound as a value, so it must stand bare, not inside quotes");
            }
        }
    }
}
