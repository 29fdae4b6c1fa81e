package dev.millrace.connectors.contract.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.connector.SourceEndpoint;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.Source;
import dev.millrace.testkit.ChildProcess;
import java.time.Duration;

/** One opening of a source, driven by hand. */
public final class SourceRun implements AutoCloseable {
    private static final Duration WAIT = Duration.ofMillis(200);

    private final Source source;
    private final MemoryTable table;

    public SourceRun(SourceEndpoint endpoint, MemoryTable table) {
        this(endpoint.open(), table);
    }

    public SourceRun(Source source, MemoryTable table) {
        this.table = table;
        this.source = source;
        try {
            source.resume(table);
        } catch (RuntimeException e) {
            source.close();
            throw e;
        }
    }

    /** Opens the feed as a drain with that limit would, stores that many entries, and closes it. */
    public static MemoryTable drain(Feed feed, MemoryTable table, int count) {
        try (SourceRun run = new SourceRun(feed.endpoint().openFor(Math.max(count, 1)), table)) {
            run.store(count);
        }
        return table;
    }

    public Source source() {
        return source;
    }

    /** The next batch, neither stored nor acknowledged. */
    public Batch next(int maxEntries) {
        long deadline = System.nanoTime() + ChildProcess.PATIENCE.toNanos();
        while (System.nanoTime() < deadline) {
            Batch batch = source.poll(maxEntries, WAIT);
            assertThat(batch.entries()).hasSizeLessThanOrEqualTo(maxEntries);
            if (!batch.isEmpty()) {
                return batch;
            }
        }
        throw new AssertionError("No message came after " + table.entries().size());
    }

    /** Stores and acknowledges exactly that many entries. */
    public void store(int count) {
        int left = count;
        while (left > 0) {
            Batch batch = next(Math.min(left, 500));
            table.store(batch);
            source.acknowledge(batch);
            left -= batch.entries().size();
        }
    }

    public void assertIdle() {
        assertThat(source.poll(500, WAIT).entries()).isEmpty();
    }

    @Override
    public void close() {
        source.close();
    }
}
