package dev.millrace.server.internal.integrations;

import dev.millrace.broker.internal.feed.LogFeed;
import dev.millrace.core.internal.Once;
import dev.millrace.core.internal.connector.Guarantee;
import dev.millrace.core.internal.connector.SourcePlan;
import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.core.internal.destination.Target;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.pipeline.Pipeline;
import dev.millrace.core.internal.pipeline.PipelineStatus;
import dev.millrace.core.internal.pipeline.PipelineThread;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.core.internal.pipeline.Source;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.server.internal.integrations.IntegrationStore.Progress;
import java.util.OptionalLong;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An integration at work under one definition. From the moment it is made it holds its place in the log; it writes only
 * between {@link #start} and {@link #finish}.
 */
final class Run implements AutoCloseable {
    private final String id;
    private final IntegrationSettings settings;
    private final Progress before;
    private final DeadLetterStore letters;
    private final Diary diary;
    private final IntegrationStore store;
    private final Target target;
    private final @Nullable LogFeed feed;
    private final @Nullable LogCursor cursor;
    private final StoredStarts starts;
    private final Supplier<SourcePlan> outside;
    private final Pipeline pipeline;
    private final Jobs jobs;
    private @Nullable PipelineThread thread;
    private volatile Supplier<Guarantee> guarantee = () -> Guarantee.SEEKS;
    private volatile boolean hasStepped;
    private @Nullable String noticed;

    Run(String id, Definition definition, Progress before, DeadLetterStore letters, Diary diary, Services services) {
        this.id = id;
        this.settings = definition.settings();
        this.before = before;
        this.letters = letters;
        this.diary = diary;
        this.store = services.store();
        // Once exactly-once has held, a missing grant is waited out, also after a restart.
        this.target = services.planner()
                .target(
                        store.lastDelivery(id) == Delivery.EXACTLY_ONCE
                                ? new Definition(
                                        settings.withDelivery(Delivery.EXACTLY_ONCE),
                                        definition.home(),
                                        definition.builtIn())
                                : definition);
        this.outside = new Once<>(() -> services.planner().source(settings, id));
        this.feed = settings.readsTheLog() ? services.feed(definition, before.position(), diary) : null;
        this.starts = store.starts(id);
        this.cursor = feed == null ? null : new LogCursor(id, feed, starts, diary::add, services.clock());
        Supplier<Supplier<Sink>> sinks = new Once<>(() -> target.sinks(cursorId()));
        this.pipeline = new Pipeline(
                this::openSource,
                services.planner().decoder(settings),
                () -> openSink(sinks.get()),
                settings.pipeline(),
                letters,
                diary::add,
                services.clock());
        this.jobs = new Jobs(id, definition, target, letters, diary, services, feed, pipeline::reconnect);
    }

    private String cursorId() {
        return feed == null ? outside.get().endpoint().cursorId() : id;
    }

    private Source openSource() {
        if (cursor != null) {
            return new MainSource(
                    cursor.open(), null, letters, starts, settings.pipeline().batchSize());
        }
        SourcePlan plan = outside.get();
        guarantee = plan.endpoint()::guarantee;
        Predicate<String> topics = settings.wantedTopics();
        Predicate<Entry> wanted = entry -> entry instanceof Message message
                ? topics.test(message.topic())
                : settings.events().contains(((Event) entry).type());
        return new MainSource(
                plan.endpoint().open(), wanted, letters, starts, plan.run().batchSize());
    }

    private Sink openSink(Supplier<Sink> sinks) {
        Sink sink = sinks.get();
        try {
            recordDelivery();
            jobs.liveFlowConnected();
        } catch (RuntimeException e) {
            sink.close();
            throw e;
        }
        String notice = target.notice();
        if (notice != null && !notice.equals(noticed)) {
            diary.add("notice", notice);
        }
        noticed = notice;
        return sink;
    }

    private void recordDelivery() {
        Delivery last = store.lastDelivery(id);
        Delivery now = target.delivery();
        if (now != last) {
            if (last == Delivery.AT_LEAST_ONCE) {
                passUncursoredRows();
            }
            store.saveLastDelivery(id, now);
        }
    }

    /** Rows were written without moving the cursor, so going back to it would write them all again. */
    private void passUncursoredRows() {
        if (cursor != null) {
            cursor.passUncursoredRows();
        } else if (cursorId().equals(id)) {
            // Cursors that a group of readers shares are not this node's to delete. Their source keeps its own record.
            target.forget(id);
            starts.clear();
        }
    }

    /** The task stores {@link #progress} at once, and then calls {@link #stored}. */
    void start(Runnable save) {
        if (feed != null) {
            feed.holdUntilStored(save);
        }
        jobs.start();
        thread = PipelineThread.start(settings.name(), pipeline, () -> {
            hasStepped = true;
            jobs.liveFlowStepped(pipeline.status());
            return false;
        });
    }

    Jobs jobs() {
        return jobs;
    }

    Progress progress() {
        PipelineStatus now = pipeline.status();
        return new Progress(
                feed == null ? before.position() : feed.position(),
                before.processed() + now.processed(),
                before.errors() + now.errors());
    }

    void stored(Progress progress) {
        if (feed != null) {
            feed.stored(progress.position());
        }
    }

    /** Whether entries in the log wait for a destination that is taking them. */
    boolean isCatchingUp() {
        return feed != null && pipeline.status().state() == PipelineStatus.State.RUNNING && feed.lag() > 0;
    }

    Status status() {
        // Until the destination has been asked for its cursor, it may be that lost rows wait to be written again.
        boolean sure = hasStepped;
        // Asked first, so that whoever sees no lag also sees the counts that go with it.
        OptionalLong lag = feed == null ? pipeline.status().lag() : OptionalLong.of(feed.lag());
        PipelineStatus live = pipeline.status();
        PipelineStatus now =
                live.state() == PipelineStatus.State.RUNNING ? jobs.trouble().orElse(live) : live;
        Progress progress = progress();
        // It is stopped only for the moment that an edit takes.
        PipelineStatus.State state =
                now.state() == PipelineStatus.State.STOPPED ? PipelineStatus.State.WAITING : now.state();
        return new Status(
                Units.show(state),
                now.reason() == null ? notice() : now.reason(),
                Status.delivery(guarantee.get(), target.delivery()),
                progress.processed(),
                progress.errors(),
                lag.isPresent() && (sure || lag.getAsLong() > 0) ? lag.getAsLong() : null,
                letters.count(),
                jobs.replays(),
                jobs.isRetrying());
    }

    private @Nullable String notice() {
        String warning = cursor == null ? null : cursor.warning();
        return warning == null ? target.notice() : warning;
    }

    /** Asks the pipelines to end, without waiting for that. */
    void stop() {
        jobs.stop();
        if (thread != null) {
            thread.stop();
        }
    }

    /** Waits for the pipelines to end, after which {@link #progress} is final. */
    void finish() {
        stop();
        jobs.finish();
        if (thread != null) {
            thread.close();
        }
    }

    /** Lets go of the log and the destination. */
    @Override
    public void close() {
        jobs.close();
        if (feed != null) {
            feed.close();
        }
        target.close();
    }
}
