package dev.millrace.sql.internal.automatic;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.Character.UnicodeScript;
import java.util.Locale;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/**
 * Names in dlt's snake_case convention, so that queries written for its tables work on ours. Unlike dlt, a column keeps
 * letters outside the Latin script, without which whole languages would have one name for every key.
 */
final class SnakeCaseNames {
    /** PostgreSQL cuts longer names short. */
    static final int MAX_BYTES = 63;

    static final String SEPARATOR = "__";

    private static final int TAG_LENGTH = 6;
    private static final int ASCII_END = 0x80;
    private static final int DROPPED = -1;
    private static final Pattern FOREIGN = Pattern.compile("\\W+");
    private static final Pattern BEFORE_WORD = Pattern.compile("([^_])(\\p{Lu}\\p{Ll}+)");
    private static final Pattern AFTER_WORD = Pattern.compile("([\\p{Ll}0-9])(\\p{Lu})");
    private static final Pattern UNDERSCORES = Pattern.compile("_{2,}");

    private SnakeCaseNames() {}

    /** One level of a column's name, without the separator. */
    static String snakeCase(String key) {
        return snakeCase(key, SnakeCaseNames::withoutSigns);
    }

    /** Likewise in ASCII, as dlt has it. A table is named so, or an upgrade would move its rows to another. */
    static String asciiSnakeCase(String key) {
        return snakeCase(key, name -> FOREIGN.matcher(name).replaceAll("_"));
    }

    private static String snakeCase(String key, UnaryOperator<String> clean) {
        if (key.isBlank()) {
            return "_empty";
        }
        String name = key.strip()
                .replace('+', 'x')
                .replace('*', 'x')
                .replace('-', '_')
                .replace('@', 'a')
                .replace('|', 'l');
        name = clean.apply(name);
        name = BEFORE_WORD.matcher(name).replaceAll("$1_$2");
        name = AFTER_WORD.matcher(name).replaceAll("$1_$2").toLowerCase(Locale.ROOT);
        int end = name.length();
        while (end > 0 && name.charAt(end - 1) == '_') {
            end--;
        }
        String prefix = Character.isDigit(name.charAt(0)) ? "_" : "";
        return UNDERSCORES
                .matcher(prefix + name.substring(0, end) + "x".repeat(name.length() - end))
                .replaceAll("_");
    }

    /** One underscore for each run of what is a sign, or a Latin letter outside ASCII. */
    private static String withoutSigns(String name) {
        StringBuilder clean = new StringBuilder(name.length());
        int previous = 0;
        for (int c : name.codePoints().toArray()) {
            boolean kept = c < ASCII_END
                    ? c == '_' || Character.isLetterOrDigit(c)
                    : (Character.isLetterOrDigit(c) && UnicodeScript.of(c) != UnicodeScript.LATIN)
                            || (isMark(c) && previous >= ASCII_END);
            if (kept) {
                clean.appendCodePoint(c);
            } else if (previous != DROPPED) {
                clean.append('_');
            }
            previous = kept ? c : DROPPED;
        }
        return clean.toString();
    }

    /** Thai and the scripts of India write their vowels with these. */
    private static boolean isMark(int c) {
        int type = Character.getType(c);
        return type == Character.NON_SPACING_MARK || type == Character.COMBINING_SPACING_MARK;
    }

    /** Keeps both ends of a column's name that is too long, with a digest of the whole between them. */
    static String shorten(String name) {
        return shorten(name, MAX_BYTES);
    }

    /** Likewise for a name that must leave room for more. */
    static String shorten(String name, int maxBytes) {
        return shorten(name, name, maxBytes);
    }

    /** Likewise for a table, of whose ends only ASCII is kept. */
    static String asciiShorten(String name) {
        return shorten(name, FOREIGN.matcher(name).replaceAll("_"), MAX_BYTES);
    }

    private static String shorten(String name, String kept, int maxBytes) {
        byte[] whole = name.getBytes(UTF_8);
        if (whole.length <= maxBytes) {
            return name;
        }
        String tag = UUID.nameUUIDFromBytes(whole).toString().substring(0, TAG_LENGTH);
        byte[] bytes = kept.getBytes(UTF_8);
        int room = Math.min(bytes.length, maxBytes - TAG_LENGTH);
        int headEnd = room - room / 2;
        int tailStart = bytes.length - room / 2;
        while (isWithinALetter(bytes, headEnd)) {
            headEnd--;
        }
        while (isWithinALetter(bytes, tailStart)) {
            tailStart++;
        }
        return new String(bytes, 0, headEnd, UTF_8)
                + tag
                + new String(bytes, tailStart, bytes.length - tailStart, UTF_8);
    }

    private static boolean isWithinALetter(byte[] utf8, int at) {
        return at < utf8.length && (utf8[at] & 0xC0) == 0x80;
    }
}
