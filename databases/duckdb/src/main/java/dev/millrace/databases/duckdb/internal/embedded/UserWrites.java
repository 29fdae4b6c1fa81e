package dev.millrace.databases.duckdb.internal.embedded;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.query.QueryException;
import dev.millrace.core.internal.query.QueryLimits;
import dev.millrace.core.internal.query.ResultColumn;
import dev.millrace.core.internal.query.ResultHandler;
import dev.millrace.databases.duckdb.internal.DuckFile;
import dev.millrace.databases.duckdb.internal.TransactionTap;
import dev.millrace.databases.duckdb.internal.bounds.WriteBounds;
import dev.millrace.databases.duckdb.internal.bounds.WriteBounds.Objection;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.Watchdog;
import dev.millrace.sql.internal.syntax.Statement;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs the statements of {@code sql --write}. One that is shown to fit runs in this process as it is. Of any other, the
 * query runs in a child process that can be killed, and only its rows are stored here. One that has no query is
 * rehearsed there first.
 */
final class UserWrites {
    static final Duration TIME_LIMIT = Duration.ofMinutes(5);

    private static final int SHARE_OF_ROWS_AT_ONCE = 4;
    private static final QueryLimits LIMITS = new QueryLimits(TIME_LIMIT, QueryLimits.CEILING.rows());
    private static final QueryLimits FEW_ROWS = new QueryLimits(TIME_LIMIT, 10_000);
    private static final String WAY_OUT =
            ". Work the values out with CREATE TABLE … AS SELECT, which may call any function,"
                    + " and take them from that table; or change fewer rows at a time; or raise embedded.memory_limit";

    private final EmbeddedDatabase database;
    private final DuckFile file;
    private final ScratchDirectory scratch;
    private final long memoryLimit;

    UserWrites(EmbeddedDatabase database, DuckFile file, ScratchDirectory scratch, long memoryLimit) {
        this.database = database;
        this.file = file;
        this.scratch = scratch;
        this.memoryLimit = memoryLimit;
    }

    /** The statement has passed {@link WriteGuard}. Returns how many rows it changed. */
    long run(Statement given) {
        try {
            Statement statement = PivotValues.listed(
                    given,
                    query -> rowsOf(query).stream()
                            .map(row -> String.valueOf(row.get(0)))
                            .toList());
            Optional<Objection> objection = Optional.empty();
            if (!statement.has(0, "DROP", "TRUNCATE")) {
                try (Session session = file.session(TIME_LIMIT)) {
                    objection = new WriteBounds(session, statement, memoryLimit).objection(session);
                }
            }
            if (objection.isEmpty()) {
                return execute(statement, statement.text(), false);
            }
            Optional<StagedWrite> staged = StagedWrite.of(statement);
            if (staged.isEmpty()) {
                rehearse(statement, objection.get());
                return execute(statement, statement.text(), false);
            }
            List<ResultColumn> columns =
                    database.query(staged.get().query(), LIMITS).describe();
            // A view is only planned, which the child has now shown to be harmless.
            return staged.get().isView()
                    ? execute(statement, statement.text(), false)
                    : runInChild(staged.get(), columns);
        } catch (SQLException e) {
            throw QueryFaults.of(e);
        } catch (IOException e) {
            throw new MillraceException("cannot keep the statement's rows in " + scratch.directory() + ": " + e, e);
        }
    }

    private static QueryException refusal(String reason) {
        return new QueryException(QueryException.Reason.TOO_LARGE, reason + WAY_OUT);
    }

    /** Throws unless a child process works out the statement's values within the limits. */
    private void rehearse(Statement statement, Objection objection) throws SQLException, IOException {
        TrialQuery trial = TrialQuery.of(statement)
                .filter(any -> objection.isRough())
                .orElseThrow(() -> refusal(objection.reason()));
        List<Long> sizes;
        try {
            sizes = rowsOf(trial.query()).get(0).stream()
                    .map(size -> Long.valueOf(String.valueOf(size)))
                    .toList();
        } catch (QueryException e) {
            throw refusal(objection.reason() + ", and a trial failed: " + e.getMessage());
        }
        if (sizes.get(2) > memoryLimit / SHARE_OF_ROWS_AT_ONCE) {
            throw refusal(objection.reason());
        }
        try (Session session = file.session(TIME_LIMIT)) {
            admitRows(session, trial.rest(), sizes.get(0), sizes.get(1));
        }
    }

    private void admitRows(Session session, Statement insert, long rows, long longest) throws SQLException {
        Optional<Objection> objection = new WriteBounds(session, insert, memoryLimit).objection(session, rows, longest);
        if (objection.isPresent()) {
            throw refusal(objection.get().reason());
        }
    }

    private List<List<@Nullable Object>> rowsOf(String query) throws IOException {
        List<List<@Nullable Object>> rows = new ArrayList<>();
        boolean truncated = database.query(query, FEW_ROWS).execute(new ResultHandler() {
            @Override
            public void columns(List<ResultColumn> columns) {}

            @Override
            public void row(List<@Nullable Object> values) {
                rows.add(new ArrayList<>(values));
            }
        });
        if (truncated) {
            throw new QueryException(
                    QueryException.Reason.TOO_LARGE, "a PIVOT may find at most " + FEW_ROWS.rows() + " values");
        }
        return rows;
    }

    private long runInChild(StagedWrite staged, List<ResultColumn> columns) throws SQLException, IOException {
        Path rows = scratch.newFile();
        try {
            long count = database.query(staged.export(columns), LIMITS).exportParquet(rows);
            try (Session session = file.session(TIME_LIMIT)) {
                Map.Entry<Long, Long> lengths = session.query(
                                StagedWrite.measure(rows), row -> Map.entry(row.getLong(1), row.getLong(2)))
                        .get(0);
                if (lengths.getValue() > memoryLimit / SHARE_OF_ROWS_AT_ONCE) {
                    throw QueryFaults.tooLarge();
                }
                admitRows(session, staged.rest(), count, lengths.getKey());
            }
            return execute(staged.rest(), staged.load(columns, rows), true);
        } finally {
            Files.deleteIfExists(rows);
        }
    }

    /** @param readsAFile the tap then has to see it being prepared, to pass the file on */
    private long execute(Statement admitted, String sql, boolean readsAFile) throws SQLException {
        AtomicBoolean tooLarge = new AtomicBoolean();
        long deadline = System.nanoTime() + TIME_LIMIT.toNanos();
        try (Connection connection = file.connect()) {
            TransactionTap tap = file.tap(connection, TIME_LIMIT);
            boolean committed = false;
            try (java.sql.Statement direct = connection.createStatement()) {
                tap.beginning();
                direct.execute("BEGIN");
                tap.admit(admitted);
                BooleanSupplier alarm = database.memoryAlarm(connection);
                long changed;
                try (PreparedStatement prepared = readsAFile ? tap.prepare(connection, sql) : null;
                        Watchdog ignored = new Watchdog(Duration.ZERO, () -> {
                            tooLarge.compareAndSet(false, alarm.getAsBoolean());
                            if (tooLarge.get() || file.isInvalidated() || System.nanoTime() - deadline > 0) {
                                (prepared == null ? direct : prepared).cancel();
                            }
                        })) {
                    if (prepared == null) {
                        changed = direct.execute(sql) ? -1 : direct.getLargeUpdateCount();
                        tap.executed(sql, changed);
                    } else {
                        changed = prepared.execute() ? -1 : prepared.getLargeUpdateCount();
                    }
                }
                tap.committing();
                file.commit(connection, 0);
                committed = true;
                return Math.max(0, changed);
            } finally {
                tap.ended(committed);
            }
        } catch (SQLException e) {
            if (tooLarge.get()) {
                throw QueryFaults.tooLarge();
            }
            throw e;
        }
    }
}
