package dev.millrace.databases.duckdb.internal.embedded;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/**
 * Tells the queries that may run in the node's own process. DuckDB neither counts nor interrupts what a function does with
 * 2,048 rows, and no list of dangerous functions is enough: after a join, {@code ||} copies one image 2,048 times. So
 * this lists what is harmless: one table, no row repeated, and a few functions that take no more time and memory than
 * their arguments do. A query that is wrongly left out only starts later.
 */
final class PlainQueries {
    private static final int MAX_CHARACTERS = 4096;

    /** DuckDB's parser copies the operand of a CASE for each branch, and its binder that of a BETWEEN. */
    private static final Pattern CASE = Pattern.compile("(?i)case");

    private static final int MAX_CASES = 2;
    private static final int MAX_DEPTH = 10;
    private static final int MAX_COPIES = 4;

    /** Each gives a value of a fixed size, or one of its arguments. */
    static final Set<String> SMALL = words("""
            count count_star count_if sum avg min max first last any_value arg_min arg_max arg_max_null min_by max_by stddev
            bool_and bool_or + - * / // % abs round floor ceil trunc sqrt hash md5 length len strlen octet_length
            starts_with ends_with json_valid now current_date get_current_timestamp date_part date_trunc date_diff
            time_bucket timezone epoch epoch_ms to_timestamp to_milliseconds to_seconds to_minutes to_hours to_days
            to_weeks to_months to_years""");

    /** Each gives a text that is about as long as its arguments, at the most. */
    static final Set<String> COPYING = words("|| ->> json_extract_string lower upper left right substr substring trim");

    private static final Set<String> LIKE = words("~~ !~~");
    private static final Set<String> SERIES = words("range generate_series");
    private static final Set<String> SMALL_TYPES =
            words("BOOLEAN TINYINT SMALLINT INTEGER BIGINT HUGEINT FLOAT DOUBLE DECIMAL DATE TIME INTERVAL TIMESTAMP");

    private final Set<String> tables = new HashSet<>();
    private int copies;

    private PlainQueries() {}

    private static Set<String> words(String text) {
        return Set.of(text.split("\\s+"));
    }

    /** Throws as {@link ReadGuard} does, if the text is simple enough to be parsed here. */
    static boolean includes(Connection connection, String sql) throws SQLException {
        if (sql.length() > MAX_CHARACTERS || CASE.matcher(sql).results().count() > MAX_CASES) {
            return false;
        }
        PlainQueries query = new PlainQueries();
        return query.select(ReadGuard.check(connection, sql)
                        .path("statements")
                        .path(0)
                        .path("node"))
                && query.copies <= MAX_COPIES
                && !query.hidesExpressions(connection);
    }

    private boolean select(JsonNode node) {
        if (!text(node, "type").equals("SELECT_NODE")
                || !node.path("cte_map").path("map").isEmpty()
                || node.path("group_sets").size() > 1) {
            return false;
        }
        // A column that names an earlier one is given a copy of its expression, which can double at each step.
        Set<String> aliases = new HashSet<>();
        for (JsonNode column : node.path("select_list")) {
            if (column.findValues("column_names").stream().anyMatch(name -> aliases.contains(lower(name.path(0))))) {
                return false;
            }
            aliases.add(lower(column.path("alias")));
        }
        return source(node.path("from_table"))
                && node.propertyStream()
                        .allMatch(part -> part.getKey().equals("from_table") || expression(part.getValue(), 0));
    }

    private boolean source(JsonNode table) {
        return switch (text(table, "type")) {
            case "EMPTY" -> true;
            case "BASE_TABLE" -> tables.add(lower(table.path("table_name"))) && !table.hasNonNull("at_clause");
            // Like an earlier column's, its expressions are copied into the filters that name them.
            case "SUBQUERY" ->
                ++copies <= MAX_COPIES / 2 && select(table.path("subquery").path("node"));
            case "TABLE_FUNCTION" -> {
                JsonNode function = table.path("function");
                String name = lower(function.path("function_name"));
                yield (SERIES.contains(name) || function.path("children").isEmpty())
                        && expression(function.path("children"), 0);
            }
            default -> false;
        };
    }

    private boolean expression(JsonNode node, int depth) {
        boolean isOne = node.has("class");
        return depth <= MAX_DEPTH
                && (!isOne || isHarmless(node))
                && node.valueStream().allMatch(part -> expression(part, isOne ? depth + 1 : depth));
    }

    private boolean isHarmless(JsonNode node) {
        return switch (text(node, "class")) {
            case "CONSTANT",
                    "PARAMETER",
                    "COLUMN_REF",
                    "POSITIONAL_REFERENCE",
                    "COMPARISON",
                    "CONJUNCTION",
                    "BETWEEN",
                    "CASE" -> true;
            case "STAR" -> !node.path("columns").asBoolean(false);
            case "OPERATOR" -> !text(node, "type").startsWith("ARRAY_");
            // The JSON operator -> is parsed as one, and no function that takes a real one is listed.
            case "LAMBDA" -> isPath(node.path("expr")) && copy();
            case "CAST" -> {
                String type = text(node.path("cast_type"), "id");
                yield SMALL_TYPES.contains(type) || type.startsWith("TIMESTAMP") || (type.equals("VARCHAR") && copy());
            }
            case "FUNCTION" -> isHarmless(lower(node.path("function_name")), node.path("children"));
            default -> false;
        };
    }

    private boolean isHarmless(String function, JsonNode arguments) {
        if (LIKE.contains(function)) {
            // With an underscore, DuckDB backtracks at each percent sign.
            String pattern = constant(arguments.path(1));
            return !pattern.isEmpty() && (!pattern.contains("_") || pattern.indexOf('%') == pattern.lastIndexOf('%'));
        }
        if (function.equals("->>") || function.startsWith("json_extract")) {
            return COPYING.contains(function) && isPath(arguments.path(1)) && copy();
        }
        // With a last argument n, these keep a list of n values for each group.
        int usual = function.matches("min|max") ? 1 : function.matches("arg_m..|m.._by") ? 2 : Integer.MAX_VALUE;
        return arguments.size() <= usual && (SMALL.contains(function) || (COPYING.contains(function) && copy()));
    }

    /** One that gives a single part of the document. */
    private static boolean isPath(JsonNode node) {
        return !constant(node).isEmpty()
                && !constant(node).contains("*")
                && !constant(node).contains("..");
    }

    private static String constant(JsonNode node) {
        return text(node, "class").equals("CONSTANT") ? text(node.path("value"), "value") : "";
    }

    private boolean copy() {
        return ++copies <= MAX_COPIES;
    }

    /** A view or a generated column can stand for anything. */
    private boolean hidesExpressions(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet names = statement.executeQuery("""
                        SELECT table_name FROM duckdb_tables() WHERE contains(sql, 'GENERATED ALWAYS')
                        UNION ALL SELECT view_name FROM duckdb_views() WHERE NOT internal""")) {
            while (names.next()) {
                if (tables.contains(names.getString(1).toLowerCase(Locale.ROOT))) {
                    return true;
                }
            }
            return false;
        }
    }

    private static String text(JsonNode node, String field) {
        return node.path(field).asString("");
    }

    private static String lower(JsonNode name) {
        return name.asString("").toLowerCase(Locale.ROOT);
    }
}
