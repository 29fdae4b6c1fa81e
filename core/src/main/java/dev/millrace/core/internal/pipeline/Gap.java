package dev.millrace.core.internal.pipeline;

/** Offsets of the log, the last one excluded, whose records were deleted or damaged before a feed could read them. */
public record Gap(long from, long to) {
    public long bytes() {
        return to - from;
    }
}
