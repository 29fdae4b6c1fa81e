package dev.millrace.databases.duckdb.internal.bounds;

import static dev.millrace.databases.duckdb.internal.bounds.ValueSize.ANY;
import static dev.millrace.databases.duckdb.internal.bounds.ValueSize.ELEMENT;
import static dev.millrace.databases.duckdb.internal.bounds.ValueSize.SMALL;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What a function builds, where that depends on what its arguments are and not only on how long. */
final class BuiltSizes {
    /** Of a double that is written out in full. */
    private static final int LONGEST_NUMBER = 320;

    private static final int LONGEST_CHARACTER = 4;

    /** A longer text is not put together here, and a shorter one is not worth searching. */
    private static final int SHORT_TEXT = 256;

    private static final Pattern PLACE = Pattern.compile("%[^a-zA-Z]*|\\{[^}]*");
    private static final Pattern DIGITS = Pattern.compile("\\d+");
    private static final Pattern WIDTH_FROM_AN_ARGUMENT = Pattern.compile("%[^a-zA-Z]*\\*|\\{[^}]*\\{");
    private static final Pattern LONG_ARRAY = Pattern.compile("\\[\\s*\\d{3}");
    private static final Pattern STEP = Pattern.compile("\\.\"([^\"\\\\]*)\"|\\.([^.\\[\"]+)|\\[([^\\]]*)\\]");

    private BuiltSizes() {}

    /** Which argument says how many times something is made, or -1. */
    static int indexOfCount(String function) {
        return switch (function) {
            case "repeat", "lpad", "rpad", "bitstring", "list_resize", "array_resize" -> 1;
            case "equi_width_bins" -> 2;
            default -> -1;
        };
    }

    /** @param count the most that the argument at {@link #indexOfCount} is */
    static ValueSize of(String function, List<ValueSize> arguments, double count) {
        ValueSize first = at(arguments, 0);
        ValueSize second = at(arguments, 1);
        ValueSize third = at(arguments, 2);
        ValueSize sum = ValueSize.sum(arguments);
        return switch (function) {
            case "repeat" -> first.grown(count, 0);
            case "lpad", "rpad", "bitstring" ->
                ValueSize.of(count * (first.isScalar() && third.longest() <= 1 ? 1 : LONGEST_CHARACTER) + SMALL, false);
            case "list_resize", "array_resize" -> first.grown(1, count * (ELEMENT + third.longest()));
            case "equi_width_bins" -> ValueSize.of(2 * count * ELEMENT + SMALL, false);
            case "replace" ->
                first.grown(
                        Math.max(1, third.longest() / (second.text() == null ? 1 : Math.max(1, second.longest()))), 0);
            case "regexp_replace" -> replacedByPattern(first, third, arguments.size() > 3);
            case "printf", "format" -> formatted(first.text(), arguments);
            case "concat", "list_concat", "list_cat", "array_concat", "array_cat" -> joined(arguments);
            case "concat_ws" -> sum.grown(1, first.longest() * arguments.size());
            case "array_to_string", "array_to_string_comma_default" -> first.grown(2, first.count() * second.longest());
            case "aggregate", "list_aggr", "list_aggregate", "array_aggr", "array_aggregate" ->
                second.text() != null && second.text().matches("(?i)sum|avg|count|min|max|median|first|last|stddev\\w*")
                        ? first.part().or(ValueSize.of(SMALL, false))
                        : first.grown(2, first.count() * third.longest() + SMALL);
            case "from_json", "from_json_strict", "json_transform", "json_transform_strict" ->
                transformed(first, second.text());
            case "json_extract", "json_extract_path", "json_extract_string", "json_extract_path_text", "json_value" ->
                extracted(first, second);
            case "json_pretty" -> first.grown(2 + 2 * depth(first), 0);
            case "json_keys", "map_keys" -> keys(arguments.size() > 1 ? extracted(first, second) : first);
            case "split", "str_split", "string_split", "string_to_array" -> split(first, second.text());
            case "string_split_regex", "str_split_regex", "regexp_split_to_array", "parse_path" -> split(first, null);
            case "split_part" -> split(first, second.text()).part();
            case "left", "right" -> first.piece(second.text() == null ? ANY : second.number() * LONGEST_CHARACTER);
            case "substr", "substring" -> first.piece(arguments.size() > 2 ? third.number() * LONGEST_CHARACTER : ANY);
            case "trim", "ltrim", "rtrim", "decode", "encode" ->
                first.piece(ANY).with(first.parts());
            case "regexp_extract" -> third.parts() == null ? first.piece(ANY) : first.grown(third.count(), SMALL);
            case "chr" ->
                first.text() != null && first.number() < 128
                        ? ValueSize.ofText(Character.toString((int) first.number()))
                        : ValueSize.of(LONGEST_CHARACTER, false);
            case "sha1", "sha256" -> ValueSize.of(2 * SMALL, false);
            case "list_value", "list_pack", "array_value", "row" -> list(arguments);
            case "list_extract", "list_element", "array_extract", "struct_extract", "map_extract_value" ->
                member(first, second);
            case "list_min",
                    "list_max",
                    "list_first",
                    "list_last",
                    "list_any_value",
                    "list_mode",
                    "struct_extract_at" -> first.part();
            case "list_select", "array_select" -> listOf(first.part(), second.count());
            case "list_zip", "array_zip" -> zipped(arguments);
            case "flatten" ->
                first.opaque()
                        .asList(
                                first.part().part(),
                                Math.min(
                                        first.longest(),
                                        first.count() * first.part().count()));
            case "map_values" -> first.opaque().asList(first.part(), first.count());
            case "map_entries" ->
                first.grown(1, first.count() * ELEMENT)
                        .asList(
                                struct(
                                        List.of("key", "value"),
                                        List.of(keys(first).part(), first.part())),
                                first.count());
            // It gives some of its first argument's elements, or all of that document.
            default -> slice(first);
        };
    }

    /** The most that a function's result is as a number. */
    static double number(String function, List<ValueSize> arguments, double rows) {
        ValueSize first = at(arguments, 0);
        ValueParts parts = first.parts();
        return switch (function) {
            case "len", "length", "array_length" ->
                parts != null && parts.isTyped() && arguments.size() == 1 ? parts.count() : first.longest();
            case "strlen", "octet_length", "char_length", "character_length", "cardinality", "strpos", "instr" ->
                first.longest();
            case "json_array_length" -> (arguments.size() > 1 ? extracted(first, arguments.get(1)) : first).count();
            case "abs", "ceil", "ceiling", "floor", "trunc" -> Math.ceil(first.number());
            case "round" -> arguments.size() == 1 ? Math.ceil(first.number()) : ANY;
            case "count", "row_number", "rank", "dense_rank" -> rows;
            default -> ANY;
        };
    }

    private static ValueSize at(List<ValueSize> arguments, int index) {
        return index < arguments.size() ? arguments.get(index) : ValueSize.NOTHING;
    }

    /** Texts or lists, one after another. */
    static ValueSize joined(List<ValueSize> values) {
        ValueSize sum = ValueSize.sum(values);
        if (sum.longest() < SHORT_TEXT && values.stream().allMatch(value -> value.text() != null)) {
            return ValueSize.ofText(values.stream().map(ValueSize::text).collect(Collectors.joining()))
                    .varying(sum.varies());
        }
        boolean lists = values.stream()
                .allMatch(value -> value.parts() != null && value.parts().isTyped());
        return lists && !values.isEmpty()
                ? sum.asList(
                        ValueSize.oneOf(values).part(),
                        values.stream().mapToDouble(ValueSize::count).sum())
                : sum;
    }

    /** As text, each level escapes the one within it. */
    static ValueSize list(List<ValueSize> items) {
        return ValueSize.sum(items)
                .grown(2, SMALL + ELEMENT * items.size())
                .asList(ValueSize.oneOf(items), items.size());
    }

    static ValueSize struct(List<String> names, List<ValueSize> values) {
        Map<String, ValueSize> fields = new HashMap<>();
        for (int i = 0; i < names.size(); i++) {
            fields.merge(names.get(i), values.get(i), ValueSize::or);
        }
        return list(values).with(ValueParts.ofStruct(fields));
    }

    private static ValueSize listOf(ValueSize element, double count) {
        return ValueSize.of(SMALL + count * (ELEMENT + element.longest()), element.varies())
                .asList(element, count);
    }

    static ValueSize slice(ValueSize value) {
        return value.piece(ANY).with(value.parts());
    }

    /** Text has no members, so an index there gives one character. */
    static ValueSize member(ValueSize value, ValueSize key) {
        if (key.text() == null || key.number() < ANY) {
            return value.part();
        }
        // In JSON, it may be a path.
        return key.text().matches("(?s)[$/].*") ? value.opaque() : value.part(key.text());
    }

    private static ValueSize keys(ValueSize value) {
        ValueParts parts = value.parts();
        return value.grown(1 + ELEMENT / 4.0, SMALL)
                .piece(parts == null ? ANY : SMALL + parts.count() * (ELEMENT + parts.longestKey()))
                .asList(ValueSize.of(parts == null ? value.longest() : parts.longestKey(), false), value.count());
    }

    private static ValueSize zipped(List<ValueSize> lists) {
        double count = lists.stream()
                .filter(list -> !list.isScalar())
                .mapToDouble(ValueSize::count)
                .max()
                .orElse(0);
        return ValueSize.sum(lists)
                .grown(1, count * ELEMENT * lists.size())
                .asList(list(lists.stream().map(ValueSize::part).toList()), count);
    }

    /** @param delimiter null if it is not known */
    static ValueSize split(ValueSize text, @Nullable String delimiter) {
        String whole = text.within();
        if (whole == null || delimiter == null || delimiter.isEmpty() || text.longest() < SHORT_TEXT) {
            return pieces(text, ANY, ANY);
        }
        int count = 0;
        int longest = 0;
        for (int start = 0; start <= whole.length(); count++) {
            int found = whole.indexOf(delimiter, start);
            int end = found < 0 ? whole.length() : found;
            longest = Math.max(longest, end - start);
            start = end + delimiter.length();
        }
        return pieces(text, count, longest + delimiter.length());
    }

    /** A list of at most so many pieces of a text, each at most so long. */
    static ValueSize pieces(ValueSize text, double most, double longest) {
        double count = Math.min(most, text.longest() + 1);
        return text.grown(1 + ELEMENT, SMALL + ELEMENT)
                .piece(text.longest() + count * ELEMENT + SMALL)
                .asList(text.piece(longest), count);
    }

    private static ValueSize transformed(ValueSize document, @Nullable String structure) {
        if (structure == null || LONG_ARRAY.matcher(structure).find()) {
            return ValueSize.of(ANY, true);
        }
        return document.typed(ELEMENT
                + Double.BYTES
                        * (double) structure
                                .chars()
                                .filter(c -> c == ':' || c == ',')
                                .count()
                        / 2);
    }

    static double depth(ValueSize document) {
        return document.parts() == null ? 1 + document.longest() / 2 : JsonShape.MAX_DEPTH;
    }

    /** DuckDB takes wildcards only in a constant path. One that descends gives a part once for every level above it. */
    static ValueSize extracted(ValueSize document, ValueSize path) {
        String text = path.text();
        ValueSize found;
        if (path.parts() != null) {
            found = document.grown(path.count(), SMALL + path.count() * ELEMENT);
        } else if (text == null && path.number() < ANY) {
            found = document.part();
        } else if (text == null ? !path.varies() : text.contains("..") || text.contains("**")) {
            found = document.grown(depth(document), 0);
        } else if (text == null
                || text.isEmpty()
                || text.contains("~")
                || (text.contains("\"") && !text.startsWith("$"))) {
            found = document.opaque();
        } else if (text.startsWith("$")) {
            found = followed(document, text);
        } else {
            found = document;
            for (String step : text.startsWith("/") ? text.substring(1).split("/", -1) : new String[] {text}) {
                found = found.part(step);
            }
        }
        return found.varying(path.varies());
    }

    private static ValueSize followed(ValueSize document, String path) {
        ValueSize found = slice(document);
        double matches = 0;
        Matcher step = STEP.matcher(path);
        for (int at = 1; at < path.length(); at = step.end()) {
            if (!step.region(at, path.length()).lookingAt()) {
                return document.grown(ELEMENT, SMALL);
            }
            String name = step.group(1) != null ? step.group(1) : step.group(2);
            boolean all = step.group().equals(".*") || step.group().equals("[*]");
            matches =
                    all ? Math.min(document.longest() / 2, Math.max(1, matches) * Math.max(1, found.count())) : matches;
            found = all || name == null ? found.part() : found.part(name);
        }
        if (matches == 0) {
            return found;
        }
        return document.grown(ELEMENT, SMALL)
                .piece(Math.min(document.longest(), matches * found.longest()) + matches * ELEMENT + SMALL)
                .asList(found, matches);
    }

    /** A replacement may name what was matched, and with flags it may go between all characters. */
    private static ValueSize replacedByPattern(ValueSize text, ValueSize replacement, boolean flags) {
        double length = replacement.longest();
        double mentions = replacement.text() == null
                ? length
                : (double) replacement.text().chars().filter(c -> c == '\\').count();
        return text.grown(1 + (flags ? length : mentions), length);
    }

    private static ValueSize formatted(@Nullable String format, List<ValueSize> arguments) {
        if (format == null) {
            return ValueSize.of(ANY, true);
        }
        double widths = PLACE.matcher(format)
                .results()
                .flatMap(match -> DIGITS.matcher(match.group()).results())
                .mapToDouble(digits -> Double.parseDouble(digits.group()))
                .sum();
        ValueSize any = ValueSize.oneOf(arguments.stream().skip(1).toList());
        double places =
                (double) format.chars().filter(c -> c == '%' || c == '{').count();
        double given = WIDTH_FROM_AN_ARGUMENT.matcher(format).find() ? any.number() : 0;
        return any.grown(places, format.length() + widths + places * (LONGEST_NUMBER + given));
    }
}
