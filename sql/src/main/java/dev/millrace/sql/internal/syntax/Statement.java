package dev.millrace.sql.internal.syntax;

import dev.millrace.core.internal.InvalidInputException;
import java.util.Arrays;
import java.util.List;

/** SQL that a user wrote, and its tokens. Comments and white space are not tokens. */
public record Statement(String text, List<Token> tokens) {
    /** Throws {@link InvalidInputException} if a quote, comment or placeholder is never closed. */
    public static Statement scan(String text, Syntax syntax) {
        return new Statement(text, new SqlScanner(text, syntax).tokens());
    }

    /** Whether there is a token at this index, and it is one of these keywords or symbols. */
    public boolean has(int index, String... any) {
        return index >= 0 && index < tokens.size() && Arrays.stream(any).anyMatch(tokens.get(index)::is);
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
}
