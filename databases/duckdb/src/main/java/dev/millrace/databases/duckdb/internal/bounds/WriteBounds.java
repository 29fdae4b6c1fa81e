package dev.millrace.databases.duckdb.internal.bounds;

import static dev.millrace.databases.duckdb.internal.bounds.ValueSize.ANY;

import dev.millrace.core.internal.value.JsonValue;
import dev.millrace.databases.duckdb.internal.bounds.MemoryEstimate.Given;
import dev.millrace.databases.duckdb.internal.bounds.NamedObjects.Look;
import dev.millrace.databases.duckdb.internal.bounds.SizedRelation.Attribute;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.syntax.Statement;
import dev.millrace.sql.internal.syntax.Token;
import java.sql.SQLException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Admits a statement to the node's own process only if it is shown to fit. DuckDB neither counts nor interrupts what an
 * expression does with 2,048 rows, so the proof comes first, from the statement's text and the sizes of its values. Most
 * statements fit whatever their tables hold, and for those no data is looked at. An object holds until the schema changes.
 */
public final class WriteBounds {
    private static final int ROWS_FOR_A_THREAD = 2048;

    /** A constant is copied several times while its statement is planned. */
    private static final int SHARE_OF_ONE_VALUE = 8;

    private static final int SHARE_OF_ALL_VALUES = 2;

    /** These leave the transaction as it was. */
    private static final Pattern CANNOT_STAND_ALONE = Pattern.compile("(Binder|Parser|Catalog) Error");

    private static final Set<String> UNSTEADY =
            Set.of("random", "nextval", "uuid", "gen_random_uuid", "sample", "tablesample");

    private final StatementTokens statement;
    private final FunctionSizes functions;
    private final NamedObjects objects;
    private final Map<String, SizedRelation> unmeasured;
    private final long memoryLimit;
    private final int vector;

    /**
     * Why a statement may not run.
     *
     * @param isRough whether the estimate may be far above the truth
     */
    public record Objection(String reason, boolean isRough) {}

    public WriteBounds(Session session, Statement statement, long memoryLimit) throws SQLException {
        this.statement = new StatementTokens(statement);
        this.functions = FunctionSizes.of(session);
        this.objects = new NamedObjects(session, statement, functions);
        this.memoryLimit = memoryLimit;
        this.vector = ROWS_FOR_A_THREAD
                * session.query("SELECT current_setting('threads')", row -> row.getInt(1))
                        .get(0);
        this.unmeasured = objects.measure(session, Look.NONE, Set.of(), Set.of(), vector);
    }

    /** Says why the statement may not be planned, whatever its values are. A table's rows may be the reason. */
    public Optional<Objection> objection(Session session) throws SQLException {
        return objection(session, Collections.singletonList(new Object[0]));
    }

    /** Says why it may not be run for these rows of values, one after another or at once. */
    public Optional<Objection> objection(Session session, List<@Nullable Object[]> rows) throws SQLException {
        if (fits(estimate(largest(rows, false), rows.size(), unmeasured, null))) {
            return Optional.empty();
        }
        return objection(session, largest(rows, true), rows.size(), rows.size() == 1 ? rows.get(0) : null);
    }

    /** As for so many rows of one value, of which only the length is known. */
    public Optional<Objection> objection(Session session, long rows, long bytes) throws SQLException {
        return objection(
                session, List.of(ValueSize.of((double) bytes, false)), (int) Math.max(1, Math.min(rows, vector)), null);
    }

    private static List<ValueSize> largest(List<@Nullable Object[]> rows, boolean closely) {
        List<ValueSize> largest = new ArrayList<>();
        for (@Nullable Object[] row : rows) {
            for (int i = 0; i < row.length; i++) {
                if (i == largest.size()) {
                    largest.add(ValueSize.NOTHING);
                }
                largest.set(i, largest.get(i).or(ValueSize.ofArgument(row[i], closely)));
            }
        }
        return largest;
    }

    /** Each closer look is taken only if the one before was not enough. */
    private Optional<Objection> objection(
            Session session, List<ValueSize> arguments, int times, @Nullable Object @Nullable [] values)
            throws SQLException {
        MemoryEstimate estimate = estimate(arguments, times, unmeasured, null);
        if (estimate.unknown() != null) {
            return Optional.of(
                    new Objection("the memory that " + estimate.unknown() + " takes cannot be known beforehand", true));
        }
        Map<String, Double> answers = new HashMap<>();
        // Several rows are rather taken in parts than have a table scanned for them.
        for (Look look : values == null ? List.of(Look.STATISTICS) : List.of(Look.STATISTICS, Look.SCAN)) {
            if (fits(estimate)) {
                break;
            }
            Map<String, SizedRelation> tables =
                    objects.measure(session, look, estimate.tablesRead(), estimate.columnsRead(), vector);
            estimate = values == null
                    ? afterItsOwnWrites(arguments, times, tables)
                    : estimate(arguments, 1, tables, answers);
            for (String question : estimate.questions()) {
                if (values != null && !fits(estimate) && !answers.containsKey(question)) {
                    ask(session, question, arguments, values, tables, answers);
                    estimate = estimate(arguments, 1, tables, answers);
                }
            }
        }
        if (fits(estimate)) {
            return Optional.empty();
        }
        return Optional.of(new Objection(
                estimate.culprit() + " could take more memory at once than a statement may, which is "
                        + ((memoryLimit / SHARE_OF_ALL_VALUES) >> 20) + " MiB in all and "
                        + ((memoryLimit / SHARE_OF_ONE_VALUE) >> 20) + " MiB for one value",
                estimate.isRough()));
    }

    /** Only the tuples of a VALUES are ever joined into one statement. */
    private MemoryEstimate estimate(
            List<ValueSize> arguments,
            int times,
            Map<String, SizedRelation> tables,
            @Nullable Map<String, Double> answers) {
        int together = statement.find(0, statement.end(), "VALUES") < statement.end() ? times : 1;
        return MemoryEstimate.of(
                statement, functions, objects, new Given(arguments, together, vector, tables, answers));
    }

    private boolean fits(MemoryEstimate estimate) {
        return estimate.unknown() == null
                && estimate.bytes() <= (double) memoryLimit / SHARE_OF_ALL_VALUES
                && estimate.largestValue() <= (double) memoryLimit / SHARE_OF_ONE_VALUE;
    }

    /** Each run may build on what the one before has written. */
    private MemoryEstimate afterItsOwnWrites(
            List<ValueSize> arguments, int times, Map<String, SizedRelation> measured) {
        MemoryEstimate estimate = estimate(arguments, times, measured, null);
        String name = StatementWalk.target(statement);
        SizedRelation target = measured.get(name);
        if (target == null || !estimate.tablesRead().contains(name)) {
            return estimate;
        }
        Map<String, SizedRelation> tables = new HashMap<>(measured);
        double written = 0;
        for (int run = 1; run < times && fits(estimate) && estimate.largestWritten() > written; run++) {
            written = estimate.largestWritten();
            ValueSize value = ValueSize.of(written, true);
            List<Attribute> columns = target.columns().stream()
                    .map(column -> objects.hasText(column.name())
                            ? column.sized(column.size().or(value))
                            : column)
                    .toList();
            tables.put(name, new SizedRelation(target.rows() + times, columns, target.others()));
            estimate = estimate(arguments, times, tables, null);
        }
        return estimate;
    }

    /** A large value is harmless if it goes to few rows, and a count if it is small. DuckDB is asked, where that fits. */
    private void ask(
            Session session,
            String question,
            List<ValueSize> arguments,
            @Nullable Object[] values,
            Map<String, SizedRelation> tables,
            Map<String, Double> answers)
            throws SQLException {
        Statement asked = Statement.scan(question, session.dialect().syntax());
        StringBuilder sql = new StringBuilder();
        List<ValueSize> sizes = new ArrayList<>();
        List<@Nullable Object> bound = new ArrayList<>();
        int copied = 0;
        for (Token token : asked.tokens()) {
            if (token.kind() == Token.Kind.PLACEHOLDER) {
                int index = Integer.parseInt(token.text());
                sizes.add(index < values.length ? arguments.get(index) : ValueSize.NOTHING);
                bound.add(index < values.length ? plain(values[index]) : null);
                sql.append(question, copied, token.start()).append(" ? ");
                copied = token.end();
            }
        }
        StatementTokens tokens = new StatementTokens(asked);
        if (tokens.mentions(0, tokens.end(), UNSTEADY)
                || !fits(MemoryEstimate.of(tokens, functions, objects, new Given(sizes, 1, vector, tables, null)))) {
            return;
        }
        try {
            double answer = session.query(sql + question.substring(copied), row -> row.getDouble(1), bound.toArray())
                    .get(0);
            answers.put(question, answer < ANY ? answer : ANY);
        } catch (SQLException e) {
            if (!CANNOT_STAND_ALONE.matcher(String.valueOf(e.getMessage())).find()) {
                throw e;
            }
            answers.put(question, ANY);
        }
    }

    private static @Nullable Object plain(@Nullable Object value) {
        return value instanceof JsonValue json
                ? json.text()
                : value instanceof Instant time ? time.atOffset(ZoneOffset.UTC) : value;
    }
}
