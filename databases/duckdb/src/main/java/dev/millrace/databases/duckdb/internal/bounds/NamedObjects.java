package dev.millrace.databases.duckdb.internal.bounds;

import static dev.millrace.databases.duckdb.internal.bounds.ValueSize.ANY;
import static dev.millrace.databases.duckdb.internal.bounds.ValueSize.SMALL;

import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.syntax.Statement;
import dev.millrace.sql.internal.syntax.Token;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The tables, views and macros that a statement may mean. Any that has the name of one of its words counts. */
final class NamedObjects {
    private static final Pattern LONGEST = Pattern.compile("Max String Length: (\\d+)\\](?:\\[[^\\[\\]]*\\])*$");
    private static final Pattern TEXT_TYPE = Pattern.compile("(?i)VARCHAR|JSON|BLOB");

    /** An element of a list takes more than it does as text. */
    private static final int NESTED_GROWTH = 8;

    /** How closely the data is looked at. Each is tried only if the one before was not enough. */
    enum Look {
        NONE,
        /** DuckDB's statistics, which still count what was deleted. */
        STATISTICS,
        SCAN
    }

    /**
     * The most bytes of each column, of a whole row of all tables, and the most rows of a table.
     *
     * @param texts the columns whose values have no fixed size
     */
    record Measures(Map<String, Double> columns, Set<String> texts, double row, double rows) {}

    /** The definition of a view or a macro. */
    record Expansion(String name, boolean isView, Statement definition) {}

    private enum Form {
        FIXED,
        TEXT,
        NESTED
    }

    private record StoredTable(String name, String path, Map<String, Form> columns) {}

    private record Defined(String name, String path, String kind, String sql) {}

    private final Session session;
    private final List<StoredTable> tables = new ArrayList<>();
    private final List<Statement> tableDefinitions = new ArrayList<>();
    private final List<Expansion> expansions = new ArrayList<>();
    private final Set<String> relations = new HashSet<>(Set.of("excluded"));
    private final Set<String> macros = new HashSet<>();

    NamedObjects(Session session, Statement statement, FunctionSizes functions) throws SQLException {
        this.session = session;
        Set<String> seen = new HashSet<>();
        Deque<Statement> unread = new ArrayDeque<>(List.of(statement));
        while (!unread.isEmpty()) {
            for (Defined found : lookUp(unread.remove(), functions)) {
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
    private List<Defined> lookUp(Statement statement, FunctionSizes functions) throws SQLException {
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
        return session
                .query(
                        sql,
                        row -> new Defined(
                                row.getString(1),
                                quote(row.getString(2)) + "." + quote(row.getString(3)) + "." + quote(row.getString(4)),
                                row.getString(5),
                                row.getString(6)))
                .stream()
                .filter(defined -> words.contains(defined.name()))
                .toList();
    }

    private String quote(String name) {
        return session.dialect().quote(name);
    }

    /** Returns whether the definition has expressions, which may name more. */
    private boolean add(Defined found, Statement definition) {
        if (!found.kind().equals("table")) {
            boolean view = found.kind().equals("view");
            if (!view) {
                macros.add(found.name());
            }
            expansions.add(new Expansion(found.name(), view, definition));
            return true;
        }
        relations.add(found.name());
        Map<String, Form> columns = new HashMap<>();
        int open = definition.find(0, definition.tokens().size(), "(");
        for (Statement.Span item : definition.items(open + 1, definition.closing(open))) {
            if (!definition.has(item.from(), "CHECK", "PRIMARY", "UNIQUE", "FOREIGN", "CONSTRAINT")
                    && item.to() > item.from() + 1) {
                String type = definition.tokens().get(item.from() + 1).text();
                Form form = definition.find(item.from(), item.to(), "[") < item.to()
                        ? Form.NESTED
                        : FunctionSizes.FIXED_TYPE.matcher(type).matches()
                                ? Form.FIXED
                                : TEXT_TYPE.matcher(type).matches() ? Form.TEXT : Form.NESTED;
                // To measure it would be to work it out. It counts as any other name that an expression is given.
                if (definition.find(item.from(), item.to(), "GENERATED") == item.to()) {
                    columns.put(lower(definition.tokens().get(item.from())), form);
                }
            }
        }
        tables.add(new StoredTable(found.name(), found.path(), columns));
        boolean computes = definition.tokens().stream()
                .anyMatch(token -> token.is("DEFAULT") || token.is("CHECK") || token.is("GENERATED") || token.is("["));
        if (computes) {
            tableDefinitions.add(definition);
        }
        return computes;
    }

    /** Those with defaults, checks, generated columns or arrays. */
    List<Statement> tableDefinitions() {
        return tableDefinitions;
    }

    List<Expansion> expansions() {
        return expansions;
    }

    boolean isRelation(String name) {
        return relations.contains(name);
    }

    boolean isMacro(String name) {
        return macros.contains(name);
    }

    /**
     * Measures what the statement reads.
     *
     * @param read the names of the tables whose rows it reads
     * @param wanted the names of the columns to measure, of which {@code *} stands for all
     */
    Measures measure(Look look, Set<String> read, Set<String> wanted) throws SQLException {
        Map<String, Double> widths = new HashMap<>();
        Set<String> texts = new HashSet<>();
        double row = 0;
        double rows = look == Look.NONE ? ANY : 0;
        for (StoredTable table : tables) {
            boolean measured = look != Look.NONE && read.contains(table.name());
            if (measured) {
                rows = Math.max(rows, number("SELECT count(*) FROM " + table.path()));
            }
            for (Map.Entry<String, Form> column : table.columns().entrySet()) {
                double width = SMALL;
                if (column.getValue() != Form.FIXED) {
                    texts.add(column.getKey());
                    if (look == Look.NONE) {
                        width = ANY;
                    } else if (measured && (wanted.contains("*") || wanted.contains(column.getKey()))) {
                        width = Math.max(SMALL, longest(table, column.getKey(), column.getValue(), look));
                    }
                }
                widths.merge(column.getKey(), width, Math::max);
                row += width;
            }
        }
        return new Measures(widths, texts, row, rows);
    }

    private double longest(StoredTable table, String column, Form form, Look look) throws SQLException {
        String name = quote(column);
        if (look == Look.STATISTICS && form == Form.TEXT) {
            List<String> statistics = session.query(
                    "SELECT stats(" + name + ") FROM " + table.path() + " LIMIT 1", row -> row.getString(1));
            if (statistics.isEmpty()) {
                return 0;
            }
            // There is none while this transaction has rows of its own in the table.
            Matcher longest = LONGEST.matcher(statistics.get(0));
            if (longest.find()) {
                return Double.parseDouble(longest.group(1));
            }
        }
        return number("SELECT max(strlen(" + name + "::VARCHAR)) FROM " + table.path())
                * (form == Form.NESTED ? NESTED_GROWTH : 1);
    }

    private double number(String sql) throws SQLException {
        return session.query(sql, row -> row.getDouble(1)).get(0);
    }
}
