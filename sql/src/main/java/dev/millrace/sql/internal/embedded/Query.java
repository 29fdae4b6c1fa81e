package dev.millrace.sql.internal.embedded;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.sql.internal.database.Watchdog;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A user's query, run once. One that is wrong, refused or too slow throws {@link InvalidInputException}. */
public final class Query {
    private final EmbeddedDatabase database;
    private final RunningQueries running;
    private final String sql;
    private final QueryLimits limits;
    private volatile @Nullable String stopped;

    private interface Reading<T> {
        T from(Statement statement, String result) throws SQLException, IOException;
    }

    Query(EmbeddedDatabase database, RunningQueries running, String sql, QueryLimits limits) {
        this.database = database;
        this.running = running;
        this.sql = sql;
        this.limits = limits;
    }

    /** Streams the result, and returns whether it was cut at the limit of rows. */
    public boolean run(ResultHandler handler) throws IOException {
        return read((statement, result) -> {
            HeldResult held = new HeldResult(statement, result, limits.rows());
            handler.columns(held.columns());
            held.read(row -> {
                requireNotStopped();
                handler.row(row);
            });
            return held.truncated();
        });
    }

    /** Writes the whole result, however many rows it has, and returns their number. */
    public long exportParquet(Path file) throws IOException {
        return read((statement, result) -> database.produce(
                file,
                scratch -> statement.executeLargeUpdate("COPY (SELECT * FROM " + result + ") TO "
                        + EmbeddedDatabase.literal(scratch.toString()) + " (FORMAT parquet, COMPRESSION zstd)")));
    }

    /** Any thread may call this, at any time. */
    public void cancel() {
        stop("the query was cancelled");
    }

    void stop(String reason) {
        stopped = reason;
    }

    private <T> T read(Reading<T> reading) throws IOException {
        running.admit(this);
        long started = System.nanoTime();
        try (Connection connection = database.connect();
                Statement statement = connection.createStatement();
                Watchdog ignored = new Watchdog(Duration.ZERO, () -> watch(statement, started))) {
            ReadGuard.check(connection, sql);
            statement.execute("BEGIN READ ONLY");
            // As the argument of query(), the text can be nothing but one SELECT.
            return reading.from(statement, "query(" + EmbeddedDatabase.literal(sql) + ")");
        } catch (SQLException e) {
            requireNotStopped();
            throw EmbeddedDatabase.refusal(e);
        } finally {
            running.ended(this);
        }
    }

    private void watch(Statement statement, long started) throws SQLException {
        if (stopped == null && Duration.ofNanos(System.nanoTime() - started).compareTo(limits.time()) > 0) {
            stopped = "the query ran past its time limit of " + limits.time().toMillis() / 1000.0 + " s";
        }
        if (stopped == null && database.isInvalidated()) {
            stopped = "the query was ended because the database had to be opened again";
        }
        if (stopped != null) {
            statement.cancel();
        }
    }

    private void requireNotStopped() {
        String reason = stopped;
        if (reason != null) {
            throw new InvalidInputException(reason);
        }
    }
}
