package dev.millrace.connectors.contract.internal;

import dev.millrace.core.internal.destination.DestinationSettings;
import dev.millrace.core.internal.destination.Destinations;
import dev.millrace.core.internal.destination.HostNode;
import dev.millrace.core.internal.destination.Target;
import dev.millrace.core.internal.destination.TargetRequest;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.Cursors;
import dev.millrace.core.internal.pipeline.DeadLetter;
import dev.millrace.core.internal.pipeline.Pipeline;
import dev.millrace.core.internal.pipeline.PipelineSettings;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.core.internal.pipeline.Source;
import dev.millrace.core.internal.pipeline.Step;
import dev.millrace.shape.internal.PayloadDecoder;
import dev.millrace.testkit.ChildProcess;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A real pipeline from a numbered log into a target. Like a node, it goes on from the destination's cursor, or from
 * what it knows to be acknowledged where there is none.
 */
public final class NumberWriter implements AutoCloseable {
    static final HostNode NODE = new HostNode("contract", "contract-broker");
    static final String CURSOR = "live";
    static final String PARTITION = "log";
    static final String ACKNOWLEDGED = "acknowledged ";

    /** Small, so that a kill often falls into a commit. */
    private static final int BATCH = 50;

    private final List<DeadLetter> letters = new ArrayList<>();
    private final Pipeline pipeline;
    private int acknowledged;
    private int end;

    NumberWriter(Supplier<Sink> sinks, int acknowledged, IntFunction<Entry> log) {
        this.acknowledged = acknowledged;
        this.pipeline = new Pipeline(
                () -> new Numbers(log),
                PayloadDecoder.JSON,
                sinks,
                PipelineSettings.DEFAULTS,
                letters::add,
                event -> {},
                InstantSource.system());
    }

    /** Writes until it is killed. It takes the number to start from, the URI, and settings as {@code name=value}. */
    public static void main(String[] arguments) {
        Map<String, String> settings = Stream.of(arguments)
                .skip(2)
                .map(pair -> pair.split("=", 2))
                .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
        try (Target target = target(arguments[1], settings, NODE);
                NumberWriter writer =
                        new NumberWriter(target.sinks(CURSOR), Integer.parseInt(arguments[0]), Receiver::message)) {
            while (true) {
                writer.writeUpTo(writer.acknowledged + BATCH);
                System.out.println(ACKNOWLEDGED + writer.acknowledged);
            }
        }
    }

    static Target target(String uri, Map<String, String> settings, HostNode node) {
        return Destinations.require(uri)
                .target(TargetRequest.forMessages(
                        "contract", DestinationSettings.of(uri, settings), TargetRequest.Intake.LOG, node));
    }

    /** One attempt to write some of the numbers below {@code count}. */
    Step step(int count) {
        end = count;
        return pipeline.step(BATCH, Duration.ZERO);
    }

    /** Waits out any outage, as a node does. */
    void writeUpTo(int count) {
        Instant deadline = Instant.now().plus(ChildProcess.PATIENCE);
        while (acknowledged < count) {
            Step step = step(count);
            if (Instant.now().isAfter(deadline)) {
                throw new AssertionError("Only " + acknowledged + " of " + count + " were written", pipeline.failure());
            }
            if (step.outcome() == Step.Outcome.FAILED) {
                LockSupport.parkNanos(step.pause().toNanos());
            }
        }
    }

    int acknowledged() {
        return acknowledged;
    }

    List<DeadLetter> letters() {
        return letters;
    }

    @Override
    public void close() {
        pipeline.close();
    }

    private final class Numbers implements Source {
        private final IntFunction<Entry> log;
        private int next;

        Numbers(IntFunction<Entry> log) {
            this.log = log;
        }

        @Override
        public void resume(Cursors cursors) {
            String stored = cursors.claim(PARTITION);
            acknowledged = stored == null ? acknowledged : Integer.parseInt(stored);
            next = acknowledged;
        }

        @Override
        public Batch poll(int maxEntries, Duration wait) {
            List<Entry> entries = IntStream.range(next, Math.min(end, next + maxEntries))
                    .mapToObj(log)
                    .toList();
            next += entries.size();
            return entries.isEmpty() ? Batch.EMPTY : new Batch(entries, Map.of(PARTITION, Integer.toString(next)));
        }

        @Override
        public void acknowledge(Batch batch) {
            acknowledged = next;
        }

        @Override
        public OptionalLong lag() {
            return OptionalLong.empty();
        }

        @Override
        public void close() {}
    }
}
