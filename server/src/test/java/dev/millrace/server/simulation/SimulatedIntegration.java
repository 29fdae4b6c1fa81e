package dev.millrace.server.simulation;

import dev.millrace.broker.internal.feed.Gap;
import dev.millrace.broker.internal.feed.LogFeed;
import dev.millrace.broker.internal.simulation.SimulatedBroker;
import dev.millrace.core.internal.pipeline.DeadLetter;
import dev.millrace.core.internal.pipeline.DeadLetters;
import dev.millrace.core.internal.pipeline.OutageException;
import dev.millrace.core.internal.pipeline.PausedException;
import dev.millrace.core.internal.pipeline.Pipeline;
import dev.millrace.core.internal.pipeline.PipelineSettings;
import dev.millrace.core.internal.pipeline.PipelineSettings.OnError;
import dev.millrace.core.internal.pipeline.Step;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;

/** The real feed and pipeline, stepped by hand, with a record in place of the control store. */
final class SimulatedIntegration {
    /** What the control store holds. */
    record Stored(String destination, String position, Set<String> deadLetters) {}

    private final SimulatedBroker broker;
    private final UnreliableDatabase database;
    private final Ledger ledger;
    private Stored stored;
    private LogFeed feed;
    private Pipeline pipeline;

    SimulatedIntegration(SimulatedBroker broker, UnreliableDatabase database, Ledger ledger) {
        this.broker = broker;
        this.database = database;
        this.ledger = ledger;
        this.stored = new Stored("first", broker.log().cursor(broker.log().end()), Set.of());
    }

    Stored stored() {
        return stored;
    }

    void restore(Stored backup) {
        stored = backup;
    }

    boolean isRunning() {
        return pipeline != null;
    }

    void start() {
        feed = broker.feeds().open("table", stored.position(), topic -> true, Set.of());
        feed.onGap(ledger::gapReported);
        PipelineSettings settings = new PipelineSettings(
                broker.random.nextBoolean() ? OnError.DEAD_LETTER : OnError.RETRY,
                1,
                Duration.ZERO,
                1 + broker.random.nextInt(20),
                Duration.ZERO);
        DeadLetters letters = new DeadLetters() {
            @Override
            public void add(DeadLetter letter) {
                Set<String> ids = new HashSet<>(stored.deadLetters());
                ids.add(letter.entry().id());
                stored = new Stored(stored.destination(), stored.position(), ids);
            }

            @Override
            public Set<String> entryIds() {
                return stored.deadLetters();
            }
        };
        pipeline = new Pipeline(
                feed::open, () -> database.connect(stored.destination()), settings, letters, event -> {}, broker.clock);
    }

    /** Returns whether it has nothing to do. */
    boolean step() {
        if (pipeline == null) {
            return true;
        }
        Step step = pipeline.step(Integer.MAX_VALUE, Duration.ZERO);
        if (pipeline.failure() instanceof PausedException) {
            ledger.gapReported(new Gap(0, broker.log().resolve(feed.position()).offset()));
            database.deleteCursor(stored.destination());
        } else if (pipeline.failure() != null
                && !(pipeline.failure() instanceof OutageException)
                && broker.log().failure() == null) {
            throw pipeline.failure();
        }
        return step.outcome() == Step.Outcome.IDLE;
    }

    void savePosition() {
        if (feed != null) {
            stored = new Stored(stored.destination(), feed.position(), stored.deadLetters());
        }
    }

    /** As an edit, or disabling it, does. */
    void stop() {
        if (pipeline != null) {
            savePosition();
            pipeline.close();
            feed.close();
            abandon();
        }
    }

    /** As a crash does. */
    void abandon() {
        pipeline = null;
        feed = null;
    }

    void redirect(String destination) {
        stop();
        stored = new Stored(destination, stored.position(), stored.deadLetters());
        database.dropReplica();
        start();
    }
}
