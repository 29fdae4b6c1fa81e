package dev.millrace.sql.internal.syntax;

import dev.millrace.core.internal.InvalidInputException;
import java.util.ArrayList;
import java.util.List;

/** SQL that a user wrote, and its tokens. Comments and white space are not tokens. */
public record Statement(String text, List<Token> tokens) {
    /** Tokens from one index up to another. */
    public record Span(int from, int to) {}

    /** Throws {@link InvalidInputException} if a quote, comment or placeholder is never closed. */
    public static Statement scan(String text, Syntax syntax) {
        return new Statement(text, new SqlScanner(text, syntax).tokens());
    }

    /** Whether there is a token at this index, and it is one of these keywords or symbols. */
    public boolean has(int index, String... any) {
        for (int i = 0; index >= 0 && index < tokens.size() && i < any.length; i++) {
            if (tokens.get(index).is(any[i])) {
                return true;
            }
        }
        return false;
    }

    public InvalidInputException problemAt(int offset, String problem) {
        return problemAt(text, offset, problem);
    }

    static InvalidInputException problemAt(String text, int offset, String problem) {
        long line = 1 + text.chars().limit(offset).filter(c -> c == '\n').count();
        int column = 1 + text.codePointCount(text.lastIndexOf('\n', offset - 1) + 1, offset);
        int position = 1 + text.codePointCount(0, offset);
        return new InvalidInputException(
                "line " + line + ", column " + column + " (position " + position + "): " + problem);
    }

    /** The index of the bracket that closes the one at this index, or the number of tokens if none does. */
    public int closing(int open) {
        int depth = 0;
        for (int i = open; i < tokens.size(); i++) {
            depth += has(i, "(", "[", "{") ? 1 : has(i, ")", "]", "}") ? -1 : 0;
            if (depth <= 0) {
                return i;
            }
        }
        return tokens.size();
    }

    /** The index of the first of these keywords or symbols that is in no brackets of its own, or else {@code to}. */
    public int find(int from, int to, String... any) {
        for (int i = from; i < to; i = closing(i) + 1) {
            // IS DISTINCT FROM starts no clause.
            if (has(i, any) && !(has(i, "FROM") && has(i - 1, "DISTINCT"))) {
                return i;
            }
        }
        return to;
    }

    /** The items of a list with commas. */
    public List<Span> items(int from, int to) {
        List<Span> items = new ArrayList<>();
        for (int start = from; start < to; ) {
            int end = find(start, to, ",");
            items.add(new Span(start, end));
            start = end + 1;
        }
        return items;
    }

    public boolean isName(int index) {
        return index >= 0 && index < tokens.size() && tokens.get(index).isName();
    }
}
