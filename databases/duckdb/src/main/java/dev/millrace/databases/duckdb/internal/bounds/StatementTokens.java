package dev.millrace.databases.duckdb.internal.bounds;

import dev.millrace.sql.internal.syntax.Statement;
import dev.millrace.sql.internal.syntax.Statement.Span;
import dev.millrace.sql.internal.syntax.Token;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A statement's tokens, where brackets, and a CASE with its END, are stepped over as one. */
final class StatementTokens {
    private static final String[] QUERY_STARTS = {
        "SELECT",
        "FROM",
        "WITH",
        "VALUES",
        "TABLE",
        "PIVOT",
        "UNPIVOT",
        "PIVOT_WIDER",
        "PIVOT_LONGER",
        "SUMMARIZE",
        "DESCRIBE",
        "SHOW"
    };

    private final Statement statement;
    private final int[] closings;
    private final int[] placeholders;
    private final String[] words;

    StatementTokens(Statement statement) {
        this.statement = statement;
        int count = statement.tokens().size();
        closings = IntStream.range(0, count).toArray();
        placeholders = new int[count];
        words = statement.tokens().stream().map(NamedObjects::lower).toArray(String[]::new);
        Deque<Integer> open = new ArrayDeque<>();
        for (int i = 0, placeholder = 0; i < count; i++) {
            if (is(i, Token.Kind.PLACEHOLDER)) {
                placeholders[i] = placeholder++;
            } else if (has(i, "(", "[", "{") || keyword(i).equals("case")) {
                open.push(i);
            } else if (has(i, ")", "]", "}")) {
                while (!open.isEmpty() && has(open.peek(), "CASE")) {
                    open.pop();
                }
                if (!open.isEmpty()) {
                    closings[open.pop()] = i;
                }
            } else if (keyword(i).equals("end") && !open.isEmpty() && has(open.peek(), "CASE")) {
                closings[open.pop()] = i;
            }
        }
    }

    /** Before any closing semicolon. */
    int end() {
        return find(0, words.length, ";");
    }

    boolean has(int i, String... any) {
        return statement.has(i, any);
    }

    boolean is(int i, Token.Kind kind) {
        return i >= 0 && i < words.length && statement.tokens().get(i).kind() == kind;
    }

    boolean isName(int i) {
        return statement.isName(i) && !isNumber(i);
    }

    boolean isNumber(int i) {
        return is(i, Token.Kind.WORD) && Character.isDigit(words[i].charAt(0));
    }

    boolean isQuery(int open) {
        return has(open + 1, QUERY_STARTS)
                || (has(open + 1, "(") && has(next(open + 1), "UNION", "EXCEPT", "INTERSECT"));
    }

    /** In lower case. */
    String word(int i) {
        return i >= 0 && i < words.length ? words[i] : "";
    }

    /** Empty unless it is a bare word. After a dot or an AS, most words are names. */
    String keyword(int i) {
        boolean named = has(i - 1, ".") || (has(i - 1, "AS") && !has(i, "FROM", "TABLE", "SELECT", "VALUES"));
        return is(i, Token.Kind.WORD) && !named ? words[i] : "";
    }

    /** What a string says. It is null if that depends on an escape that is not known here. */
    @Nullable
    String string(int i) {
        String written = written(i);
        if (!written.regionMatches(true, 0, "e'", 0, 2) || !written.contains("\\")) {
            return statement.tokens().get(i).text();
        }
        String inner = written.substring(2, written.length() - 1);
        return inner.matches("(?:[^\\\\']|\\\\[nrt]){1,100}") ? inner.translateEscapes() : null;
    }

    int placeholder(int i) {
        return placeholders[i];
    }

    /** The last token of what begins here. A bracket that is never closed stands alone, and DuckDB refuses it. */
    int last(int i) {
        return i < closings.length ? closings[i] : i;
    }

    int next(int i) {
        return last(i) + 1;
    }

    /** The last part of a name with dots. */
    int lastOfName(int i) {
        int last = i;
        while (has(last + 1, ".") && isName(last + 2)) {
            last += 2;
        }
        return last;
    }

    /** Or else {@code to}. */
    int find(int from, int to, String... any) {
        for (int i = from; i < to; i = next(i)) {
            if (has(i, any) && !has(i - 1, ".")) {
                return i;
            }
        }
        return to;
    }

    /** Whether any token there is one of the words, within brackets too. */
    boolean mentions(int from, int to, Set<String> any) {
        return IntStream.range(from, to).anyMatch(i -> isName(i) && any.contains(words[i]));
    }

    List<Span> items(int from, int to) {
        List<Span> items = new ArrayList<>();
        for (int start = from; start < to; ) {
            int end = find(start, to, ",");
            items.add(new Span(start, end));
            start = end + 1;
        }
        return items;
    }

    List<Span> itemsIn(int open) {
        return items(open + 1, last(open));
    }

    List<String> namesIn(int open) {
        return itemsIn(open).stream().map(item -> word(item.from())).toList();
    }

    /** As SQL in which each placeholder is named by its index. */
    String text(int from, int to) {
        StringBuilder text = new StringBuilder();
        for (int i = from; i < to; i++) {
            boolean touches = i > from
                    && statement.tokens().get(i - 1).end()
                            == statement.tokens().get(i).start();
            text.append(touches ? "" : " ")
                    .append(is(i, Token.Kind.PLACEHOLDER) ? "${" + placeholders[i] + "}" : written(i));
        }
        return text.append(' ').toString();
    }

    private String written(int i) {
        Token token = statement.tokens().get(i);
        return statement.text().substring(token.start(), token.end());
    }
}
