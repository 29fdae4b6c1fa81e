package dev.millrace.databases.postgres.internal;

import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.Cursors;
import dev.millrace.core.internal.pipeline.Source;
import dev.millrace.sql.internal.Entries;
import java.time.Duration;
import java.util.Map;
import java.util.OptionalLong;

/** Numbered messages without end. It remembers nothing, so only the destination's cursor says where to go on. */
final class NumberedSource implements Source {
    private final boolean readsAhead;
    private int next;

    NumberedSource(boolean readsAhead) {
        this.readsAhead = readsAhead;
    }

    @Override
    public void resume(Cursors cursors) {
        String position = cursors.claim("log");
        next = position == null ? 0 : Integer.parseInt(position);
    }

    @Override
    public Batch poll(int maxEntries, Duration wait) {
        next += maxEntries;
        return new Batch(Entries.numbered(next - maxEntries, next), Map.of("log", "" + next));
    }

    @Override
    public void acknowledge(Batch batch) {}

    @Override
    public boolean readsAhead() {
        return readsAhead;
    }

    @Override
    public OptionalLong lag() {
        return readsAhead ? OptionalLong.of(Long.MAX_VALUE) : OptionalLong.empty();
    }

    @Override
    public void close() {}
}
