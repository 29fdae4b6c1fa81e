package dev.millrace.core.internal.pipeline;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.record.DataRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The batches of one commit to a {@link Sink.Rolling}: all that has waited. */
final class Roll extends JoinedBatches implements Sink.Rejections {
    /** The letters stay in memory until the commit. */
    private static final int MAX_LETTERS = 10_000;

    private final Reader source;
    private final int partSize;
    private final BooleanSupplier abandoned;
    private final List<DeadLetter> refused = new ArrayList<>();
    private @Nullable Batch first;
    private long refusedBytes;

    /** The pipeline is stopping, and what was read stays with the source. */
    static final class AbandonedException extends MillraceException {
        private static final long serialVersionUID = 1L;

        AbandonedException() {
            super("the integration is stopping");
        }
    }

    Roll(Batch first, Reader source, ErrorPolicy errors, int partSize, BooleanSupplier abandoned) {
        super(errors);
        this.first = first;
        this.source = source;
        this.partSize = partSize;
        this.abandoned = abandoned;
    }

    @Override
    protected Batch readNext() {
        if (abandoned.getAsBoolean()) {
            throw new AbandonedException();
        }
        if (refused.size() >= MAX_LETTERS || refusedBytes >= Batch.MAX_BYTES) {
            return Batch.EMPTY;
        }
        Batch batch = first == null ? source.nextPart(partSize) : first;
        first = null;
        return batch;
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

    List<DeadLetter> refused() {
        return refused;
    }
}
