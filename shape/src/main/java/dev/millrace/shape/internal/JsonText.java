package dev.millrace.shape.internal;

import dev.millrace.core.internal.payload.RowHeap;
import java.util.Locale;
import tools.jackson.core.JsonParser;

/**
 * Cuts values out of the text that a parser is reading, which checks them as it passes over them. Asking the parser for
 * a long value would hold it three times over.
 */
final class JsonText {
    private static final String ESCAPED = "\"\\\b\f\n\r\t";
    private static final String ESCAPES = "\"\\bfnrt";

    private final String text;
    private final boolean storable;

    /** @param storable whether a NUL and half a surrogate pair become U+FFFD, as databases refuse them */
    JsonText(String text, boolean storable) {
        this.text = text;
        this.storable = storable;
    }

    /** The string that is the parser's current token. If that is broken, the parser's next step says so. */
    String string(JsonParser parser) {
        if (text.length() <= RowHeap.SHORT) {
            return parser.getString();
        }
        int from = start(parser) + 1;
        int to = from;
        boolean plain = true;
        for (; to < text.length() && text.charAt(to) != '"'; to++) {
            if (text.charAt(to) == '\\') {
                plain = false;
                to++;
            }
        }
        to = Math.min(to, text.length());
        if (plain) {
            return text.substring(from, to);
        }
        StringBuilder value = new StringBuilder(to - from);
        for (int at = from; at < to; at = next(at)) {
            value.append(charAt(at));
        }
        return value.toString();
    }

    /** Passes over the array or object that starts at the parser's token, and returns it without spaces. */
    String container(JsonParser parser) {
        int from = start(parser);
        parser.skipChildren();
        int to = start(parser) + 1;
        StringBuilder json = new StringBuilder(to - from);
        boolean inString = false;
        for (int at = from; at < to; at = next(at)) {
            char c = text.charAt(at);
            if (c == '\\') {
                appendEscaped(charAt(at), json);
            } else if (inString || c > ' ') {
                inString ^= c == '"';
                json.append(c);
            }
        }
        return json.toString();
    }

    private static int start(JsonParser parser) {
        return (int) parser.currentTokenLocation().getCharOffset();
    }

    private static void appendEscaped(char c, StringBuilder json) {
        int known = ESCAPED.indexOf(c);
        if (known >= 0) {
            json.append('\\').append(ESCAPES.charAt(known));
        } else if (c < ' ') {
            json.append(c < 0x10 ? "\\u000" : "\\u00")
                    .append(Integer.toHexString(c).toUpperCase(Locale.ROOT));
        } else {
            json.append(c);
        }
    }

    /** Where the character after this one, which may be an escape, begins. */
    private int next(int at) {
        return at + (text.charAt(at) != '\\' ? 1 : text.startsWith("u", at + 1) ? 6 : 2);
    }

    private char charAt(int at) {
        if (text.charAt(at) != '\\' || at + 1 == text.length()) {
            return text.charAt(at);
        }
        if (text.charAt(at + 1) != 'u') {
            int known = ESCAPES.indexOf(text.charAt(at + 1));
            return known < 0 ? text.charAt(at + 1) : ESCAPED.charAt(known);
        }
        char c = unicodeAt(at);
        boolean half = Character.isHighSurrogate(c)
                ? !Character.isLowSurrogate(unicodeAt(at + 6))
                : Character.isLowSurrogate(c) && !(isEscape(at - 6) && Character.isHighSurrogate(unicodeAt(at - 6)));
        return storable && (c == 0 || half) ? '\uFFFD' : c;
    }

    /** Whether an escape starts here, rather than the second half of an escaped backslash. */
    private boolean isEscape(int at) {
        int first = at;
        while (first > 0 && text.charAt(first - 1) == '\\') {
            first--;
        }
        return (at - first) % 2 == 0;
    }

    /** What the six characters here spell, or NUL if they are no such escape. */
    private char unicodeAt(int at) {
        if (!text.startsWith("\\u", at) || at + 6 > text.length()) {
            return 0;
        }
        int code = 0;
        for (int i = at + 2; i < at + 6; i++) {
            code = code << 4 | Character.digit(text.charAt(i), 16);
        }
        return (char) Math.max(0, code);
    }
}
