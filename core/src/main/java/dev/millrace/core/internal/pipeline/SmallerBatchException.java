package dev.millrace.core.internal.pipeline;

import dev.millrace.core.internal.MillraceException;

/** Nothing was committed and nothing is broken: the same records should come again, fewer at a time. */
public final class SmallerBatchException extends MillraceException {
    private static final long serialVersionUID = 1L;

    private final int records;

    public SmallerBatchException(int records) {
        super("the next batch should hold at most " + records + " records");
        this.records = records;
    }

    public int records() {
        return records;
    }
}
