package dev.millrace.shape.internal.expression;

import static dev.millrace.core.internal.Printable.quote;

import com.dashjoin.jsonata.JException;
import dev.millrace.core.internal.Printable;
import org.jspecify.annotations.Nullable;

/** Says what the library's exceptions mean. Its own texts leave blanks unfilled, and can hold a whole payload. */
final class LibraryErrors {
    private static final int CONTEXT = 20;
    private static final int MAX_CHARACTERS = 200;

    private LibraryErrors() {}

    /** The library gives the position of a token's last character. */
    static String ofSyntax(JException e, String text) {
        int at = Math.max(1, Math.min(e.getLocation(), text.length()));
        String problem = switch (e.getError()) {
            case "S0101", "S0105" -> "a quote is never closed";
            case "S0202" -> "expected " + quote(String.valueOf(e.getCurrent()));
            case "S0203" -> "it ends before its " + quote(String.valueOf(e.getCurrent()));
            case "S0206", "S0207" -> "it ends too soon";
            case "S0201", "S0204", "S0205", "S0211" -> "this was not expected" + hint(text);
            default -> cleaned(e.getMessage());
        };
        return "there is a syntax error at character " + at + ", at the end of "
                + quote(text.substring(Math.max(0, at - CONTEXT), at)) + ": " + problem;
    }

    private static String hint(String text) {
        if (text.contains("==") || text.contains("&&") || text.contains("||") || text.contains("<>")) {
            return "; the operators are =, !=, and, or";
        }
        return "";
    }

    static String ofEvaluation(RuntimeException thrown) {
        Throwable cause = thrown;
        while (!(cause instanceof JException) && cause.getCause() != null) {
            cause = cause.getCause();
        }
        if (cause instanceof EvaluationFailure ours) {
            return ours.getError();
        }
        if (cause instanceof JException e) {
            return switch (e.getError()) {
                case "T0410", "T0411", "T0412" -> "a function was given a value of the wrong type";
                case "Unexpected" -> "a function was given a value that it cannot take";
                default -> cleaned(e.getMessage());
            };
        }
        return "a function was given a value that it cannot take";
    }

    private static String cleaned(@Nullable String message) {
        return Printable.escape(Printable.cut(String.valueOf(message), MAX_CHARACTERS)
                .replaceAll(" ?\\{\\{+\\w+}}+", "")
                .replace("JSonataException ", "")
                .replace(" Object ", " function "));
    }
}
