package dev.millrace.server.internal.ingest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.connector.RunOptions;
import dev.millrace.core.internal.connector.SourceRequest;
import dev.millrace.core.internal.destination.DrainDetails;
import dev.millrace.core.internal.message.Provenance;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.Cursors;
import dev.millrace.core.internal.pipeline.RecordBatch;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.core.internal.pipeline.Sink.Rejections;
import dev.millrace.core.internal.pipeline.Source;
import dev.millrace.shape.internal.PayloadDecoder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** On a clock that only the source's waiting and the sink's failures move. */
class DrainTest {
    private static final SourceRequest REQUEST = new SourceRequest("t", "id", "node", false);
    private static final RunOptions OPTIONS =
            new RunOptions(100, Duration.ofSeconds(2), 500, 5000, RunOptions.Format.JSON);

    private final Deque<Long> arrivals = new ArrayDeque<>();
    private final Deque<Boolean> commitsFail = new ArrayDeque<>();
    private final List<Integer> asked = new ArrayList<>();
    private long backlog;
    private long millis;
    private long assignedAt;
    private int acknowledged;

    private final Drain drain = new Drain(
            limit -> new Arrivals(),
            PayloadDecoder.JSON,
            Table::new,
            new DrainDetails("t", "t", "t_rejects", () -> 0),
            null,
            OPTIONS,
            true,
            () -> Instant.ofEpochMilli(millis));

    private long run() {
        drain.run(Long.MAX_VALUE, (messages, expected) -> {});
        return drain.summary().messages();
    }

    @Test
    void idleTimeCountsFromAssignmentAndThenFromTheLastMessage() {
        assignedAt = 10_000;
        arrivals.addAll(List.of(11_900L, 13_800L, 15_900L));
        assertThat(run()).isEqualTo(2);
        assertThat(millis).isEqualTo(15_800);
    }

    @Test
    void batchesGrowOnlyWhileALargeBacklogIsKnown() {
        backlog = 50_000;
        arrivals.add(100L);
        run();
        assertThat(asked).startsWith(500, 1000, 500);
    }

    @Test
    void aBatchOutlastsAShortFailure() {
        arrivals.add(100L);
        commitsFail.add(true);
        assertThat(run()).isEqualTo(1);
        assertThat(acknowledged).isEqualTo(1);
    }

    @Test
    void aFailureThatLastsEndsTheRunWithItsBatchUnacknowledged() {
        arrivals.addAll(List.of(100L, 200L));
        commitsFail.addAll(List.of(false, true, true));
        assertThatThrownBy(this::run).hasMessage("down");
        assertThat(drain.summary().messages()).isEqualTo(1);
        assertThat(acknowledged).isEqualTo(1);
    }

    private final class Arrivals implements Source {
        @Override
        public void resume(Cursors cursors) {}

        @Override
        public Batch poll(int maxEntries, Duration wait) {
            asked.add(maxEntries);
            millis = Math.max(assignedAt, millis + wait.toMillis());
            if (arrivals.isEmpty() || arrivals.getFirst() > millis) {
                return Batch.EMPTY;
            }
            millis = arrivals.removeFirst();
            return new Batch(
                    List.of(REQUEST.message("t", new byte[1], millis, new Provenance("s", "1", Map.of()))), Map.of());
        }

        @Override
        public void acknowledge(Batch batch) {
            acknowledged++;
            backlog = 0;
        }

        @Override
        public OptionalLong lag() {
            return OptionalLong.of(backlog);
        }

        @Override
        public void close() {}
    }

    private final class Table implements Sink {
        @Override
        public @Nullable String claim(String partition) {
            return null;
        }

        @Override
        public void commit(RecordBatch batch, Rejections rejections) {
            if (Boolean.TRUE.equals(commitsFail.poll())) {
                millis += 2000;
                throw new MillraceException("down");
            }
        }

        @Override
        public void close() {}
    }
}
