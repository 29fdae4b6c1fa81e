package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.destination.CheckResult;
import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.core.internal.destination.JobRules;
import dev.millrace.core.internal.destination.Receipts;
import dev.millrace.core.internal.destination.Target;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.sql.internal.JobRows;
import dev.millrace.sql.internal.Rows;
import dev.millrace.sql.internal.SqlWriter;
import dev.millrace.sql.internal.StoredReceipts;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A table in a SQL database. */
final class SqlTarget implements Target {
    private final LazyDestination destination;
    private final Supplier<Rows> rows;

    SqlTarget(LazyDestination destination, Supplier<Rows> rows) {
        this.destination = destination;
        this.rows = rows;
    }

    @Override
    public Supplier<Sink> sinks(String cursorId) {
        return () -> destination.get().sink(cursorId, rows.get());
    }

    @Override
    public Function<JobRules, Sink> jobSinks(String integration, String cursorId, Pass pass) {
        return rules -> {
            SqlWriter open = destination.get();
            return open.sink(cursorId, new JobRows(rows.get(), integration, rules, open));
        };
    }

    @Override
    public <T> T receipts(Function<Receipts, T> work) {
        return keepsReceipts()
                ? destination.get().transaction(session -> StoredReceipts.in(session, work))
                : work.apply(Receipts.NONE);
    }

    @Override
    public CheckResult check() {
        return destination.get().check(rows.get());
    }

    @Override
    public Delivery delivery() {
        return destination.ifOpen().map(SqlWriter::delivery).orElse(Delivery.AUTO);
    }

    @Override
    public @Nullable String notice() {
        return destination.ifOpen().map(SqlWriter::notice).orElse(null);
    }

    @Override
    public void forget(String cursorId) {
        destination.get().forget(cursorId);
    }

    @Override
    public void close() {
        destination.close();
    }
}
