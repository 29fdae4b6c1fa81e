package dev.millrace.connectors.parquet.internal;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.destination.CheckResult;
import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.core.internal.destination.DrainDetails;
import dev.millrace.core.internal.destination.JobRules;
import dev.millrace.core.internal.destination.Target;
import dev.millrace.core.internal.destination.TargetRequest;
import dev.millrace.core.internal.pipeline.Receipts;
import dev.millrace.core.internal.pipeline.Sink;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A table of Parquet files, whose manifest holds the cursors and receipts. */
final class ParquetTarget implements Target {
    private final TargetRequest request;
    private final TableStore store;
    private final ParquetTable table;
    private final FileSizes sizes;

    ParquetTarget(TargetRequest request, TableStore store, FileSizes sizes) {
        this.request = request;
        this.store = store;
        this.table = new ParquetTable(store);
        this.sizes = sizes;
    }

    @Override
    public Supplier<Sink> sinks(String cursorId) {
        return () -> open(cursorId, null);
    }

    @Override
    public Function<JobRules, Sink> jobSinks(String integration, String cursorId, Pass pass) {
        return rules -> open(cursorId, rules);
    }

    private Sink open(String cursorId, @Nullable JobRules rules) {
        table.sweepIfDue();
        return new ParquetSink(request, table, store.identity(), sizes, cursorId, rules);
    }

    @Override
    public <T> T receipts(Function<Receipts, T> work) {
        return table.transaction(work::apply);
    }

    @Override
    public DrainDetails drainDetails() {
        return new DrainDetails(store.identity(), store.identity(), null, () -> 0);
    }

    @Override
    public CheckResult check() {
        try {
            store.probe();
            table.read();
            return new CheckResult(true, delivery(), List.of());
        } catch (MillraceException e) {
            return new CheckResult(false, request.settings().delivery(), List.of(String.valueOf(e.getMessage())));
        }
    }

    @Override
    public Delivery delivery() {
        return Delivery.EXACTLY_ONCE;
    }

    @Override
    public @Nullable String notice() {
        return null;
    }

    @Override
    public void forget(String cursorId) {
        table.transaction(manifest -> {
            manifest.forget(cursorId);
            return manifest;
        });
    }

    @Override
    public void close() {
        store.close();
    }
}
