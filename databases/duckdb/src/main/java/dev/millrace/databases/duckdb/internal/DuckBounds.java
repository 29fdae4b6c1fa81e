package dev.millrace.databases.duckdb.internal;

import static java.util.stream.Collectors.joining;

import dev.millrace.sql.internal.syntax.Statement;
import dev.millrace.sql.internal.syntax.Statement.Span;
import dev.millrace.sql.internal.syntax.Token;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.duckdb.DuckDBColumnType;
import org.duckdb.DuckDBDataChunkReader;
import org.duckdb.DuckDBFunctions;
import org.duckdb.DuckDBScalarFunctionBuilder;
import org.duckdb.DuckDBWritableVector;

/**
 * Bounds the functions that build a huge value from small arguments, in statements that write and so cannot go to a child
 * process. DuckDB neither counts nor interrupts one call of a function, which works on up to 2,048 rows.
 *
 * <p>Temporary macros take those functions' names on one connection, so they also hold inside views and defaults, and
 * nothing of ours is stored with those. Each passes an argument through a test of the size. A test around the whole call
 * would come too late, as DuckDB works out constant expressions while it plans.
 */
public final class DuckBounds {
    /** A constant is copied several times while its statement is planned. */
    private static final int SHARE_OF_ONE_VALUE = 8;

    private static final int SHARE_OF_ONE_CALL = 2;

    /** Less is not worth a look at the process's memory. */
    private static final int SMALL_BYTES = 1 << 20;

    private static final String PADDING = "(s, n, p) AS @call(CASE WHEN @fits(millrace_number(n)) THEN s END, n, p)";
    private static final String RESIZING = """
            (l, n) AS @call(CASE WHEN @fits(16 * millrace_number(n)) THEN l END, n),
            (l, n, v) AS @call(CASE WHEN @fits(millrace_number(n) * (16 + coalesce(strlen(v::VARCHAR), 0))) THEN l END, n, v)""";

    /** Each ELSE lends its type to an argument that is written as a string. */
    private static final String SERIES = """
            (n) AS @call(CASE WHEN @fits(16 * millrace_number(n)) THEN n ELSE 0::BIGINT END),
            (a, z) AS @call(CASE WHEN @fits(16 * (millrace_number(z) - millrace_number(a))) THEN a ELSE 0::BIGINT END, z),
            (a, z, step) AS @call(CASE WHEN @fits(16 * (millrace_number(z) - millrace_number(a))
              / nullif(millrace_number(step), 0)) THEN a ELSE z END, z, step)""";

    private static final Map<String, String> BUILDERS = Map.of(
            "repeat", """
                    (s, n) AS @call(CASE WHEN @fits(millrace_number(n) * strlen(s::VARCHAR)
                      * CASE WHEN ends_with(typeof(s), ']') THEN 8 ELSE 1 END) THEN s END, n)""",
            "lpad", PADDING,
            "rpad", PADDING,
            "bitstring", "(s, n) AS @call(CASE WHEN @fits(millrace_number(n) / 8) THEN s END, n)",
            "list_resize", RESIZING,
            "array_resize", RESIZING,
            "range", SERIES,
            "generate_series", SERIES);

    private static final Map<String, String> REPLACERS = Map.of(
            "replace", """
                    (s, a, b) AS @call(s, a,
                      CASE WHEN @fits(strlen(s::VARCHAR) / greatest(strlen(a::VARCHAR), 1) * strlen(b::VARCHAR)) THEN b END)""",
            "regexp_replace", """
                    (s, a, b) AS @call(s, a, b),
                    (s, a, b, flags) AS @call(s, a,
                      CASE WHEN @fits(strlen(s::VARCHAR)::DOUBLE * strlen(b::VARCHAR) * contains(flags, 'g')::INTEGER) THEN b END, flags)""");

    /** A replacement up to this long, written in the statement, makes no huge value of one that is not. */
    private static final int SHORT_REPLACEMENT = 16;

    /** Those macros name their text twice, which doubles the statement at each level of nesting. */
    private static final int MAX_REPLACEMENTS = 10;

    private static final List<String> FORMATTERS = List.of("printf", "format");
    private static final int USUAL_FORMAT_ARGUMENTS = 12;

    /** The first width or precision of six digits or more. */
    private static final String WIDTH =
            "TRY_CAST(regexp_extract(f::VARCHAR, '(?:%|\\{\\w*:)[^\\w}]*(?:\\d{0,5}\\.)?(\\d{6,})', 1) AS DOUBLE)";

    /** By way of text, since one macro serves a series of integers and one of times. */
    private static final String NUMBER = """
            CREATE OR REPLACE TEMPORARY MACRO millrace_number(x) AS coalesce(TRY_CAST(x::VARCHAR AS DOUBLE),
              epoch(TRY_CAST(x::VARCHAR AS TIMESTAMP)), epoch(TRY_CAST(x::VARCHAR AS INTERVAL)))""";

    private DuckBounds() {}

    /** Gives a database that was just opened the function that the macros call. */
    static void register(Connection connection) throws SQLException {
        try (DuckDBScalarFunctionBuilder function = DuckDBFunctions.scalarFunction()) {
            function.withName("millrace_fits")
                    .withParameters(
                            DuckDBColumnType.VARCHAR,
                            DuckDBColumnType.BIGINT,
                            DuckDBColumnType.BIGINT,
                            DuckDBColumnType.DOUBLE)
                    .withReturnType(DuckDBColumnType.BOOLEAN)
                    .withVectorizedFunction(DuckBounds::requireRoom)
                    .register(connection);
        }
    }

    /** Its arguments are a function's name, the memory limit, the process's ceiling, and the bytes to be built. */
    private static void requireRoom(DuckDBDataChunkReader rows, DuckDBWritableVector fits) {
        double largest = 0;
        double total = 0;
        for (long row = 0; row < rows.rowCount(); row++) {
            double bytes = rows.vector(3).getDouble(row, 0);
            if (bytes > 0) {
                largest = Math.max(largest, bytes);
                total += bytes;
            }
            fits.setBoolean(row, true);
        }
        if (total < SMALL_BYTES) {
            return;
        }
        String call = rows.vector(0).getString(0) + "() would build ";
        long limit = rows.vector(1).getLong(0);
        if (largest > (double) limit / SHARE_OF_ONE_VALUE) {
            throw new DuckDBFunctions.FunctionException(call + "a value of more than "
                    + ((limit / SHARE_OF_ONE_VALUE) >> 20) + " MiB, which is an eighth of the database's memory limit");
        }
        if (total > (double) limit / SHARE_OF_ONE_CALL
                || ResidentMemory.besideTheHeap() + total
                        > (double) rows.vector(2).getLong(0)) {
            throw new DuckDBFunctions.FunctionException(
                    call + "more at once than the database's memory limit allows; take fewer rows at a time");
        }
    }

    /** Whether it calls one of the functions, or reads something that may. */
    static boolean concern(Statement statement) {
        return statement.tokens().stream().anyMatch(token -> token.is("FROM"))
                || List.of(BUILDERS.keySet(), REPLACERS.keySet(), FORMATTERS).stream()
                        .anyMatch(names -> !calls(statement, names).isEmpty());
    }

    /**
     * Bounds the connection for this statement.
     *
     * @return tells whether the statement has outgrown the limit row by row, where it can be interrupted
     */
    public static BooleanSupplier impose(Connection connection, Statement statement, long memoryLimit)
            throws SQLException {
        long ceiling = ResidentMemory.ceiling(connection, memoryLimit);
        List<String> macros = new ArrayList<>(List.of(NUMBER));
        BUILDERS.forEach((name, forms) -> macros.add(macro(name, forms, memoryLimit, ceiling)));
        List<List<Span>> replacements = calls(statement, REPLACERS.keySet());
        if (replacements.size() <= MAX_REPLACEMENTS
                && !replacements.stream().allMatch(arguments -> replacesByLittle(statement, arguments))) {
            REPLACERS.forEach((name, forms) -> macros.add(macro(name, forms, memoryLimit, ceiling)));
        }
        for (String name : FORMATTERS) {
            List<List<Span>> calls = calls(statement, List.of(name));
            if (!calls.isEmpty()) {
                macros.add(macro(name, formats(calls), memoryLimit, ceiling));
            }
        }
        try (java.sql.Statement definitions = connection.createStatement()) {
            definitions.execute(String.join(";\n", macros));
        }
        return () -> ResidentMemory.besideTheHeap() > ceiling;
    }

    private static String macro(String name, String forms, long memoryLimit, long ceiling) {
        return "CREATE OR REPLACE TEMPORARY MACRO \"" + name + "\""
                + forms.replace("@call", "system.main.\"" + name + "\"")
                        .replace("@fits(", "millrace_fits('" + name + "', " + memoryLimit + ", " + ceiling + ", ");
    }

    /** A macro takes no list of arguments, so it gets a form for each number of them. A call after a dot has one more. */
    private static String formats(List<List<Span>> calls) {
        return IntStream.concat(
                        IntStream.range(0, USUAL_FORMAT_ARGUMENTS),
                        calls.stream().flatMapToInt(call -> IntStream.of(Math.max(0, call.size() - 1), call.size())))
                .distinct()
                .mapToObj(count ->
                        IntStream.range(0, count).mapToObj(i -> ", a" + i).collect(joining()))
                .map(rest -> "(f" + rest + ") AS @call(CASE WHEN @fits(" + WIDTH + ") THEN f END" + rest + ")")
                .collect(joining(", "));
    }

    private static boolean replacesByLittle(Statement statement, List<Span> arguments) {
        if (arguments.size() < 3) {
            return false;
        }
        Span replacement = arguments.get(2);
        Token first = statement.tokens().get(replacement.from());
        return replacement.to() == replacement.from() + 1
                && first.kind() == Token.Kind.STRING
                && first.text().length() <= SHORT_REPLACEMENT;
    }

    /** The arguments of each call of these functions. */
    private static List<List<Span>> calls(Statement statement, Iterable<String> names) {
        List<List<Span>> calls = new ArrayList<>();
        for (int i = 0; i < statement.tokens().size(); i++) {
            if (statement.isName(i) && statement.has(i + 1, "(")) {
                for (String name : names) {
                    if (name.equalsIgnoreCase(statement.tokens().get(i).text())) {
                        calls.add(statement.items(i + 2, statement.closing(i + 1)));
                    }
                }
            }
        }
        return calls;
    }
}
