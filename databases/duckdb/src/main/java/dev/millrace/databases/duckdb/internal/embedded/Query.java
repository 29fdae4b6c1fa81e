package dev.millrace.databases.duckdb.internal.embedded;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.databases.duckdb.internal.embedded.QueryWorker.End;
import dev.millrace.sql.internal.database.Watchdog;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A user's query, run once: in this process if it is {@linkplain PlainQueries plain}, and else in a child. One that is
 * wrong, refused, too slow or too large throws {@link InvalidInputException}.
 */
public final class Query {
    static final String TOO_LARGE =
            "the query needs more memory than embedded.memory_limit allows; ask for less, or raise that";

    private static final ResultHandler NO_ROWS = new ResultHandler() {
        @Override
        public void columns(List<ResultColumn> columns) {}

        @Override
        public void row(List<@Nullable Object> values) {}
    };

    private final EmbeddedDatabase database;
    private final RunningQueries running;
    private final QueryProcesses processes;
    private final String sql;
    private final QueryLimits limits;
    private volatile long started;
    private volatile @Nullable String stopped;

    Query(EmbeddedDatabase database, RunningQueries running, QueryProcesses processes, String sql, QueryLimits limits) {
        this.database = database;
        this.running = running;
        this.processes = processes;
        this.sql = sql;
        this.limits = limits;
    }

    /** Streams the result, and returns whether it was cut at the limit of rows. */
    public boolean run(ResultHandler handler) throws IOException {
        return read(null, handler).truncated();
    }

    /** Writes the whole result, however many rows it has, and returns their number. */
    public long exportParquet(Path file) throws IOException {
        return read(file, NO_ROWS).exported();
    }

    /** Any thread may call this, at any time. */
    public void cancel() {
        stop("the query was cancelled");
    }

    void stop(String reason) {
        stopped = reason;
    }

    private End read(@Nullable Path parquet, ResultHandler handler) throws IOException {
        started = System.nanoTime();
        running.admit(this, limits.time());
        try {
            try (Connection connection = database.connect()) {
                if (parquet == null && PlainQueries.includes(connection, sql)) {
                    return runHere(connection, handler);
                }
            }
            End end = processes
                    .run(sql, limits.rows(), parquet, handler, this::isStopped)
                    .orElseThrow(() -> new InvalidInputException(String.valueOf(stopped)));
            if (end.error() != null) {
                throw end.refused() ? new InvalidInputException(end.error()) : new MillraceException(end.error());
            }
            return end;
        } catch (SQLException e) {
            requireNotStopped();
            throw EmbeddedDatabase.refusal(e);
        } finally {
            running.ended(this);
        }
    }

    private End runHere(Connection connection, ResultHandler handler) throws SQLException, IOException {
        BooleanSupplier tooLarge = database.memoryAlarm(connection);
        running.sharesMemory(this);
        try (Statement statement = connection.createStatement();
                Watchdog ignored = new Watchdog(Duration.ZERO, () -> watch(statement, tooLarge))) {
            HeldResult held = new HeldResult(statement, begin(statement, sql), limits.rows());
            handler.columns(held.columns());
            held.read(row -> {
                requireNotStopped();
                handler.row(row);
            });
            return new End(held.truncated(), 0, null, false);
        }
    }

    /** Returns what to select from. As the argument of query(), the text can be nothing but one SELECT. */
    static String begin(Statement statement, String sql) throws SQLException {
        statement.execute("BEGIN READ ONLY");
        return "query(" + EmbeddedDatabase.literal(sql) + ")";
    }

    private void watch(Statement statement, BooleanSupplier tooLarge) throws SQLException {
        if (stopped == null && tooLarge.getAsBoolean()) {
            stopped = TOO_LARGE;
        }
        if (isStopped()) {
            statement.cancel();
        }
    }

    boolean isOlderThan(Duration age) {
        return Duration.ofNanos(System.nanoTime() - started).compareTo(age) > 0;
    }

    private boolean isStopped() {
        if (stopped == null && isOlderThan(limits.time())) {
            stopped = "the query ran past its time limit of " + limits.time().toMillis() / 1000.0 + " s";
        }
        if (stopped == null && database.isInvalidated()) {
            stopped = "the query was ended because the database had to be opened again";
        }
        return stopped != null;
    }

    private void requireNotStopped() {
        String reason = stopped;
        if (reason != null) {
            throw new InvalidInputException(reason);
        }
    }
}
