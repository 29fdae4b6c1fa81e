package dev.millrace.databases.duckdb.internal.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;

/**
 * Finds where in a query its fault lies. DuckDB's own position is lost, since the text runs as the argument of another
 * query. So this goes by the parse, in which it looks for the name that the error is about.
 */
final class FaultPlaces {
    private static final int MAX_PLACES = 3;

    private record Blame(Pattern error, String field) {
        Blame(String error, String field) {
            this(Pattern.compile(error), field);
        }
    }

    private static final List<Blame> BLAMES = List.of(
            new Blame("Table with name \"?(?:[^ .]+\\.)*([^ \"]+)\"? does not exist", "table_name"),
            new Blame("Function with name (\\S+) does not exist", "function_name"),
            new Blame("No function matches the given name and argument types '([^(]+)\\(", "function_name"),
            new Blame("(?:Referenced column|column named|Error: column|column name) \"([^\"]+)\"", "column_names"));

    private FaultPlaces() {}

    /** Such as "line 2, column 7", or a few of those where a name is used more than once. Empty if it is not known. */
    static String of(String sql, JsonNode parsed, String error) {
        if (parsed.has("position")) {
            int characters = Math.min(parsed.path("position").asInt(), sql.codePointCount(0, sql.length()));
            return after(sql.substring(0, sql.offsetByCodePoints(0, characters)));
        }
        byte[] bytes = sql.getBytes(UTF_8);
        int[] offsets = BLAMES.stream()
                .flatMapToInt(blame -> {
                    Matcher name = blame.error().matcher(error);
                    return name.find() ? uses(parsed, blame.field(), name.group(1)) : IntStream.empty();
                })
                .filter(offset -> offset >= 0 && offset < bytes.length)
                .distinct()
                .sorted()
                .toArray();
        return offsets.length > MAX_PLACES
                ? ""
                : Arrays.stream(offsets)
                        .mapToObj(offset -> after(new String(bytes, 0, offset, UTF_8)))
                        .collect(Collectors.joining(" or "));
    }

    private static IntStream uses(JsonNode node, String field, String name) {
        JsonNode named = node.path(field);
        JsonNode own = named.isArray() ? named.path(named.size() - 1) : named;
        IntStream here = own.isString() && own.asString().equalsIgnoreCase(name)
                ? IntStream.of(node.path("query_location").asInt(-1))
                : IntStream.empty();
        return IntStream.concat(here, node.valueStream().flatMapToInt(child -> uses(child, field, name)));
    }

    private static String after(String text) {
        long line = 1 + text.chars().filter(character -> character == '\n').count();
        return "line " + line + ", column " + (1 + text.codePointCount(text.lastIndexOf('\n') + 1, text.length()));
    }
}
