package dev.millrace.sql.internal.destination;

import dev.millrace.core.internal.destination.CheckResult;
import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.core.internal.destination.DrainDetails;
import dev.millrace.core.internal.destination.JobRules;
import dev.millrace.core.internal.destination.Target;
import dev.millrace.core.internal.destination.TargetRequest;
import dev.millrace.core.internal.pipeline.Receipts;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.sql.internal.JobRows;
import dev.millrace.sql.internal.Rows;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.SqlWriter;
import dev.millrace.sql.internal.StoredReceipts;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A table in a SQL database. */
public final class SqlTarget implements Target {
    private final LazyWriter writer;
    private final Rows rows;
    private final Supplier<DrainDetails> drainDetails;

    SqlTarget(TargetRequest request, Rows rows, Supplier<DrainDetails> drainDetails) {
        this.writer = new LazyWriter(request.name(), SqlSettings.from(request.settings()), request.node());
        this.rows = rows;
        this.drainDetails = drainDetails;
    }

    /** For rows that Millrace makes itself, and not from the request's settings. */
    public static Function<TargetRequest, Target> writing(Rows rows) {
        return request -> new SqlTarget(request, rows, () -> {
            throw new IllegalStateException("only an automatic table is drained into");
        });
    }

    @Override
    public DrainDetails drainDetails() {
        return drainDetails.get();
    }

    @Override
    public Supplier<Sink> sinks(String cursorId) {
        return () -> writer.get().sink(cursorId, rows);
    }

    @Override
    public Function<JobRules, Sink> jobSinks(String integration, String cursorId, Pass pass) {
        return rules -> {
            SqlWriter open = writer.get();
            return open.sink(cursorId, new JobRows(rows, integration, rules, open));
        };
    }

    @Override
    public <T> T receipts(Function<Receipts, T> work) {
        return keepsReceipts()
                ? writer.get().transaction(session -> StoredReceipts.in(session, work))
                : work.apply(Receipts.NONE);
    }

    @Override
    public CheckResult check() {
        return writer.get().check(rows);
    }

    @Override
    public @Nullable String conflict() {
        return writer.get().conflict(rows);
    }

    @Override
    public Delivery delivery() {
        return writer.ifOpen().map(SqlWriter::delivery).orElse(Delivery.AUTO);
    }

    @Override
    public @Nullable String notice() {
        return writer.ifOpen().map(SqlWriter::notice).orElse(null);
    }

    @Override
    public void forget(String cursorId) {
        writer.get().forget(cursorId);
    }

    @Override
    public void close() {
        writer.close();
    }
}
