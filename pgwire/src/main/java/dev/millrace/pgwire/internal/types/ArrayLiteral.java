package dev.millrace.pgwire.internal.types;

import dev.millrace.core.internal.Printable;
import dev.millrace.pgwire.internal.wire.PgError;
import dev.millrace.pgwire.internal.wire.SqlState;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads an array as PostgreSQL writes it in a string, such as <code>{1,"two words",NULL}</code>. */
public final class ArrayLiteral {
    private ArrayLiteral() {}

    public static boolean looksLikeOne(String text) {
        return text.startsWith("{") && text.endsWith("}");
    }

    public static List<@Nullable String> parse(String text) {
        if (!looksLikeOne(text)) {
            throw malformed(text);
        }
        List<@Nullable String> elements = new ArrayList<>();
        int end = text.length() - 1;
        if (text.substring(1, end).isBlank()) {
            return elements;
        }
        StringBuilder element = new StringBuilder();
        boolean inQuotes = false;
        // How much of the element is quoted or escaped, and so keeps its spaces; -1 for none.
        int literal = -1;
        for (int at = 1; at <= end; at++) {
            char c = text.charAt(at);
            if (at == end && inQuotes) {
                throw malformed(text);
            } else if (c == '\\' && at + 1 < end) {
                literal = element.append(text.charAt(++at)).length();
            } else if (c == '"') {
                inQuotes = !inQuotes;
                literal = element.length();
            } else if (inQuotes) {
                element.append(c);
            } else if (c == ',' || at == end) {
                String value = element.substring(
                        0, Math.max(literal, element.toString().stripTrailing().length()));
                elements.add(literal < 0 && value.equalsIgnoreCase("NULL") ? null : value);
                element.setLength(0);
                literal = -1;
            } else if (c == '{') {
                throw tooManyDimensions();
            } else if (!element.isEmpty() || !Character.isWhitespace(c)) {
                element.append(c);
            }
        }
        return elements;
    }

    static PgError tooManyDimensions() {
        return SqlState.FEATURE_NOT_SUPPORTED.error(
                "an array that is given as one value has one dimension; write others as [[1, 2], [3, 4]]");
    }

    private static PgError malformed(String text) {
        return SqlState.INVALID_TEXT.error(Printable.quote(text) + " is not an array");
    }
}
