package dev.millrace.core.internal.pipeline;

/** The batches of one commit, each read only when the sink asks for it, with the counts of them all. */
abstract class JoinedBatches implements Sink.Batches {
    protected final ErrorPolicy errors;
    private Batch last = Batch.EMPTY;
    private int read;
    private int offered;
    private int filtered;
    private int passedOver;

    JoinedBatches(ErrorPolicy errors) {
        this.errors = errors;
    }

    /** Empty once the commit should end. */
    protected abstract Batch readNext();

    @Override
    public final RecordBatch next() {
        Batch batch = readNext();
        if (batch.isEmpty()) {
            return RecordBatch.EMPTY;
        }
        last = batch;
        read += batch.entries().size();
        RecordBatch kept = errors.offer(batch);
        offered += kept.passing();
        filtered += errors.filtered();
        passedOver += errors.passedOver();
        return kept;
    }

    /** The one to acknowledge. */
    final Batch last() {
        return last;
    }

    final int read() {
        return read;
    }

    /** The records made, less those that were dead letters already. */
    final int offered() {
        return offered;
    }

    final int filtered() {
        return filtered;
    }

    final int passedOver() {
        return passedOver;
    }
}
