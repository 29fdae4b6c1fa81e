package dev.millrace.core.internal;

/** JSON escapes can spell a NUL or half a surrogate pair, and databases refuse both. */
public final class Storable {
    private static final char REPLACEMENT = '\uFFFD';

    private Storable() {}

    /** The text with U+FFFD for each of those. */
    public static String text(String text) {
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (Character.isSurrogate(c) && Character.isSupplementaryCodePoint(text.codePointAt(i))) {
                i++;
            } else if (c == 0 || Character.isSurrogate(c)) {
                StringBuilder clean = new StringBuilder(text.length());
                text.codePoints()
                        .map(point ->
                                point == 0 || Character.getType(point) == Character.SURROGATE ? REPLACEMENT : point)
                        .forEach(clean::appendCodePoint);
                return clean.toString();
            }
        }
        return text;
    }
}
