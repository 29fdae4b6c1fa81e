package dev.millrace.databases.duckdb.internal.bounds;

import static dev.millrace.databases.duckdb.internal.bounds.ValueSize.ANY;
import static dev.millrace.databases.duckdb.internal.bounds.ValueSize.SMALL;

import dev.millrace.databases.duckdb.internal.bounds.MemoryEstimate.Mark;
import dev.millrace.databases.duckdb.internal.bounds.SizedRelation.Attribute;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.syntax.Statement;
import dev.millrace.sql.internal.syntax.Statement.Span;
import dev.millrace.sql.internal.syntax.Token;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The tables, views and macros that a statement may mean. Any that has the name of one of its words counts. */
final class NamedObjects {
    private static final Pattern LONGEST = Pattern.compile("Max String Length: (\\d+)\\](?:\\[[^\\[\\]]*\\])*$");
    private static final Pattern TEXT_TYPE = Pattern.compile("(?i)VARCHAR|JSON|BLOB");

    private static final Pattern NUMBER_TYPE = Pattern.compile("(?i).*INT(EGER)?|FLOAT|DOUBLE|DECIMAL");

    /** An element of a list takes more than it does as text. */
    private static final int NESTED_GROWTH = 8;

    /** How closely the data is looked at. Each is tried only if the one before was not enough. */
    enum Look {
        NONE,
        /** DuckDB's statistics, which still count what was deleted. */
        STATISTICS,
        SCAN
    }

    private enum Form {
        NUMBER,
        FIXED,
        TEXT,
        NESTED
    }

    private record StoredTable(String name, String path, Map<String, Form> columns) {}

    private record Defined(String name, String path, String kind, String sql) {}

    private final List<StoredTable> tables = new ArrayList<>();
    private final Map<String, List<StatementTokens>> definitions = new HashMap<>();
    private final Map<String, List<StatementTokens>> views = new HashMap<>();
    private final Map<String, List<StatementTokens>> macros = new HashMap<>();
    private final Set<String> texts = new HashSet<>();

    NamedObjects(Session session, Statement statement, FunctionSizes functions) throws SQLException {
        Set<String> seen = new HashSet<>();
        Deque<Statement> unread = new ArrayDeque<>(List.of(statement));
        while (!unread.isEmpty()) {
            for (Defined found : lookUp(session, unread.remove(), functions)) {
                if (seen.add(found.path() + found.sql())) {
                    Statement definition =
                            Statement.scan(found.sql(), session.dialect().syntax());
                    if (add(found, definition)) {
                        unread.add(definition);
                    }
                }
            }
        }
    }

    static String lower(Token token) {
        return token.text().toLowerCase(Locale.ROOT);
    }

    /** Listing the functions is slow, so it is done only for a call that nothing else explains. */
    private static List<Defined> lookUp(Session session, Statement statement, FunctionSizes functions)
            throws SQLException {
        Set<String> words = new HashSet<>();
        boolean callsOthers = false;
        for (int i = 0; i < statement.tokens().size(); i++) {
            String word = lower(statement.tokens().get(i));
            if (statement.isName(i) || statement.has(i - 1, "FROM", "JOIN", "INTO", "UPDATE", "TABLE", "USING", ",")) {
                words.add(word);
                callsOthers |= statement.isName(i)
                        && statement.has(i + 1, "(")
                        && !statement.has(i - 1, "INTO", "TABLE")
                        && functions.kindOf(word) == null
                        && !functions.isKeywordOrType(word);
            }
        }
        String sql = """
                SELECT lower(name), database_name, schema_name, name, kind, sql FROM (
                  SELECT table_name AS name, database_name, schema_name, 'table' AS kind, sql FROM duckdb_tables()
                  UNION ALL SELECT view_name, database_name, schema_name, 'view', sql FROM duckdb_views() WHERE NOT internal
                  %s)""".formatted(callsOthers ? """
                  UNION ALL SELECT function_name, database_name, schema_name, 'macro', 'SELECT (' || macro_definition || ')'
                    FROM duckdb_functions() WHERE NOT internal AND macro_definition IS NOT NULL""" : "");
        UnaryOperator<String> quote = session.dialect()::quote;
        return session
                .query(
                        sql,
                        row -> new Defined(
                                row.getString(1),
                                quote.apply(row.getString(2)) + "." + quote.apply(row.getString(3)) + "."
                                        + quote.apply(row.getString(4)),
                                row.getString(5),
                                row.getString(6)))
                .stream()
                .filter(defined -> words.contains(defined.name()))
                .toList();
    }

    /** Returns whether the definition has expressions, which may name more. */
    private boolean add(Defined found, Statement definition) {
        if (!found.kind().equals("table")) {
            (found.kind().equals("view") ? views : macros)
                    .computeIfAbsent(found.name(), name -> new ArrayList<>())
                    .add(new StatementTokens(definition));
            return true;
        }
        Map<String, Form> columns = new LinkedHashMap<>();
        int open = definition.find(0, definition.tokens().size(), "(");
        for (Span item : definition.items(open + 1, definition.closing(open))) {
            // To measure a generated column would be to work it out.
            if (!definition.has(item.from(), "CHECK", "PRIMARY", "UNIQUE", "FOREIGN", "CONSTRAINT")
                    && item.to() > item.from() + 1
                    && definition.find(item.from(), item.to(), "GENERATED") == item.to()) {
                String name = lower(definition.tokens().get(item.from()));
                Form form = definition.find(item.from(), item.to(), "[") < item.to()
                        ? Form.NESTED
                        : formOf(definition.tokens().get(item.from() + 1).text());
                columns.put(name, form);
                if (form == Form.TEXT || form == Form.NESTED) {
                    texts.add(name);
                }
            }
        }
        tables.add(new StoredTable(found.name(), found.path(), columns));
        boolean computes = definition.tokens().stream()
                .anyMatch(token -> token.is("DEFAULT") || token.is("CHECK") || token.is("GENERATED") || token.is("["));
        if (computes) {
            definitions.computeIfAbsent(found.name(), name -> new ArrayList<>()).add(new StatementTokens(definition));
        }
        return computes;
    }

    private static Form formOf(String type) {
        if (FunctionSizes.FIXED_TYPE.matcher(type).matches()) {
            return NUMBER_TYPE.matcher(type).matches() ? Form.NUMBER : Form.FIXED;
        }
        return TEXT_TYPE.matcher(type).matches() ? Form.TEXT : Form.NESTED;
    }

    /** Of tables with defaults, checks, generated columns or arrays. */
    List<StatementTokens> definitionsOf(String table) {
        return definitions.getOrDefault(table, List.of());
    }

    List<StatementTokens> viewsOf(String name) {
        return views.getOrDefault(name, List.of());
    }

    /** Each as a query for its value. */
    List<StatementTokens> macrosOf(String name) {
        return macros.getOrDefault(name, List.of());
    }

    /** Those that an INSERT fills, in their order. */
    List<String> columnsOf(String name) {
        return tables.stream()
                .filter(table -> table.name().equals(name))
                .findFirst()
                .map(table -> List.copyOf(table.columns().keySet()))
                .orElse(List.of());
    }

    /** Whether a column of that name has values of no fixed size. */
    boolean hasText(String column) {
        return texts.contains(column);
    }

    /**
     * Measures what the statement reads.
     *
     * @param read the names of the tables whose rows it reads
     * @param wanted the names of the columns to measure
     * @param vector the rows that DuckDB takes at once
     */
    Map<String, SizedRelation> measure(Session session, Look look, Set<String> read, Set<String> wanted, int vector)
            throws SQLException {
        Map<String, SizedRelation> measured = new HashMap<>();
        for (StoredTable table : tables) {
            boolean looks = look != Look.NONE && read.contains(table.name());
            List<Attribute> columns = new ArrayList<>();
            for (Map.Entry<String, Form> column : table.columns().entrySet()) {
                Form form = column.getValue();
                ValueSize size = ValueSize.of(form == Form.TEXT || form == Form.NESTED ? ANY : SMALL, true);
                if (looks && wanted.contains(column.getKey()) && form != Form.FIXED) {
                    size = measure(session, table.path(), session.dialect().quote(column.getKey()), form, look, vector);
                }
                columns.add(new Attribute(column.getKey(), size, Mark.NONE, true));
            }
            double rows = looks ? number(session, "SELECT count(*) FROM " + table.path()) : ANY;
            measured.merge(
                    table.name(), new SizedRelation(rows, columns, null), (one, other) -> one.union(other, true));
        }
        return measured;
    }

    private static ValueSize measure(Session session, String table, String column, Form form, Look look, int vector)
            throws SQLException {
        if (form == Form.NUMBER) {
            return ValueSize.ofNumber(
                    look == Look.SCAN ? number(session, "SELECT max(abs(" + column + "::DOUBLE)) FROM " + table) : ANY,
                    true);
        }
        if (look == Look.STATISTICS && form == Form.TEXT) {
            List<String> statistics =
                    session.query("SELECT stats(" + column + ") FROM " + table + " LIMIT 1", row -> row.getString(1));
            if (statistics.isEmpty()) {
                return ValueSize.of(SMALL, true);
            }
            // There is none while this transaction has rows of its own in the table.
            Matcher longest = LONGEST.matcher(statistics.get(0));
            if (longest.find()) {
                return ValueSize.of(Math.max(SMALL, Double.parseDouble(longest.group(1))), true);
            }
        }
        // A few long values among short ones weigh little.
        ValueSize text = session.query(
                        "SELECT max(n), sum(n)::DOUBLE, min(n) FROM (SELECT coalesce(strlen(" + column
                                + "::VARCHAR), 0) AS n FROM " + table + " ORDER BY 1 DESC LIMIT " + vector + ")",
                        row -> new ValueSize(
                                Math.max(SMALL, row.getDouble(1)),
                                row.getDouble(2),
                                Math.max(SMALL, row.getDouble(3)),
                                true,
                                ANY,
                                null,
                                null,
                                null))
                .get(0);
        ValueSize nested = text.grown(NESTED_GROWTH, 0);
        return form == Form.TEXT ? text : nested.asList(nested, text.longest() / 2);
    }

    private static double number(Session session, String sql) throws SQLException {
        return session.query(sql, row -> row.getDouble(1)).get(0);
    }
}
