package dev.millrace.pgwire.internal.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.millrace.pgwire.internal.syntax.Lexeme;
import dev.millrace.pgwire.internal.syntax.PgLexer;
import dev.millrace.pgwire.internal.types.PgType;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** PostgreSQL's catalogs and their functions, as defined in {@code catalog.sql}. A query gets only those that it needs. */
final class PgCatalog {
    /** DuckDB has this schema itself, so ours are tables whose names start so. */
    static final String INFORMATION_SCHEMA = "information_schema_";

    private static final Map<String, Definition> DEFINITIONS = read();

    private record Definition(boolean table, List<Lexeme> lexemes, Set<String> needs) {}

    private PgCatalog() {}

    private static Map<String, Definition> read() {
        Map<String, Definition> all = new LinkedHashMap<>();
        try (InputStream in = Objects.requireNonNull(PgCatalog.class.getResourceAsStream("catalog.sql"))) {
            for (List<Lexeme> statement : PgLexer.statements(new String(in.readAllBytes(), UTF_8))) {
                // CREATE TEMP TABLE name, CREATE TEMP MACRO name, or SET VARIABLE name.
                String name = statement.get(statement.get(0).is("set") ? 2 : 3).name();
                Set<String> needs = new HashSet<>(Set.of(name));
                for (Lexeme lexeme : Lexeme.flatten(statement)) {
                    boolean variable = lexeme.isString() && lexeme.text().startsWith("millrace_");
                    Definition earlier = all.get(variable ? lexeme.text() : lexeme.name());
                    needs.addAll(earlier == null ? Set.of() : earlier.needs());
                }
                all.put(name, new Definition(statement.get(2).is("table"), statement, needs));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return all;
    }

    static boolean isTable(String name) {
        Definition definition = DEFINITIONS.get(name);
        return definition != null && definition.table();
    }

    /** In the order in which they must be made. */
    static List<String> definitionsFor(List<Lexeme> statement, SessionFacts session) {
        Set<String> needed = new HashSet<>();
        List<Lexeme> all = Lexeme.flatten(statement);
        for (int i = 0; i < all.size(); i++) {
            Definition definition = DEFINITIONS.get(all.get(i).name());
            if (definition != null
                    && (definition.table() || Lexeme.at(all, i + 1).is("()"))) {
                needed.addAll(definition.needs());
            }
        }
        return DEFINITIONS.entrySet().stream()
                .filter(entry -> needed.contains(entry.getKey()))
                .map(entry -> Lexeme.render(filled(entry.getValue().lexemes(), session)))
                .toList();
    }

    private static List<Lexeme> filled(List<Lexeme> lexemes, SessionFacts session) {
        return lexemes.stream()
                .map(lexeme -> switch (lexeme.name()) {
                    case "our_types" -> Lexeme.sql(PgType.catalogRows());
                    case "our_settings" ->
                        Lexeme.sql(session.settings().entrySet().stream()
                                .map(setting -> "(" + Lexeme.quote(setting.getKey()) + ", "
                                        + Lexeme.quote(setting.getValue()) + ")")
                                .collect(joining(", ")));
                    default -> lexeme.withChildren(filled(lexeme.children(), session));
                })
                .toList();
    }
}
