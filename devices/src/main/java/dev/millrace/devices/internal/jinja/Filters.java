package dev.millrace.devices.internal.jinja;

import static dev.millrace.core.internal.Printable.quote;
import static dev.millrace.devices.internal.jinja.Python.defined;
import static dev.millrace.devices.internal.jinja.Python.isTrue;
import static dev.millrace.devices.internal.jinja.Python.text;

import dev.millrace.devices.internal.format.ReadingValue;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** Everything that a template can call, by name. */
final class Filters {
    /** An argument that was left out is the missing node. */
    interface Body {
        JsonNode apply(JsonNode value, JsonNode[] arguments);
    }

    record Filter(Body body, List<String> parameters) {
        /** As the last parameter, it takes all the arguments that have no name. The others must then be named. */
        static final String REST = "...";

        Filter(Body body, String... parameters) {
            this(body, List.of(parameters));
        }

        int named() {
            return parameters.contains(REST) ? parameters.size() - 1 : parameters.size();
        }
    }

    private static final Map<String, Filter> IIF =
            Map.of("iif", new Filter(Filters::choose, "if_true", "if_false", "if_none"));
    private static final Filter DEFAULT = new Filter(Filters::orDefault, "default_value", "boolean");
    private static final Filter REPLACE =
            new Filter(Filters::replace, "old", "new", "count", "hour", "minute", "second", "microsecond");

    /** Written {@code name(value, ...)}. */
    static final Map<String, Filter> FUNCTIONS =
            merged(List.of(IIF, NumberFilters.FUNCTIONS, TimeFilters.FUNCTIONS, ListFilters.FUNCTIONS));

    /** The filters of a single value. */
    static final Map<String, Filter> SCALAR = merged(List.of(
            IIF,
            Map.of("default", DEFAULT, "d", DEFAULT, "is_defined", new Filter((value, with) -> defined(value))),
            NumberFilters.FUNCTIONS,
            NumberFilters.FILTERS,
            TextFilters.FILTERS,
            TimeFilters.FUNCTIONS,
            TimeFilters.FILTERS));

    /** Written {@code value | name(...)}. */
    static final Map<String, Filter> FILTERS =
            merged(List.of(SCALAR, JsonFilters.FILTERS, ListFilters.FUNCTIONS, ListFilters.FILTERS));

    /** Written {@code value.name(...)}. */
    static final Map<String, Filter> METHODS =
            merged(List.of(Map.of("replace", REPLACE), TextFilters.METHODS, TimeFilters.METHODS, ListFilters.METHODS));

    private Filters() {}

    private static Map<String, Filter> merged(List<Map<String, Filter>> tables) {
        return tables.stream()
                .flatMap(table -> table.entrySet().stream())
                .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    static <T> T known(String kind, Map<String, T> known, String name) {
        T found = known.get(name);
        if (found == null) {
            throw new TemplateException("the " + kind + " " + quote(name) + " is not supported");
        }
        return found;
    }

    /** What a conversion gives for a value that is not what it wants. */
    static JsonNode fallBack(String wanted, JsonNode value, JsonNode fallback) {
        // A sensor that says it has no value must not be recorded as the template's default, which is usually zero.
        boolean absent = value.isNull()
                || (value.isString() && ReadingValue.isAbsent(text(value).strip()));
        if (absent && !Scope.isNoState(value)) {
            throw TemplateException.absent();
        }
        if (fallback.isMissingNode()) {
            throw Python.isNot(wanted, value);
        }
        return fallback;
    }

    private static JsonNode orDefault(JsonNode value, JsonNode[] with) {
        boolean wanting = value.isMissingNode() || (isTrue(with[1]) && !isTrue(value));
        return !wanting ? value : with[0].isMissingNode() ? Python.of("") : with[0];
    }

    private static JsonNode choose(JsonNode condition, JsonNode[] with) {
        if (condition.isNull() && !with[2].isMissingNode()) {
            return with[2];
        }
        // A branch that was left out looks like one that is undefined, and True in its place would be a guess.
        return defined(with[isTrue(condition) ? 0 : 1]);
    }

    /** Texts and times both have this method. */
    private static JsonNode replace(JsonNode value, JsonNode[] with) {
        return value.isString()
                ? TextFilters.replace(value, with)
                : TimeFilters.replace(value, List.of(with).subList(3, with.length));
    }
}
