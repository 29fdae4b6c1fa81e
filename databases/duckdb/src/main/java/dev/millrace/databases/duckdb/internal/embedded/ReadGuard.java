package dev.millrace.databases.duckdb.internal.embedded;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.query.QueryException;
import dev.millrace.core.internal.query.QueryException.Reason;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Admits one query that reads no file. It judges DuckDB's own parse of the text, which binds and runs nothing. */
final class ReadGuard {
    private ReadGuard() {}

    /** Returns the parse. */
    static JsonNode check(Connection connection, String sql) throws SQLException {
        JsonNode parsed = parse(connection, sql);
        if (parsed.path("error_type").asString("").equals("parser")) {
            throw new QueryException(Reason.SYNTAX, parsed.path("error_message").asString());
        }
        if (parsed.path("statements").size() != 1) {
            throw new QueryException(
                    Reason.FORBIDDEN,
                    "this takes exactly one query that only reads, such as SELECT, DESCRIBE or"
                            + " SUMMARIZE, or a PIVOT that lists its values with IN; change tables of your own with sql --write");
        }
        Deque<JsonNode> open = new ArrayDeque<>(List.of(parsed));
        while (!open.isEmpty()) {
            JsonNode node = open.pop();
            checkFunction(node);
            checkTable(node);
            node.forEach(open::push);
        }
        return parsed;
    }

    static JsonNode parse(Connection connection, String sql) throws SQLException {
        try (PreparedStatement statement =
                connection.prepareStatement("SELECT json_serialize_sql(?::VARCHAR)::VARCHAR")) {
            statement.setString(1, sql);
            try (ResultSet result = statement.executeQuery()) {
                result.next();
                return JsonMapper.shared().readTree(result.getString(1).replaceAll(":-?Infinity\\b", ":null"));
            }
        } catch (StreamConstraintsException e) {
            throw new QueryException(Reason.TOO_LARGE, "the query is nested too deeply", e);
        }
    }

    private static void checkFunction(JsonNode node) {
        boolean table =
                node.path("type").isString() && node.path("type").asString().equals("TABLE_FUNCTION");
        String name =
                (table ? node.path("function") : node).path("function_name").asString("");
        if (table ? !Functions.HARMLESS_TABLES.contains(name.toLowerCase(Locale.ROOT)) : Functions.isGuarded(name)) {
            throw new QueryException(
                    Reason.FORBIDDEN, "the function " + quote(name) + " is not available: queries read only tables");
        }
    }

    private static void checkTable(JsonNode node) {
        if (!node.has("table_name")) {
            return;
        }
        String name = node.path("table_name").asString("");
        String path = node.path("catalog_name").asString("")
                + node.path("schema_name").asString("") + "." + name;
        if (path.contains("/") || Functions.namesOurFile(name) || name.equalsIgnoreCase("duckdb")) {
            throw new QueryException(Reason.FORBIDDEN, quote(name) + " names a file: queries read only tables");
        }
    }
}
