package dev.millrace.databases.duckdb.internal.bounds;

import static dev.millrace.databases.duckdb.internal.bounds.ValueSize.ANY;

import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The bytes that a function builds, where that depends on what its arguments are and not only on how long. */
final class BuiltSizes {
    static final int ELEMENT = 16;

    /** Of a double that is written out in full. */
    private static final int LONGEST_NUMBER = 320;

    private static final Pattern PLACE = Pattern.compile("%[^a-zA-Z]*|\\{[^}]*");
    private static final Pattern DIGITS = Pattern.compile("\\d+");
    private static final Pattern WIDTH_FROM_AN_ARGUMENT = Pattern.compile("%[^a-zA-Z]*[*$]|\\{[^}]*\\{");

    private BuiltSizes() {}

    /** @param spread how much larger than its estimate one value of an argument that varies may be */
    static double of(String function, List<ValueSize> arguments, double spread) {
        if (arguments.isEmpty()) {
            return ANY;
        }
        ValueSize first = arguments.get(0);
        ValueSize second = at(arguments, 1);
        ValueSize third = at(arguments, 2);
        return switch (function) {
            case "repeat" -> first.bytes() * second.number();
            case "lpad", "rpad", "bitstring" -> second.number() * Math.min(4, Math.max(1, third.bytes()));
            case "list_resize", "array_resize" ->
                first.bytes() + second.number() * (ELEMENT + (arguments.size() > 2 ? third.bytes() : 0));
            case "range", "generate_series" ->
                ELEMENT * (1 + first.number() + (arguments.size() > 1 ? second.number() : 0));
            case "replace" ->
                first.bytes()
                        * Math.max(
                                1, longest(third, spread) / (second.text() == null ? 1 : Math.max(1, second.bytes())));
            case "regexp_replace" -> replacedByPattern(first, third, arguments.size() > 3, spread);
            case "printf", "format" -> formatted(first.text(), arguments);
            case "concat_ws" -> ValueSize.sum(arguments).bytes() + first.bytes() * (arguments.size() - 1);
            case "array_to_string" -> first.bytes() * Math.max(2, longest(second, spread));
            case "from_json", "from_json_strict", "json_transform", "json_transform_strict" ->
                second.text() == null ? ANY : first.bytes() * 8 * second.text().split(":", -1).length;
            default -> extracted(first, second, spread);
        };
    }

    private static ValueSize at(List<ValueSize> arguments, int index) {
        return index < arguments.size() ? arguments.get(index) : ValueSize.of(ANY, true);
    }

    private static double longest(ValueSize value, double spread) {
        return value.bytes() * (value.varies() ? spread : 1);
    }

    /** A path that descends gives each part of a document once for every level above it. */
    static double extracted(ValueSize document, ValueSize path, double spread) {
        return document.bytes() * (path.plainPath() ? 1 : longest(document, spread) + longest(path, spread));
    }

    /** A replacement may name what was matched, and with flags it may go between all characters. */
    private static double replacedByPattern(ValueSize text, ValueSize replacement, boolean flags, double spread) {
        double length = longest(replacement, spread);
        double mentions = replacement.text() == null
                ? length
                : replacement.text().chars().filter(c -> c == '\\').count();
        return text.bytes() * (1 + (flags ? length : mentions)) + length;
    }

    private static double formatted(@Nullable String format, List<ValueSize> arguments) {
        if (format == null || WIDTH_FROM_AN_ARGUMENT.matcher(format).find()) {
            return ANY;
        }
        double widths = PLACE.matcher(format)
                .results()
                .flatMap(match -> DIGITS.matcher(match.group()).results())
                .mapToDouble(digits -> Double.parseDouble(digits.group()))
                .sum();
        double longest =
                arguments.stream().skip(1).mapToDouble(ValueSize::bytes).max().orElse(0);
        long places = format.chars().filter(c -> c == '%' || c == '{').count();
        return format.length() + widths + places * Math.max(LONGEST_NUMBER, longest);
    }
}
