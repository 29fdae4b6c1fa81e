package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.sql.internal.CheckResult;
import dev.millrace.sql.internal.Delivery;
import dev.millrace.sql.internal.Destination;
import dev.millrace.sql.internal.JobRows;
import dev.millrace.sql.internal.JobRules;
import dev.millrace.sql.internal.Receipts;
import dev.millrace.sql.internal.Rows;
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
    public Function<JobRules, Sink> jobSinks(String integration, Job job) {
        return rules -> {
            Destination open = destination.get();
            return open.sink(job.cursorId(), new JobRows(rows.get(), integration, rules, open));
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
        return destination.ifOpen().map(Destination::delivery).orElse(Delivery.AUTO);
    }

    @Override
    public @Nullable String notice() {
        return destination.ifOpen().map(Destination::notice).orElse(null);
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
