package dev.millrace.core.internal.pipeline;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.record.DataRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The batches of one commit to a {@link Sink.Rolling}: all that has waited, each read only when the sink asks for it. */
final class Roll implements Sink.Batches, Sink.Rejections {
    /** The letters stay in memory until the commit. */
    private static final int MAX_LETTERS = 10_000;

    private final Reader source;
    private final ErrorPolicy errors;
    private final int partSize;
    private final BooleanSupplier abandoned;
    private final List<DeadLetter> refused = new ArrayList<>();
    private @Nullable Batch first;
    private Batch last = Batch.EMPTY;
    private long refusedBytes;
    private int read;
    private int offered;
    private int filtered;

    /** The pipeline is stopping, and what was read stays with the source. */
    static final class AbandonedException extends MillraceException {
        private static final long serialVersionUID = 1L;

        AbandonedException() {
            super("the integration is stopping");
        }
    }

    Roll(Batch first, Reader source, ErrorPolicy errors, int partSize, BooleanSupplier abandoned) {
        this.first = first;
        this.source = source;
        this.errors = errors;
        this.partSize = partSize;
        this.abandoned = abandoned;
    }

    @Override
    public RecordBatch next() {
        if (abandoned.getAsBoolean()) {
            throw new AbandonedException();
        }
        if (refused.size() >= MAX_LETTERS || refusedBytes >= Batch.MAX_BYTES) {
            return RecordBatch.EMPTY;
        }
        Batch batch = first == null ? source.nextPart(partSize) : first;
        first = null;
        if (batch.isEmpty()) {
            return RecordBatch.EMPTY;
        }
        last = batch;
        read += batch.entries().size();
        RecordBatch kept = errors.offer(batch);
        offered += kept.records().size();
        filtered += errors.filtered();
        return kept;
    }

    /** Without retries, each of which would read the whole roll again. A file that cannot hold a record never will. */
    @Override
    public void reject(DataRecord record, String reason, @Nullable String code) {
        refused.add(errors.leaveBehind(record, reason, code));
        refusedBytes += record.entry() instanceof Message message ? message.payload().length : 0;
    }

    @Override
    public void committing(Receipts receipts) {
        errors.committing(refused, receipts);
    }

    /** The one to acknowledge. */
    Batch last() {
        return last;
    }

    int read() {
        return read;
    }

    int offered() {
        return offered;
    }

    int filtered() {
        return filtered;
    }

    List<DeadLetter> refused() {
        return refused;
    }
}
