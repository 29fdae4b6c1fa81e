package dev.millrace.core.internal;

import org.jspecify.annotations.Nullable;

/** Makes a stranger's text safe for a log line or a terminal. */
public final class Printable {
    private static final int MAX_CHARACTERS = 200;

    private Printable() {}

    /** The text in quotes, escaped, and cut short if it is long. */
    public static String quote(@Nullable String text) {
        if (text == null) {
            return "none";
        }
        return '"' + escape(cut(text, MAX_CHARACTERS)).replace("\"", "\\\"") + '"';
    }

    /** The text, or if it is longer than that, its start and three dots. */
    public static String cut(String text, int most) {
        return text.length() > most ? text.substring(0, most) + "..." : text;
    }

    /** The text with everything that could start a line, move the cursor or reorder characters written as an escape. */
    public static String escape(String text) {
        StringBuilder out = new StringBuilder(text.length());
        text.codePoints().forEach(c -> {
            switch (Character.getType(c)) {
                case Character.CONTROL, Character.FORMAT, Character.LINE_SEPARATOR, Character.PARAGRAPH_SEPARATOR ->
                    out.append(c == '\n' ? "\\n" : String.format("\\u%04x", c));
                default -> out.append(isNoCharacter(c) ? String.format("\\u%04x", c) : Character.toString(c));
            }
        });
        return out.toString();
    }

    /** Whether the code point is half of a surrogate pair, or one of the 66 that Unicode will never assign. */
    public static boolean isNoCharacter(int c) {
        return (c >= 0xD800 && c <= 0xDFFF) || (c >= 0xFDD0 && c <= 0xFDEF) || (c & 0xFFFE) == 0xFFFE;
    }
}
