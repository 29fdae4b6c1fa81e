package dev.millrace.databases.duckdb.internal.replica;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.databases.duckdb.internal.DuckDialect;
import dev.millrace.sql.internal.syntax.Statement;
import dev.millrace.sql.internal.syntax.Token;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Finds, in users' SQL, what would leave other rows on each member that runs it. It judges tokens, and refuses in doubt. */
public final class Repeatability {
    private static final String TIME = "use ${time}, or write the time out";
    private static final String ID = "use ${id}, or a value from the message";
    private static final String ORDER = "give it an ORDER BY that leaves no ties";

    /** Functions that need no brackets. */
    private static final Set<String> CLOCK_WORDS =
            Set.of("current_timestamp", "current_date", "current_time", "localtime", "localtimestamp");

    private static final Pattern CLOCKS = Pattern.compile(
            "now|today|ago|transaction_timestamp|get_current_time(?:stamp)?|current_localtime(?:stamp)?|pg_(?:postmaster_start|conf_load)_time");

    /** A sequence also counts the rows that only the leader tried and took back. A test holds these to DuckDB's own list. */
    private static final Pattern CHANCES =
            Pattern.compile("random|setseed|uuid|uuidv[47]|gen_random_uuid|nextval|currval");

    private static final Pattern OF_THE_MEMBER = Pattern.compile(
            "(?:duckdb|pragma|pg)_.*|current_(?:setting|query|query_id|connection_id|transaction_id)|txid_current|stats|version"
                    + "|getvariable|get_block_size|vector_type");

    /** Aggregates whose result goes by the order in which rows are read. */
    private static final Pattern BY_ORDER =
            Pattern.compile("first|last|any_value|arbitrary|list|array_agg|string_agg|group_concat|listagg|mode");

    private static final Pattern ESTIMATES =
            Pattern.compile("approx_quantile|approx_top_k|reservoir_quantile|json_group_(?:array|object|structure)");

    private static final Pattern NUMBERING = Pattern.compile("row_number|ntile|lag|lead|(?:first|last|nth)_value");

    private static final String DEFINITIONS = """
            SELECT 'the default of ' || table_name || '.' || column_name, column_default FROM duckdb_columns()
            WHERE database_name = current_database() AND column_default IS NOT NULL
            UNION ALL SELECT 'a check of ' || table_name, expression FROM duckdb_constraints()
            WHERE database_name = current_database() AND expression IS NOT NULL
            UNION ALL SELECT 'the macro ' || function_name, macro_definition FROM duckdb_functions()
            WHERE database_name = current_database() AND NOT internal AND macro_definition IS NOT NULL
            ORDER BY 1""";

    private record Finding(Token token, String remedy) {
        String describe() {
            return quote(token.text()) + " could give each member of the cluster another result; " + remedy;
        }
    }

    private Repeatability() {}

    /** Throws {@code InvalidInputException} with the position of what is refused. */
    public static void require(Statement statement) {
        // A view stores no rows. It is judged when a statement that writes reads it.
        if (!definesAView(statement)) {
            find(statement).ifPresent(found -> {
                throw statement.problemAt(found.token().start(), found.describe());
            });
        }
    }

    private static boolean definesAView(Statement statement) {
        return statement.has(0, "CREATE", "ALTER", "DROP") && statement.has(statement.has(1, "OR") ? 3 : 1, "VIEW");
    }

    /** The same of the views that it names, and of those that they name. */
    static void requireOfViews(Statement statement, Connection connection) throws SQLException {
        if (definesAView(statement)) {
            return;
        }
        Map<String, List<String>> unseen = new HashMap<>();
        for (List<String> view : pairs(connection, "SELECT view_name, sql FROM duckdb_views() WHERE NOT internal")) {
            unseen.computeIfAbsent(lower(view.get(0)), name -> new ArrayList<>())
                    .add(view.get(1));
        }
        for (Token origin : statement.tokens()) {
            Deque<Token> names = new ArrayDeque<>(List.of(origin));
            while (!names.isEmpty()) {
                Token name = names.pop();
                List<String> definitions = name.isName() ? unseen.remove(lower(name.text())) : null;
                for (String definition : definitions == null ? List.<String>of() : definitions) {
                    Statement view = scan(definition);
                    find(view).ifPresent(found -> {
                        throw statement.problemAt(
                                origin.start(), "in the view " + quote(name.text()) + ", " + found.describe());
                    });
                    names.addAll(view.tokens());
                }
            }
        }
    }

    /** What was defined before the database belonged to a cluster. */
    public static List<String> problemsOfCatalog(Connection connection) throws SQLException {
        List<String> problems = new ArrayList<>();
        for (List<String> definition : pairs(connection, DEFINITIONS)) {
            find(scan(definition.get(1)))
                    .ifPresent(found -> problems.add("In " + definition.get(0) + ", " + found.describe()));
        }
        return problems;
    }

    private static Optional<Finding> find(Statement statement) {
        for (int i = 0; i < statement.tokens().size(); i++) {
            Token token = statement.tokens().get(i);
            Optional<String> remedy = token.isName() ? remedyFor(statement, i) : Optional.empty();
            if (remedy.isPresent()) {
                return Optional.of(new Finding(token, remedy.get()));
            }
        }
        return Optional.empty();
    }

    private static Optional<String> remedyFor(Statement statement, int index) {
        String name = lower(statement.tokens().get(index).text());
        if (CLOCK_WORDS.contains(name)) {
            return Optional.of(TIME);
        }
        if (name.equals("rowid")) {
            return Optional.of("choose rows by their values");
        }
        if (statement.has(index, "TABLESAMPLE")
                || (statement.has(index, "SAMPLE") && statement.has(index - 1, "USING"))) {
            return Optional.of("choose rows by their values");
        }
        if (name.startsWith("duckdb_") || name.equals("pg_catalog")) {
            return Optional.of("it describes one member's database");
        }
        if (picksSomeRows(statement, index)) {
            return isOrdered(statement, enclosing(statement, index)) ? Optional.empty() : Optional.of(ORDER);
        }
        return isCall(statement, index) ? remedyForCall(statement, index, name) : Optional.empty();
    }

    private static boolean picksSomeRows(Statement statement, int index) {
        // A column may be named limit or offset only in quotes.
        boolean limits = statement.has(index, "LIMIT", "OFFSET", "FETCH")
                && !statement.has(index - 1, ".")
                && !statement.has(index + 1, "0")
                && !statement.has(enclosing(statement, index) - 1, "EXISTS");
        return limits || (statement.has(index, "DISTINCT") && statement.has(index + 1, "ON"));
    }

    /** A table's name, too, may stand before brackets. */
    private static boolean isCall(Statement statement, int index) {
        int before = index - 1;
        while (statement.has(before, ".")) {
            before -= 2;
        }
        return statement.has(index + 1, "(") && !statement.has(before, "INTO", "TABLE", "EXISTS", "REFERENCES", "VIEW");
    }

    private static Optional<String> remedyForCall(Statement statement, int index, String name) {
        int close = statement.closing(index + 1);
        int arguments = statement.items(index + 2, close).size();
        if (CLOCKS.matcher(name).matches() || (name.equals("age") && arguments < 2)) {
            return Optional.of(TIME);
        }
        if (CHANCES.matcher(name).matches()) {
            return Optional.of(ID);
        }
        if (OF_THE_MEMBER.matcher(name).matches() && !name.equals("pg_typeof")) {
            return Optional.of("it describes one member's database");
        }
        if (ESTIMATES.matcher(name).matches()) {
            return Optional.of("its result goes by the order in which rows are read");
        }
        boolean window = statement.has(close + 1, "OVER");
        // A window with a name is defined further on, in the same query.
        boolean ordered = isOrdered(statement, index + 1)
                || (window
                        && (statement.has(close + 2, "(")
                                ? isOrdered(statement, close + 2)
                                : hasOrderAfter(statement, close)));
        boolean needsOrder =
                BY_ORDER.matcher(name).matches() || NUMBERING.matcher(name).matches();
        return needsOrder && !ordered ? Optional.of(ORDER) : Optional.empty();
    }

    /** The index of the bracket that the token lies in, or -1. */
    private static int enclosing(Statement statement, int index) {
        int depth = 0;
        for (int i = index - 1; i >= 0; i--) {
            depth += statement.has(i, ")", "]", "}") ? 1 : statement.has(i, "(", "[", "{") ? -1 : 0;
            if (depth < 0) {
                return i;
            }
        }
        return -1;
    }

    private static boolean isOrdered(Statement statement, int bracket) {
        int end = bracket < 0 ? statement.tokens().size() : statement.closing(bracket);
        return statement.find(bracket + 1, end, "ORDER") < end;
    }

    private static boolean hasOrderAfter(Statement statement, int index) {
        return statement.tokens().stream().skip(index).anyMatch(token -> token.is("ORDER"));
    }

    private static List<List<String>> pairs(Connection connection, String query) throws SQLException {
        List<List<String>> pairs = new ArrayList<>();
        try (java.sql.Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(query)) {
            while (rows.next()) {
                pairs.add(List.of(rows.getString(1), rows.getString(2)));
            }
        }
        return pairs;
    }

    private static Statement scan(String sql) {
        return Statement.scan(sql, DuckDialect.INSTANCE.syntax());
    }

    private static String lower(String name) {
        return name.toLowerCase(Locale.ROOT);
    }
}
