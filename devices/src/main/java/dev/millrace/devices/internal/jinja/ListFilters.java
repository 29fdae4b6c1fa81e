package dev.millrace.devices.internal.jinja;

import static dev.millrace.devices.internal.jinja.Python.defined;
import static dev.millrace.devices.internal.jinja.Python.isTrue;
import static dev.millrace.devices.internal.jinja.Python.text;
import static dev.millrace.devices.internal.jinja.Python.whole;
import static java.util.Map.entry;

import dev.millrace.devices.internal.jinja.Filters.Filter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.BooleanNode;
import tools.jackson.databind.node.LongNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.NullNode;

/** What works on the items of a list, the keys of a dictionary or the characters of a text. */
final class ListFilters {
    /** For the one step whose work is a product: each item against all that an argument holds. */
    private static final int MAX_COMPARISONS = 100_000;

    private static final Filter LENGTH = new Filter((value, with) -> LongNode.valueOf(length(value)));

    static final Map<String, Filter> FUNCTIONS = Map.of(
            "min", new Filter((value, with) -> extreme(operands(value, with), -1), Filter.REST),
            "max", new Filter((value, with) -> extreme(operands(value, with), 1), Filter.REST),
            "average", new Filter((value, with) -> average(operands(value, with)), Filter.REST));

    static final Map<String, Filter> FILTERS = Map.ofEntries(
            entry("length", LENGTH),
            entry("count", LENGTH),
            entry(
                    "first",
                    new Filter((value, with) -> Operators.subscript(
                            Python.list(items(value).stream().limit(1)), LongNode.valueOf(0)))),
            entry(
                    "last",
                    new Filter((value, with) ->
                            items(value).stream().reduce((a, b) -> b).orElse(MissingNode.getInstance()))),
            entry("list", new Filter((value, with) -> Python.list(items(value).stream()))),
            entry("join", new Filter((value, with) -> join(text(with[0]), items(value)), "d")),
            entry("sum", new Filter(ListFilters::sum, "attribute")),
            entry("sort", new Filter(ListFilters::sort, "reverse")),
            entry("reverse", new Filter((value, with) -> reverse(value))),
            entry("contains", new Filter((value, with) -> BooleanNode.valueOf(Operators.isIn(with[0], value)), "item")),
            entry("map", new Filter(ListFilters::map, "attribute", "default", Filter.REST)),
            entry("select", selecting(false, true)),
            entry("reject", selecting(false, false)),
            entry("selectattr", selecting(true, true)),
            entry("rejectattr", selecting(true, false)));

    static final Map<String, Filter> METHODS = Map.of(
            "get", new Filter(ListFilters::get, "key", "default"),
            "keys", new Filter((value, with) -> Python.list(items(dictionary(value)).stream())),
            "values", new Filter((value, with) -> Python.list(dictionary(value).valueStream())),
            "index", new Filter(ListFilters::index, "item"));

    private ListFilters() {}

    private static int length(JsonNode value) {
        if (value.isString()) {
            return value.stringValue().codePointCount(0, value.stringValue().length());
        }
        if (!value.isContainer() && !value.isMissingNode()) {
            throw Python.isNot("a list, dictionary or text", value);
        }
        return value.size();
    }

    static List<JsonNode> items(JsonNode value) {
        Python.checkLength(length(value));
        if (value.isString()) {
            return text(value)
                    .codePoints()
                    .mapToObj(c -> Python.of(Character.toString(c)))
                    .toList();
        }
        return value.isObject()
                ? value.propertyNames().stream().map(Operators::fromKey).toList()
                : List.copyOf(value.values());
    }

    private static JsonNode dictionary(JsonNode value) {
        if (!value.isObject()) {
            throw Python.isNot("a dictionary", value);
        }
        return value;
    }

    private static JsonNode get(JsonNode value, JsonNode[] with) {
        JsonNode found = dictionary(value).get(Operators.key(with[0]));
        return found != null ? found : with[1].isMissingNode() ? NullNode.getInstance() : with[1];
    }

    private static JsonNode index(JsonNode value, JsonNode[] with) {
        if (!value.isArray()) {
            throw Python.isNot("a list", value);
        }
        List<JsonNode> items = items(value);
        return LongNode.valueOf(IntStream.range(0, items.size())
                .filter(i -> Operators.equal(items.get(i), with[0]))
                .findFirst()
                .orElseThrow(() -> Python.isNot("in the list", with[0])));
    }

    static JsonNode join(String separator, List<JsonNode> items) {
        StringBuilder out = new StringBuilder();
        for (int i = 0; i < items.size(); i++) {
            Python.checkLength(out.append(i == 0 ? "" : separator)
                    .append(text(items.get(i)))
                    .length());
        }
        return Python.of(out.toString());
    }

    /** Python's {@code value[start:stop:step]}, with the missing node for what is left out. */
    static JsonNode slice(JsonNode value, JsonNode start, JsonNode stop, JsonNode step) {
        if (!value.isString() && !value.isArray()) {
            throw Python.isNot("a list or text", value);
        }
        List<JsonNode> items = items(value);
        int size = items.size();
        long by = step.isMissingNode() ? 1 : Math.max(-size - 1, Math.min(size + 1, whole(step)));
        if (by == 0) {
            throw new TemplateException("a slice's step is zero");
        }
        int lowest = by > 0 ? 0 : -1;
        long to = bound(stop, by > 0 ? size : -1, lowest, size);
        List<JsonNode> kept = new ArrayList<>();
        for (long i = bound(start, by > 0 ? 0 : size - 1, lowest, size); by > 0 ? i < to : i > to; i += by) {
            kept.add(items.get((int) i));
        }
        return value.isString() ? join("", kept) : Python.list(kept.stream());
    }

    private static long bound(JsonNode given, int otherwise, int lowest, int size) {
        if (given.isMissingNode() || given.isNull()) {
            return otherwise;
        }
        return Math.max(lowest, Math.min(size + lowest, whole(given) < 0 ? whole(given) + size : whole(given)));
    }

    private static JsonNode reverse(JsonNode value) {
        JsonNode all = MissingNode.getInstance();
        return slice(value, all, all, LongNode.valueOf(-1));
    }

    private static List<JsonNode> operands(JsonNode first, JsonNode[] rest) {
        return rest.length == 0
                ? items(first)
                : Stream.concat(Stream.of(first), Stream.of(rest)).toList();
    }

    /** Jinja orders text without regard to case. */
    private static JsonNode folded(JsonNode value) {
        return value.isString() ? Python.of(text(value).toLowerCase(Locale.ROOT)) : value;
    }

    private static JsonNode extreme(List<JsonNode> items, int sign) {
        return items.stream()
                .reduce((best, item) -> sign * Operators.compare(folded(item), folded(best)) > 0 ? item : best)
                .orElse(MissingNode.getInstance());
    }

    private static JsonNode sort(JsonNode value, JsonNode[] with) {
        Comparator<JsonNode> order = Comparator.comparing(ListFilters::folded, Operators::compare);
        return Python.list(
                items(Python.list(items(value).stream())).stream().sorted(isTrue(with[0]) ? order.reversed() : order));
    }

    private static JsonNode sum(JsonNode value, JsonNode[] with) {
        // The sum of a list that the message lacks is no value, where Jinja's would be zero.
        return items(defined(value)).stream()
                .map(item -> attribute(item, with[0]))
                .reduce(LongNode.valueOf(0), Operators::add);
    }

    private static JsonNode average(List<JsonNode> items) {
        return Python.of(items.stream().mapToDouble(Python::number).average().orElseThrow(TemplateException::absent));
    }

    private static JsonNode attribute(JsonNode item, JsonNode path) {
        if (!path.isString()) {
            return path.isMissingNode() ? item : Operators.subscript(item, path);
        }
        JsonNode found = item;
        for (String part : text(path).split("\\.", -1)) {
            found = Operators.subscript(
                    found, part.matches("\\d{1,9}") ? LongNode.valueOf(Long.parseLong(part)) : Python.of(part));
        }
        return found;
    }

    private static JsonNode map(JsonNode value, JsonNode[] with) {
        if (with.length == 2) {
            return Python.list(items(value).stream()
                    .map(item -> attribute(item, defined(with[0])))
                    .map(found -> found.isMissingNode() ? with[1] : found));
        }
        // Only filters of single values, so that the work cannot multiply.
        Filter filter = Filters.known("filter for map", Filters.SCALAR, text(with[2]));
        JsonNode[] arguments = new JsonNode[Math.max(filter.named(), with.length - 3)];
        Arrays.setAll(arguments, i -> i + 3 < with.length ? with[i + 3] : MissingNode.getInstance());
        return Python.list(items(value).stream().map(item -> filter.body().apply(item, arguments)));
    }

    private static Filter selecting(boolean byAttribute, boolean wanted) {
        int at = byAttribute ? 1 : 0;
        return new Filter(
                (value, with) -> {
                    JsonNode path = byAttribute && with.length > 0 ? with[0] : MissingNode.getInstance();
                    BiPredicate<JsonNode, JsonNode> test =
                            with.length > at ? ValueTests.named(text(with[at])) : (item, none) -> isTrue(item);
                    JsonNode argument = with.length > at + 1 ? with[at + 1] : MissingNode.getInstance();
                    if ((long) length(value) * Python.weight(argument) > MAX_COMPARISONS) {
                        throw new TemplateException("it makes more than " + MAX_COMPARISONS + " comparisons at once");
                    }
                    return Python.list(items(value).stream()
                            .filter(item -> test.test(attribute(item, path), argument) == wanted));
                },
                Filter.REST);
    }
}
