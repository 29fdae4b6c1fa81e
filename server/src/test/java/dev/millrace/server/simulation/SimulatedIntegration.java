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
import dev.millrace.server.internal.integrations.LogCursor;
import dev.millrace.server.internal.integrations.Starts;
import dev.millrace.shape.internal.PayloadDecoder;
import java.time.Duration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** The real feed, cursor rules and pipeline, stepped by hand, with a record in place of the control store. */
final class SimulatedIntegration {
    /** What the control store holds. */
    record Stored(String destination, String position, Starts.Start start, Set<String> deadLetters) {}

    private final SimulatedBroker broker;
    private final UnreliableDatabase database;
    private final Consumer<Gap> gaps;
    private Stored stored;
    private LogFeed feed;
    private LogCursor cursor;
    private Pipeline pipeline;
    private boolean everWarned;

    SimulatedIntegration(SimulatedBroker broker, UnreliableDatabase database, Consumer<Gap> gaps) {
        this.broker = broker;
        this.database = database;
        this.gaps = gaps;
        this.stored = new Stored("first", broker.log().cursor(broker.log().end()), null, Set.of());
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
        feed.onGap(gaps);
        feed.holdUntilStored(this::savePosition);
        cursor = new LogCursor(stored.destination(), feed, new StoredStart(), this::hear, broker.clock);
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
                stored = new Stored(stored.destination(), stored.position(), stored.start(), ids);
            }

            @Override
            public Set<String> recordIds() {
                return stored.deadLetters();
            }
        };
        pipeline = new Pipeline(
                cursor::open,
                PayloadDecoder.JSON,
                () -> database.connect(stored.destination()),
                settings,
                letters,
                event -> {},
                broker.clock);
    }

    private final class StoredStart implements Starts {
        @Override
        public Optional<Start> find(String partition) {
            return Optional.ofNullable(stored.start());
        }

        @Override
        public void save(String partition, Start start) {
            stored = new Stored(stored.destination(), stored.position(), start, stored.deadLetters());
        }
    }

    private void hear(String type, String message) {
        everWarned |= type.equals("second_node");
        if (type.equals("gap")) {
            reportGapSoFar();
        }
    }

    private void reportGapSoFar() {
        gaps.accept(new Gap(0, broker.log().resolve(feed.position()).offset()));
    }

    boolean warnsOfASecondNode() {
        return cursor.warning() != null;
    }

    boolean hasEverWarned() {
        return everWarned;
    }

    /** Returns whether it has nothing to do. */
    boolean step() {
        if (pipeline == null) {
            return true;
        }
        Step step = pipeline.step(Integer.MAX_VALUE, Duration.ZERO);
        if (pipeline.failure() instanceof PausedException paused) {
            // The operator does as the reason says, to go on without the rows that are lost.
            reportGapSoFar();
            database.run(paused.getMessage().substring(paused.getMessage().indexOf("UPDATE")));
        } else if (pipeline.failure() != null
                && !(pipeline.failure() instanceof OutageException)
                && broker.log().failure() == null) {
            throw pipeline.failure();
        }
        return step.outcome() == Step.Outcome.IDLE;
    }

    void savePosition() {
        if (feed != null) {
            stored = new Stored(stored.destination(), feed.position(), stored.start(), stored.deadLetters());
            feed.stored(stored.position());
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
        stored = new Stored(destination, stored.position(), stored.start(), stored.deadLetters());
        database.dropReplica();
        start();
    }
}
