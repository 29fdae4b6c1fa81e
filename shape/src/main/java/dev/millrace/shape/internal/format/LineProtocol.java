package dev.millrace.shape.internal.format;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.record.FormatSettings;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.core.internal.value.Times;
import dev.millrace.core.internal.value.Values;
import dev.millrace.shape.internal.tree.TreeBudget;
import dev.millrace.shape.internal.tree.Trees;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** InfluxDB's line protocol: {@code measurement,tag=a field=1.5,other="text" 1700000000000000000}. */
public final class LineProtocol implements PayloadFormat {
    private static final int MAX_KEYS = 1000;
    private static final Pattern INTEGER = Pattern.compile("-?\\d{1,19}i|\\d{1,20}u");
    private static final Pattern FLOAT =
            Pattern.compile("[+-]?(?:\\d{1,400}(?:\\.\\d{0,400})?|\\.\\d{1,400})(?:[eE][+-]?\\d{1,3})?");
    private static final Pattern TIMESTAMP = Pattern.compile("-?\\d{1,19}");

    /** Seconds or milliseconds that are read as nanoseconds all fall before this. */
    private static final Instant IMPLAUSIBLE_BEFORE = Instant.parse("1971-01-01T00:00:00Z");

    private final FormatSettings.Precision precision;

    public LineProtocol(FormatSettings.Precision precision) {
        this.precision = precision;
    }

    @Override
    public void read(byte[] payload, TreeBudget budget, Parts parts) {
        Lines lines = new Lines(DeviceText.of(payload, "line protocol"));
        for (int number = 1; lines.hasMore(); number++) {
            lines.skipSpaces();
            if (lines.atEndOfLine() || lines.takes('#')) {
                lines.skipLine(lines.at);
                continue;
            }
            int start = lines.at;
            Map<String, @Nullable Object> point = new LinkedHashMap<>();
            try {
                Instant time = point(lines, point);
                budget.values(point.size());
                parts.add(point, time);
                lines.skipLine(lines.at);
            } catch (Malformed e) {
                parts.refuse("line " + number + " is not line protocol: " + e.getMessage());
                lines.skipLine(start);
            }
        }
    }

    private @Nullable Instant point(Lines line, Map<String, @Nullable Object> point) throws Malformed {
        point.put("measurement", line.word(", ", "the measurement"));
        while (line.takes(',')) {
            put(point, line.key("a tag"), line.word(", ", "a tag's value"));
        }
        line.skipSpaces();
        do {
            String key = line.key("a field");
            put(point, key, line.takes('"') ? line.string() : value(line.word(", ", "a field's value")));
        } while (line.takes(','));
        line.skipSpaces();
        Instant time = line.atEndOfLine() ? null : time(line.word(" ", "the time"));
        line.skipSpaces();
        if (!line.atEndOfLine()) {
            throw new Malformed("more follows the time");
        }
        return time;
    }

    private static void put(Map<String, @Nullable Object> point, String key, Object value) throws Malformed {
        if (point.size() > MAX_KEYS) {
            throw new Malformed("it has more than " + MAX_KEYS + " tags and fields");
        }
        Trees.putBeside(point, key, value);
    }

    private static Object value(String text) throws Malformed {
        if (INTEGER.matcher(text).matches()) {
            return Values.ofInteger(text.substring(0, text.length() - 1));
        }
        if (FLOAT.matcher(text).matches()) {
            return Trees.withPoint(new BigDecimal(text));
        }
        return switch (text) {
            case "t", "T", "true", "True", "TRUE" -> true;
            case "f", "F", "false", "False", "FALSE" -> false;
            default -> throw new Malformed(quote(text) + " is not a number, a boolean or text in double quotes");
        };
    }

    private Instant time(String text) throws Malformed {
        if (!TIMESTAMP.matcher(text).matches()) {
            throw new Malformed(quote(text) + " is not a time");
        }
        Instant time = Times.sinceEpoch(new BigDecimal(text), precision.digits());
        if (time == null || (time.isBefore(IMPLAUSIBLE_BEFORE) && Times.sinceEpoch(new BigDecimal(text)) != null)) {
            throw new Malformed(
                    "the time " + text + " is not in " + Units.show(precision) + "; set format_options.precision");
        }
        return time;
    }

    private static final class Malformed extends Exception {
        private static final long serialVersionUID = 1L;

        Malformed(String reason) {
            super(reason, null, false, false);
        }
    }

    /** A place in the text. Only a string in quotes goes on past the end of its line. */
    private static final class Lines {
        private final String text;
        private int at;

        Lines(String text) {
            this.text = text;
        }

        boolean hasMore() {
            return at < text.length();
        }

        boolean atEndOfLine() {
            return !hasMore() || text.charAt(at) == '\n' || text.charAt(at) == '\r';
        }

        boolean takes(char wanted) {
            boolean found = hasMore() && text.charAt(at) == wanted;
            at += found ? 1 : 0;
            return found;
        }

        void skipSpaces() {
            while (hasMore() && (text.charAt(at) == ' ' || text.charAt(at) == '\t')) {
                at++;
            }
        }

        void skipLine(int from) {
            at = from;
            while (!atEndOfLine()) {
                at++;
            }
            takes('\r');
            takes('\n');
        }

        String key(String what) throws Malformed {
            String key = word(", =", what);
            if (!takes('=')) {
                throw new Malformed(quote(key) + " has no value");
            }
            return key;
        }

        /** A backslash escapes a comma, a space or an equals sign, and is otherwise itself. */
        String word(String ends, String what) throws Malformed {
            StringBuilder word = new StringBuilder();
            while (!atEndOfLine() && ends.indexOf(text.charAt(at)) < 0) {
                word.append(next(", ="));
            }
            if (word.isEmpty()) {
                throw new Malformed(what + " is missing");
            }
            return word.toString();
        }

        String string() throws Malformed {
            StringBuilder string = new StringBuilder();
            while (!takes('"')) {
                if (!hasMore()) {
                    throw new Malformed("a quote is never closed");
                }
                string.append(next("\"\\"));
            }
            if (!atEndOfLine() && ", ".indexOf(text.charAt(at)) < 0) {
                throw new Malformed("more follows a closing quote");
            }
            return string.toString();
        }

        private char next(String escapable) {
            char c = text.charAt(at++);
            return c == '\\' && hasMore() && escapable.indexOf(text.charAt(at)) >= 0 ? text.charAt(at++) : c;
        }
    }
}
