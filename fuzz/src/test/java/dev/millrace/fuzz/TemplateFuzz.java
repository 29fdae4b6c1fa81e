package dev.millrace.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.template.Placeholders;
import dev.millrace.core.internal.template.TextTemplate;
import dev.millrace.core.internal.template.TopicSelector;
import dev.millrace.databases.duckdb.internal.DuckDialect;
import dev.millrace.databases.duckdb.internal.embedded.WriteGuard;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.SqlWriter;
import dev.millrace.sql.internal.syntax.Statement;
import dev.millrace.sql.internal.syntax.Token;
import dev.millrace.sql.internal.template.TemplateRows;
import java.util.List;
import java.util.Map;

/** Any text is a template, or is refused as bad input. Its tokens follow one another inside it. */
final class TemplateFuzz {
    static final Placeholders PLACEHOLDERS = new Placeholders(
            "fuzz", TopicSelector.parse(List.of("tele/{device}/#"), List.of()), Map.of("site", "a"), "node");

    private TemplateFuzz() {}

    static void accept(String text) {
        for (String uri : List.of("embedded", "postgres://me@localhost/db", "sqlite:///a.db")) {
            SqlSettings destination = SqlSettings.of(uri);
            orRefused(() -> assertInOrder(
                    Statement.scan(text, SqlWriter.validate(destination).syntax())));
            orRefused(() -> TemplateRows.parse(destination, text, null, PLACEHOLDERS));
            orRefused(() -> TemplateRows.parse(destination, null, text, PLACEHOLDERS));
        }
        orRefused(() -> WriteGuard.check(Statement.scan(text, DuckDialect.INSTANCE.syntax())));
        orRefused(() -> TextTemplate.parse(text, PLACEHOLDERS));
    }

    private static void assertInOrder(Statement statement) {
        int end = 0;
        for (Token token : statement.tokens()) {
            assertThat(token.start()).isBetween(end, token.end() - 1);
            end = token.end();
        }
        assertThat(end).isLessThanOrEqualTo(statement.text().length());
    }

    static void orRefused(Runnable parsing) {
        try {
            parsing.run();
        } catch (InvalidInputException refusal) {
            assertThat(refusal.getMessage()).isNotBlank();
        }
    }
}
