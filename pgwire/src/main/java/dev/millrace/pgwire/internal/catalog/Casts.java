package dev.millrace.pgwire.internal.catalog;

import static dev.millrace.pgwire.internal.syntax.Lexeme.at;
import static java.util.stream.Collectors.joining;

import dev.millrace.pgwire.internal.syntax.Lexeme;
import dev.millrace.pgwire.internal.types.ArrayLiteral;
import dev.millrace.pgwire.internal.types.ParameterLiterals;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Rewrites the casts to types that DuckDB lacks, and those of strings that it would read in another way. */
final class Casts {
    private static final Map<String, String> RENAMED =
            Map.of("jsonb", "JSON", "name", "VARCHAR", "int2vector", "SMALLINT[]", "oidvector", "BIGINT[]");

    /** Each is an object's number when it is made from a name, and its name when it is made from a number. */
    private static final Set<String> IDENTIFIERS = Set.of("regclass", "regtype", "regnamespace", "regproc");

    private static final String[] BEFORE_A_VALUE = {
        "select", "distinct", "where", "and", "or", "not", "when", "then", "else", "case", "on", "by", "in", "values"
    };

    private Casts() {}

    static List<Lexeme> apply(List<Lexeme> lexemes) {
        List<Lexeme> in = withOperators(lexemes);
        List<Lexeme> out = new ArrayList<>();
        for (int i = 0; i < in.size(); i++) {
            if (!in.get(i).is("::") || out.isEmpty()) {
                out.add(in.get(i));
                continue;
            }
            int last = out.size() - 1;
            Lexeme value = out.get(last);
            String type = at(in, i + 1).name();
            boolean array = isArray(in, i + 1);
            if (value.isString() && array && ArrayLiteral.looksLikeOne(value.text())) {
                String list = elements(value.text(), type.equals("bytea") ? ParameterLiterals::bytea : Lexeme::quote);
                out.set(last, Lexeme.sql("([" + list + "])"));
            } else if (value.isString() && !array && type.equals("bytea")) {
                out.set(last, Lexeme.sql(ParameterLiterals.bytea(value.text())));
            }
            if (IDENTIFIERS.contains(type) && !array) {
                List<Lexeme> operand = out.subList(operandStart(out), out.size());
                Lexeme argument = Lexeme.parentheses(List.copyOf(operand));
                operand.clear();
                boolean fromName = value.isString()
                        && !(at(in, i + 2).is("::") && at(in, i + 3).is("text", "varchar", "name"));
                out.add(Lexeme.parentheses(
                        List.of(Lexeme.word(fromName ? "to_" + type : "millrace_" + type + "_name"), argument)));
                i++;
            } else if (RENAMED.containsKey(type) || IDENTIFIERS.contains(type)) {
                out.addAll(List.of(in.get(i++), Lexeme.word(RENAMED.getOrDefault(type, "BIGINT"))));
            } else {
                out.add(in.get(i));
            }
        }
        return out;
    }

    /** Writes {@code CAST(a AS t)} as {@code (a::t)} where the rules above may apply. */
    private static List<Lexeme> withOperators(List<Lexeme> in) {
        List<Lexeme> out = new ArrayList<>();
        for (int i = 0; i < in.size(); i++) {
            List<List<Lexeme>> parts =
                    at(in, i - 1).is("cast") ? Lexeme.split(in.get(i).children(), "as") : List.of();
            if (parts.size() != 2 || !concernsUs(parts.get(1))) {
                out.add(in.get(i));
                continue;
            }
            List<Lexeme> cast = new ArrayList<>();
            cast.add(parts.get(0).size() == 1 ? parts.get(0).get(0) : Lexeme.parentheses(parts.get(0)));
            cast.add(Lexeme.symbol("::"));
            cast.addAll(parts.get(1));
            out.set(out.size() - 1, Lexeme.parentheses(apply(cast)));
        }
        return out;
    }

    private static boolean concernsUs(List<Lexeme> type) {
        String name = at(type, 0).name();
        return RENAMED.containsKey(name) || IDENTIFIERS.contains(name) || name.equals("bytea") || isArray(type, 0);
    }

    private static boolean isArray(List<Lexeme> in, int type) {
        int next = type + 1;
        while (at(in, next).is("()", "precision", "varying", "with", "without", "time", "zone")) {
            next++;
        }
        return at(in, next).is("[]");
    }

    /** Where the value begins that the list ends with: a dotted name, a call, a constant, or a cast of one. */
    private static int operandStart(List<Lexeme> out) {
        int start = out.size() - 1;
        while (true) {
            Lexeme before = at(out, start - 1);
            if (before.is(".", "::") && start >= 2) {
                start -= 2;
            } else if (out.get(start).is("()", "[]")
                    && (before.is("()", "[]") || (before.isName() && !before.is(BEFORE_A_VALUE)))) {
                start--;
            } else {
                return start;
            }
        }
    }

    /** The elements of an array in a string, as constants between commas. */
    static String elements(String array, UnaryOperator<String> constant) {
        return ArrayLiteral.parse(array).stream()
                .map(element -> element == null ? "NULL" : constant.apply(element))
                .collect(joining(", "));
    }
}
