package dev.millrace.databases.duckdb.internal.bounds;

import static dev.millrace.databases.duckdb.internal.bounds.ValueSize.ANY;

import dev.millrace.databases.duckdb.internal.bounds.MemoryEstimate.Given;
import dev.millrace.databases.duckdb.internal.bounds.NamedObjects.Look;
import dev.millrace.databases.duckdb.internal.bounds.NamedObjects.Measures;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.syntax.Statement;
import dev.millrace.sql.internal.syntax.Token;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Admits a statement to the node's own process only if it is shown to fit. DuckDB neither counts nor interrupts what an
 * expression does with 2,048 rows, so the proof comes first, from the statement's text and the sizes of its values. Most
 * statements fit whatever their tables hold, and for those no data is looked at. One object serves one transaction.
 */
public final class WriteBounds {
    private static final int ROWS_FOR_A_THREAD = 2048;

    /** A constant is copied several times while its statement is planned. */
    private static final int SHARE_OF_ONE_VALUE = 8;

    private static final int SHARE_OF_ALL_VALUES = 2;

    private final Session session;
    private final Statement statement;
    private final FunctionSizes functions;
    private final NamedObjects objects;
    private final long memoryLimit;
    private final int vector;

    public WriteBounds(Session session, Statement statement, long memoryLimit) throws SQLException {
        this.session = session;
        this.statement = statement;
        this.functions = FunctionSizes.of(session);
        this.objects = new NamedObjects(session, statement, functions);
        this.memoryLimit = memoryLimit;
        this.vector = ROWS_FOR_A_THREAD
                * session.query("SELECT current_setting('threads')", row -> row.getInt(1))
                        .get(0);
    }

    /** Says why the statement may not be planned, whatever its values are. A table's rows may be the reason. */
    public Optional<String> objection() throws SQLException {
        return objection(List.of(), 1, new Object[0]);
    }

    /** Says why it may not be run for these rows of values, one after another or at once. */
    public Optional<String> objection(List<@Nullable Object[]> rows) throws SQLException {
        List<ValueSize> largest = new ArrayList<>();
        for (@Nullable Object[] row : rows) {
            for (int i = 0; i < row.length; i++) {
                if (i == largest.size()) {
                    largest.add(ValueSize.NOTHING);
                }
                largest.set(i, largest.get(i).or(ValueSize.ofArgument(row[i])));
            }
        }
        return objection(largest, rows.size(), rows.size() == 1 ? rows.get(0) : null);
    }

    /** As for so many rows of one value, of which only the length is known. */
    public Optional<String> objection(long rows, long bytes) throws SQLException {
        return objection(List.of(ValueSize.of((double) bytes, false)), (int) Math.max(1, Math.min(rows, vector)), null);
    }

    private Optional<String> objection(List<ValueSize> arguments, int times, @Nullable Object @Nullable [] values)
            throws SQLException {
        Measures data = objects.measure(Look.NONE, Set.of(), Set.of());
        MemoryEstimate estimate = estimate(statement, new Given(arguments, times, vector, data, 0, ANY));
        if (estimate.unknown() != null) {
            return Optional.of("the memory that " + estimate.unknown() + " takes cannot be known beforehand");
        }
        double changed = ANY;
        if (!fits(estimate)) {
            data = objects.measure(Look.STATISTICS, estimate.tablesRead(), estimate.columnsRead());
            estimate = afterItsOwnWrites(arguments, times, data);
        }
        // Several rows are rather taken in parts than have a table scanned for them.
        if (!fits(estimate) && values != null) {
            changed = countRows(arguments, values, data);
            estimate = estimate(statement, new Given(arguments, times, vector, data, 0, changed));
        }
        if (!fits(estimate) && values != null) {
            data = objects.measure(Look.SCAN, estimate.tablesRead(), estimate.columnsRead());
            estimate = estimate(statement, new Given(arguments, times, vector, data, 0, changed));
        }
        if (fits(estimate)) {
            return Optional.empty();
        }
        return Optional.of(estimate.culprit() + " could take more memory at once than a statement may, which is "
                + ((memoryLimit / SHARE_OF_ALL_VALUES) >> 20) + " MiB in all and "
                + ((memoryLimit / SHARE_OF_ONE_VALUE) >> 20) + " MiB for one value");
    }

    private MemoryEstimate estimate(Statement estimated, Given given) {
        return MemoryEstimate.of(estimated, functions, objects, given);
    }

    private boolean fits(MemoryEstimate estimate) {
        return estimate.bytes() <= (double) memoryLimit / SHARE_OF_ALL_VALUES
                && estimate.largestValue() <= (double) memoryLimit / SHARE_OF_ONE_VALUE;
    }

    /** Each run may build on what the one before has written. */
    private MemoryEstimate afterItsOwnWrites(List<ValueSize> arguments, int times, Measures data) {
        double written = 0;
        MemoryEstimate estimate = estimate(statement, new Given(arguments, times, vector, data, written, ANY));
        boolean readsItsTable =
                statement.tokens().stream().anyMatch(token -> token.is("UPDATE")) || readsItsTarget(estimate);
        for (int run = 1;
                readsItsTable && run < times && fits(estimate) && estimate.largestWritten() > written;
                run++) {
            written = estimate.largestWritten();
            estimate = estimate(statement, new Given(arguments, times, vector, data, written, ANY));
        }
        return estimate;
    }

    private boolean readsItsTarget(MemoryEstimate estimate) {
        int name = statement.find(0, statement.tokens().size(), "INTO") + 1;
        while (statement.has(name + 1, ".")) {
            name += 2;
        }
        return name >= statement.tokens().size()
                || estimate.tablesRead()
                        .contains(NamedObjects.lower(statement.tokens().get(name)));
    }

    /**
     * A large value is harmless if it goes to few rows. For an UPDATE of one table, or an INSERT of a plain SELECT, those
     * can be counted first.
     */
    private double countRows(List<ValueSize> arguments, @Nullable Object[] values, Measures data) throws SQLException {
        int end = statement.tokens().size();
        boolean update = statement.has(0, "UPDATE") && statement.find(0, end, "FROM") == end;
        int from = update ? 1 : statement.find(0, end, "FROM") + 1;
        int to = statement.find(0, end, "RETURNING", "CONFLICT", ";");
        to -= statement.has(to, "CONFLICT") ? 1 : 0;
        boolean plain = statement.has(0, "UPDATE", "INSERT")
                && (update || statement.has(0, "INSERT"))
                && statement.find(
                                0,
                                end,
                                "WITH",
                                "GROUP",
                                "ORDER",
                                "HAVING",
                                "QUALIFY",
                                "LIMIT",
                                "UNION",
                                "EXCEPT",
                                "INTERSECT")
                        == end
                && statement.tokens().stream()
                        .noneMatch(token -> token.is("unnest") || token.is("random") || token.is("nextval"));
        if (!plain || from >= to) {
            return ANY;
        }
        int skipFrom = update ? statement.find(0, end, "SET") : to;
        int skipTo = update ? Math.min(to, statement.find(0, end, "WHERE")) : to;
        StringBuilder marked = new StringBuilder("SELECT count(*) FROM ");
        StringBuilder sql = new StringBuilder(marked);
        List<ValueSize> sizes = new ArrayList<>();
        List<@Nullable Object> bound = new ArrayList<>();
        for (int i = 0, index = 0; i < to; i++) {
            Token token = statement.tokens().get(i);
            boolean value = token.kind() == Token.Kind.PLACEHOLDER;
            if (i >= from && (i < skipFrom || i >= skipTo)) {
                String text = statement.text().substring(token.start(), token.end());
                String space = statement.tokens().get(i - 1).end() == token.start() ? "" : " ";
                marked.append(space).append(text);
                sql.append(space).append(value ? " ? " : text);
                if (value) {
                    sizes.add(index < values.length ? arguments.get(index) : ValueSize.NOTHING);
                    bound.add(index < values.length ? values[index] : null);
                }
            }
            index += value ? 1 : 0;
        }
        Statement counting = Statement.scan(marked.toString(), session.dialect().syntax());
        if (!fits(estimate(counting, new Given(sizes, 1, vector, data, 0, ANY)))) {
            return ANY;
        }
        return Math.max(
                1,
                session.query(sql.toString(), row -> row.getDouble(1), bound.toArray())
                        .get(0));
    }
}
