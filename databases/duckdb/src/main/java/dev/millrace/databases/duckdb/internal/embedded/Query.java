package dev.millrace.databases.duckdb.internal.embedded;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.query.PreparedQuery;
import dev.millrace.core.internal.query.QueryContext;
import dev.millrace.core.internal.query.QueryException;
import dev.millrace.core.internal.query.QueryException.Reason;
import dev.millrace.core.internal.query.ResultColumn;
import dev.millrace.core.internal.query.ResultHandler;
import dev.millrace.core.internal.query.ValueType;
import dev.millrace.databases.duckdb.internal.embedded.QueryTask.Goal;
import dev.millrace.databases.duckdb.internal.embedded.QueryWorker.End;
import dev.millrace.sql.internal.database.Watchdog;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A user's query. It runs in this process if it is {@linkplain PlainQueries plain}, and else in a child. */
public final class Query implements PreparedQuery {
    private final EmbeddedDatabase database;
    private final RunningQueries running;
    private final QueryProcesses processes;
    private final String sql;
    private final QueryContext context;
    private volatile long started;
    private volatile @Nullable QueryException stopped;

    Query(
            EmbeddedDatabase database,
            RunningQueries running,
            QueryProcesses processes,
            String sql,
            QueryContext context) {
        this.database = database;
        this.running = running;
        this.processes = processes;
        this.sql = sql;
        this.context = context;
    }

    @Override
    public List<ValueType> parameters() throws IOException {
        return columnsFor(Goal.PARAMETERS).stream().map(ResultColumn::type).toList();
    }

    @Override
    public List<ResultColumn> describe() throws IOException {
        return columnsFor(Goal.COLUMNS);
    }

    private List<ResultColumn> columnsFor(Goal goal) throws IOException {
        Decoder decoder = new Decoder(null);
        perform(goal, null, decoder);
        return decoder.columns;
    }

    @Override
    public boolean execute(ResultHandler handler) throws IOException {
        return perform(Goal.ROWS, null, new Decoder(handler)).truncated();
    }

    /** Writes the whole result, however many rows it has, and returns their number. */
    public long exportParquet(Path file) throws IOException {
        return perform(Goal.ROWS, file, new Decoder(null)).exported();
    }

    /** The failure of this query with the line and column at fault, where those can be told. */
    public QueryException located(QueryException failure) {
        if (failure.reason() == Reason.ENDED || failure.reason() == Reason.TOO_LARGE) {
            return failure;
        }
        try (Connection connection = database.connect()) {
            String place = FaultPlaces.of(sql, ReadGuard.parse(connection, sql), String.valueOf(failure.getMessage()));
            return place.isEmpty()
                    ? failure
                    : new QueryException(failure.reason(), place + ": " + failure.getMessage(), failure);
        } catch (SQLException e) {
            failure.addSuppressed(e);
            return failure;
        }
    }

    @Override
    public void cancel() {
        stop("the query was cancelled");
        running.wake();
    }

    void stop(String reason) {
        stopped = new QueryException(Reason.ENDED, reason);
    }

    private End perform(Goal goal, @Nullable Path parquet, Decoder decoder) throws IOException {
        QueryTask task =
                new QueryTask(goal, sql, context.limits().rows(), context.zone(), context.definitions(), false);
        started = System.nanoTime();
        running.admit(this, context);
        if (context.patient()) {
            started = System.nanoTime();
        }
        try {
            Optional<QueryTask> standIn;
            try (Connection connection = database.connect()) {
                if (parquet == null && task.definitions().isEmpty() && PlainQueries.includes(connection, sql)) {
                    return performHere(connection, task, decoder);
                }
                standIn = SchemaSnapshot.standIn(connection, task);
            }
            End end = performInChild(standIn.orElse(task), parquet, decoder);
            boolean unbound = end.reason() == Reason.NO_SUCH_TABLE || end.reason() == Reason.MEANINGLESS;
            if (standIn.isPresent() && unbound && decoder.columns.isEmpty()) {
                // It names more than the catalogs.
                end = performInChild(task, parquet, decoder);
            }
            if (end.error() != null) {
                throw end.reason() == null
                        ? new MillraceException(end.error())
                        : new QueryException(end.reason(), end.error());
            }
            return end;
        } catch (SQLException e) {
            requireNotStopped();
            throw QueryFaults.of(e);
        } finally {
            running.ended(this);
        }
    }

    private End performInChild(QueryTask task, @Nullable Path parquet, Decoder decoder)
            throws SQLException, IOException {
        return processes
                .run(task, parquet, decoder, this::isStopped)
                .orElseThrow(() -> Objects.requireNonNull(stopped));
    }

    private End performHere(Connection connection, QueryTask task, Decoder decoder) throws SQLException, IOException {
        BooleanSupplier tooLarge = database.memoryAlarm(connection);
        running.sharesMemory(this);
        try (Watchdog ignored = new Watchdog(Duration.ZERO, () -> watch(connection, tooLarge))) {
            return new End(task.perform(connection, decoder), 0, null, null);
        }
    }

    private void watch(Connection connection, BooleanSupplier tooLarge) throws SQLException {
        if (stopped == null && tooLarge.getAsBoolean()) {
            stopped = QueryFaults.tooLarge();
        }
        if (isStopped()) {
            StreamedRows.interrupt(connection);
        }
    }

    boolean isOlderThan(Duration age) {
        return Duration.ofNanos(System.nanoTime() - started).compareTo(age) > 0;
    }

    private boolean isStopped() {
        Duration limit = context.limits().time();
        if (stopped == null && isOlderThan(limit)) {
            stop("the query ran past its time limit of " + limit.toMillis() / 1000.0 + " s");
        }
        if (stopped == null && database.isInvalidated()) {
            stop("the query was ended because the database had to be opened again");
        }
        return stopped != null;
    }

    void requireNotStopped() {
        QueryException reason = stopped;
        if (reason != null) {
            throw reason;
        }
    }

    private final class Decoder implements QueryTask.Receiver {
        private final @Nullable ResultHandler handler;
        private final List<ResultColumn> columns = new ArrayList<>();
        private ValueForm[] forms = {};

        Decoder(@Nullable ResultHandler handler) {
            this.handler = handler;
        }

        @Override
        public void columns(List<String> names, List<String> types) throws IOException {
            forms = types.stream().map(ValueForm::new).toArray(ValueForm[]::new);
            for (int i = 0; i < names.size(); i++) {
                columns.add(new ResultColumn(names.get(i), forms[i].type()));
            }
            if (handler != null) {
                handler.columns(columns);
            }
        }

        @Override
        public void row(@Nullable Object[] values) throws IOException {
            requireNotStopped();
            NestedBudget budget = new NestedBudget();
            for (int i = 0; i < values.length; i++) {
                Object carried = values[i];
                values[i] = carried == null ? null : forms[i].decode(carried, budget);
            }
            Objects.requireNonNull(handler).row(Arrays.asList(values));
        }
    }
}
