package dev.millrace.devices.internal.jinja;

import static dev.millrace.devices.internal.jinja.Python.defined;
import static dev.millrace.devices.internal.jinja.Python.isWhole;
import static dev.millrace.devices.internal.jinja.Python.number;
import static dev.millrace.devices.internal.jinja.Python.text;
import static dev.millrace.devices.internal.jinja.Python.whole;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** Python's {@code '%.1f' % x} and {@code '{:.1f}'.format(x)}, for text and for decimal, hexadecimal and binary numbers. */
final class TextFormats {
    private static final String SIZE = "(?<zero>0?)(?<width>\\d{0,3})(?:\\.(?<places>\\d\\d?))?";
    private static final Pattern PERCENT = Pattern.compile("%%|%(?:(?<sign>\\+?)" + SIZE + "(?<type>[sdifxX]))?");
    private static final Pattern BRACES =
            Pattern.compile("\\{\\{|}}|\\{(?:(?<index>\\d?)(?::(?<sign>\\+?)" + SIZE + "(?<type>[sdfxXb]?))?})?");

    private TextFormats() {}

    static JsonNode percent(String format, List<JsonNode> values) {
        return fill(PERCENT.matcher(format), values, true);
    }

    static JsonNode braces(String format, List<JsonNode> values) {
        return fill(BRACES.matcher(format), values, false);
    }

    private static JsonNode fill(Matcher field, List<JsonNode> values, boolean percent) {
        StringBuilder out = new StringBuilder();
        int next = 0;
        while (field.find()) {
            String printed;
            if (field.group().length() == 1) {
                throw new TemplateException("a field of a format is not among those supported");
            } else if (field.group().charAt(0) == field.group().charAt(1)) {
                printed = field.group().substring(1);
            } else {
                int index = percent || field.group("index").isEmpty() ? next++ : Integer.parseInt(field.group("index"));
                if (index >= values.size()) {
                    throw new TemplateException("a format has more fields than values");
                }
                printed = print(field, defined(values.get(index)), percent);
            }
            field.appendReplacement(out, Matcher.quoteReplacement(printed));
            Python.checkLength(out.length());
        }
        if (percent && next < values.size()) {
            throw new TemplateException("a format has more values than fields");
        }
        return Python.of(field.appendTail(out).toString());
    }

    private static String print(Matcher field, JsonNode value, boolean percent) {
        String type = field.group("type");
        if (type == null) {
            return text(value);
        }
        String places = field.group("places");
        int width = field.group("width").isEmpty() ? 0 : Integer.parseInt(field.group("width"));
        if (places != null && !type.equals("f")) {
            throw new TemplateException("a format supports a precision only with f");
        }
        if (!percent && !value.isString() && !value.isNumber()) {
            throw Python.isNot("text or a number", value);
        }
        if (type.equals("s") || (type.isEmpty() && !value.isNumber())) {
            String fill = (percent || field.group("zero").isEmpty() ? " " : "0")
                    .repeat(Math.max(0, width - text(value).length()));
            return percent ? fill + text(value) : text(value) + fill;
        }
        String digits = switch (type) {
            case "" -> text(value);
            case "f" ->
                new BigDecimal(number(value))
                        .setScale(places == null ? 6 : Integer.parseInt(places), RoundingMode.HALF_EVEN)
                        .toPlainString();
            case "d", "i" ->
                percent && !isWhole(value)
                        ? new BigDecimal(number(value)).toBigInteger().toString()
                        : Long.toString(whole(value));
            case "X" -> Long.toString(whole(value), 16).toUpperCase(Locale.ROOT);
            default -> Long.toString(whole(value), type.equals("x") ? 16 : 2);
        };
        String sign = digits.startsWith("-") || (type.equals("f") && number(value) < 0) ? "-" : field.group("sign");
        digits = digits.startsWith("-") ? digits.substring(1) : digits;
        int missing = Math.max(0, width - sign.length() - digits.length());
        return field.group("zero").isEmpty()
                ? " ".repeat(missing) + sign + digits
                : sign + "0".repeat(missing) + digits;
    }
}
