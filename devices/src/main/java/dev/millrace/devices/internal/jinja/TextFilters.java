package dev.millrace.devices.internal.jinja;

import static dev.millrace.devices.internal.jinja.Python.isTrue;
import static dev.millrace.devices.internal.jinja.Python.text;
import static dev.millrace.devices.internal.jinja.Python.whole;
import static java.util.Map.entry;

import dev.millrace.devices.internal.jinja.Filters.Filter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.BooleanNode;
import tools.jackson.databind.node.LongNode;

/** What works on text. A filter prints whatever it is given, but only text has methods. */
final class TextFilters {
    private static final Pattern WORD = Pattern.compile("[^-\\s({\\[<]+");
    private static final Pattern LETTERS = Pattern.compile("\\p{L}+");

    private static final Filter LOWER = onText(text -> text.toLowerCase(Locale.ROOT));
    private static final Filter UPPER = onText(text -> text.toUpperCase(Locale.ROOT));
    private static final Filter CAPITALIZE = onText(TextFilters::capitalized);
    private static final Filter TRIM = stripping(true, true);
    private static final Filter IS_DIGITS =
            new Filter((value, with) -> BooleanNode.valueOf(text(value).matches("\\p{Nd}+")));

    static final Map<String, Filter> FILTERS = Map.of(
            "string",
            onText(text -> text),
            "lower",
            LOWER,
            "upper",
            UPPER,
            "capitalize",
            CAPITALIZE,
            "title",
            titling(WORD),
            "trim",
            TRIM,
            "replace",
            new Filter(TextFilters::replace, "old", "new", "count"),
            "truncate",
            new Filter(TextFilters::truncate, "length", "killwords", "end", "leeway"),
            "format",
            new Filter((value, with) -> TextFormats.percent(text(value), List.of(with)), Filter.REST));

    static final Map<String, Filter> METHODS = Map.ofEntries(
            method("lower", LOWER),
            method("upper", UPPER),
            method("capitalize", CAPITALIZE),
            method("title", titling(LETTERS)),
            method("strip", TRIM),
            method("lstrip", stripping(true, false)),
            method("rstrip", stripping(false, true)),
            method("isdigit", IS_DIGITS),
            method("isnumeric", IS_DIGITS),
            method("startswith", anyOf(String::startsWith)),
            method("endswith", anyOf(String::endsWith)),
            method("find", new Filter(TextFilters::find, "sub")),
            method("split", new Filter(TextFilters::split, "sep", "maxsplit")),
            method(
                    "join",
                    new Filter((value, with) -> ListFilters.join(text(value), ListFilters.items(with[0])), "items")),
            method("format", new Filter((value, with) -> TextFormats.braces(text(value), List.of(with)), Filter.REST)));

    private TextFilters() {}

    private static Filter onText(UnaryOperator<String> change) {
        return new Filter((value, with) -> Python.of(change.apply(text(value))));
    }

    private static Map.Entry<String, Filter> method(String name, Filter filter) {
        return entry(
                name,
                new Filter(
                        (value, with) -> filter.body().apply(Python.of(Python.string(value)), with),
                        filter.parameters()));
    }

    private static String capitalized(String text) {
        int first = text.isEmpty() ? 0 : text.offsetByCodePoints(0, 1);
        return text.substring(0, first).toUpperCase(Locale.ROOT)
                + text.substring(first).toLowerCase(Locale.ROOT);
    }

    private static Filter titling(Pattern word) {
        return onText(
                text -> word.matcher(text).replaceAll(found -> Matcher.quoteReplacement(capitalized(found.group()))));
    }

    private static Filter stripping(boolean start, boolean end) {
        return new Filter(
                (value, with) -> {
                    String text = text(value);
                    Set<Integer> characters = text(with[0]).chars().boxed().collect(Collectors.toSet());
                    Predicate<Character> goes =
                            with[0].isMissingNode() ? Character::isWhitespace : c -> characters.contains((int) c);
                    int from = 0;
                    int to = text.length();
                    while (start && from < to && goes.test(text.charAt(from))) {
                        from++;
                    }
                    while (end && from < to && goes.test(text.charAt(to - 1))) {
                        to--;
                    }
                    return Python.of(text.substring(from, to));
                },
                "chars");
    }

    private static Filter anyOf(BiPredicate<String, String> test) {
        return new Filter(
                (value, with) -> BooleanNode.valueOf((with[0].isArray() ? ListFilters.items(with[0]) : List.of(with[0]))
                        .stream().anyMatch(part -> test.test(text(value), Python.string(part)))),
                "part");
    }

    private static JsonNode find(JsonNode value, JsonNode[] with) {
        int at = text(value).indexOf(Python.string(with[0]));
        return LongNode.valueOf(at < 0 ? -1 : text(value).codePointCount(0, at));
    }

    static JsonNode replace(JsonNode value, JsonNode[] with) {
        String text = text(value);
        String old = text(with[0]);
        String replacement = Matcher.quoteReplacement(text(with[1]));
        long left = with[2].isMissingNode() ? -1 : whole(with[2]);
        Matcher found = Pattern.compile(old, Pattern.LITERAL).matcher(text);
        StringBuilder out = new StringBuilder();
        while (left-- != 0 && found.find()) {
            found.appendReplacement(out, replacement);
            Python.checkLength(out.length());
        }
        return Python.of(found.appendTail(out).toString());
    }

    private static JsonNode truncate(JsonNode value, JsonNode[] with) {
        String text = text(value);
        long length = with[0].isMissingNode() ? 255 : whole(with[0]);
        String end = with[2].isMissingNode() ? "..." : text(with[2]);
        long leeway = with[3].isMissingNode() ? 5 : whole(with[3]);
        if (length < end.length() || leeway < 0) {
            throw new TemplateException("truncate's length is shorter than its ending, or its leeway is negative");
        }
        if (text.length() - length <= leeway) {
            return Python.of(text);
        }
        String kept = text.substring(0, (int) length - end.length());
        int space = isTrue(with[1]) ? -1 : kept.lastIndexOf(' ');
        return Python.of((space < 0 ? kept : kept.substring(0, space)) + end);
    }

    private static JsonNode split(JsonNode value, JsonNode[] with) {
        int limit = with[1].isMissingNode() || whole(with[1]) < 0
                ? -1
                : (int) Math.min(whole(with[1]), Python.MAX_LENGTH) + 1;
        Stream<String> parts = with[0].isMissingNode() || with[0].isNull()
                ? Stream.of(text(value).stripLeading().split("\\s+", limit)).filter(part -> !part.isEmpty())
                : Stream.of(text(value).split(Pattern.quote(text(with[0])), limit));
        return Python.list(parts.map(Python::of));
    }
}
