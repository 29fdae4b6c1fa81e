package dev.millrace.devices.internal.homeassistant;

import static dev.millrace.core.internal.Printable.quote;

import com.google.re2j.PatternSyntaxException;
import dev.millrace.devices.internal.format.ReadingValue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The length and the pattern that a {@code text} entity asks of its state. A pattern that cannot be matched quickly and
 * as Python would is not applied, since a text as it was sent is better than none.
 */
record TextRules(double shortest, double longest, @Nullable String pattern) implements Interpreter {
    /** Of a pattern with its repeats written out, which is what matching it costs for each character. */
    private static final int MAX_EXPANDED_CHARACTERS = 2000;

    private static final Pattern REPEAT = Pattern.compile("(\\)?)\\{(?:\\d+,)?(\\d+),?}");

    /** These mean something else to Python, but for ignoring case, which makes a wide range slow to compile. */
    private static final Pattern FOREIGN = Pattern.compile("\\{,|\\[:|\\\\[QpP]|\\(\\?[-a-zA-Z]*i");

    /** These take in all of Unicode in Python, and only ASCII in RE2. */
    private static final Pattern CLASSES = Pattern.compile("\\\\[wWdDsSbB]");

    static TextRules of(EntityOptions options) {
        String pattern = options.template("pattern");
        return new TextRules(
                options.number("min", 0),
                options.number("max", Double.POSITIVE_INFINITY),
                pattern != null && isSmall(pattern) && !FOREIGN.matcher(pattern).find() ? pattern : null);
    }

    /** It errs on the large side: a repeat of a group is taken to repeat everything before it. */
    private static boolean isSmall(String pattern) {
        double size = pattern.length();
        Matcher repeat = REPEAT.matcher(pattern);
        while (size <= MAX_EXPANDED_CHARACTERS && repeat.find()) {
            double times = Math.max(1, Double.parseDouble(repeat.group(2)));
            size = repeat.group(1).isEmpty() ? size + times : size * times;
        }
        return size <= MAX_EXPANDED_CHARACTERS;
    }

    @Override
    public @Nullable ReadingValue read(Printed printed, Siblings siblings) {
        ReadingValue value = States.declaredText(printed);
        String text = printed.text();
        int length = text.codePointCount(0, text.length());
        if (length < shortest || length > longest) {
            return printed.isNot("of a length that the entity allows");
        }
        return pattern == null || matches(pattern, text) ? value : printed.isNot("a match for " + quote(pattern));
    }

    /** Compiled each time: texts seldom change, and a compiled pattern is far larger than the config that is counted. */
    private static boolean matches(String pattern, String text) {
        if (text.chars().anyMatch(c -> c > Byte.MAX_VALUE)
                && CLASSES.matcher(pattern).find()) {
            return true;
        }
        try {
            return com.google.re2j.Pattern.compile(pattern).matcher(text).lookingAt();
        } catch (PatternSyntaxException needsBacktracking) {
            return true;
        }
    }
}
