package dev.millrace.server.internal.integrations;

import dev.millrace.broker.internal.feed.LogFeed;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.destination.JobRules;
import dev.millrace.core.internal.destination.Target;
import dev.millrace.core.internal.destination.Target.Pass;
import dev.millrace.core.internal.pipeline.Pipeline;
import dev.millrace.core.internal.pipeline.PipelineEvent;
import dev.millrace.core.internal.pipeline.PipelineSettings;
import dev.millrace.core.internal.pipeline.PipelineStatus;
import dev.millrace.core.internal.pipeline.PipelineThread;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.server.internal.ConflictException;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An integration's replays and its retry of dead letters. Each is a pipeline with a cursor of its own, and is stored, so
 * that it goes on after an edit or a restart. One runs at a time: the retry if there is one, since a replay may be
 * waiting for room among the letters, and else the oldest replay.
 */
final class Jobs implements AutoCloseable {
    static final int MAX_REPLAYS = 4;
    private static final Logger LOG = LoggerFactory.getLogger(Jobs.class);

    /** A failover that took only a job's rows leaves the live flow's cursor as it was, so nothing else would show it. */
    private static final Duration BETWEEN_CHECKS = Duration.ofSeconds(5);

    private static final Duration BETWEEN_IDLE_CHECKS = Duration.ofMinutes(1);

    private final Definition definition;
    private final Diary diary;
    private final Services services;
    private final JobContext context;
    private final List<Queued> queue = new CopyOnWriteArrayList<>();
    private volatile @Nullable Running running;
    private volatile boolean started;
    private volatile boolean stopped;

    // For the live flow's thread.
    private Instant checkedAt = Instant.MAX;
    private long liveEntriesAtCheck;

    private record Queued(Job job, JobSource source) {}

    private record Running(Queued queued, Pipeline pipeline, PipelineThread thread) {}

    /** Holds the log for the stored replays, but starts nothing. */
    Jobs(
            String id,
            Definition definition,
            Target target,
            DeadLetterStore letters,
            Diary diary,
            Services services,
            @Nullable LogFeed liveFeed,
            Runnable reconnectLiveFlow) {
        this.definition = definition;
        this.diary = diary;
        this.services = services;
        JobStore jobs = services.store().jobs(id);
        String destination = definition.settings().destination().shownUri();
        Landings landings = new Landings(id, destination, jobs, letters, target, services.clock());
        this.context = new JobContext(id, jobs, letters, landings, target, liveFeed, reconnectLiveFlow);
        jobs.open().forEach(this::enqueue);
    }

    synchronized void start() {
        started = true;
        advance();
    }

    synchronized void replay(Instant since) {
        if (replays() >= MAX_REPLAYS) {
            throw new ConflictException(MAX_REPLAYS + " replays have yet to end. Wait for one of them.");
        }
        String until = services.broker().positionNow();
        add(Pass.REPLAY, services.broker().positionAt(since), until);
        diary.add("replay_started", "reading the log again from " + since);
        advance();
    }

    /** Tries every letter that is there now. A retry that is running takes them on. */
    synchronized void retry() {
        context.letters().due().addAll();
        if (!isRetrying()) {
            add(Pass.RETRY, "", "");
        }
        diary.add("retry_started", "dead letters to try: " + context.letters().count());
        advance();
    }

    /** Its id was never used before, so that a restored control store cannot meet a cursor that is ahead of it. */
    private void add(Pass pass, String position, String until) {
        String cursorId = context.id() + "/" + Units.show(pass) + "/" + UUID.randomUUID();
        context.jobs().add(cursorId, pass, position, until);
        context.jobs().find(cursorId).ifPresent(this::enqueue);
    }

    private void enqueue(Job job) {
        JobSource source = job.pass() == Pass.RETRY
                ? new RetrySource(job, context, definition.selection())
                : new ReplaySource(
                        job,
                        context,
                        position -> services.feed(definition, position, diary),
                        () -> stopped || isRetrying());
        queue.add(new Queued(job, source));
    }

    /** Takes on what the control store has that is new, and runs the job whose turn it is. */
    private synchronized void advance() {
        if (!started || stopped) {
            return;
        }
        for (Job job : context.jobs().open()) {
            if (queue.stream().noneMatch(queued -> queued.job().cursorId().equals(job.cursorId()))) {
                enqueue(job);
            }
        }
        if (!isRetrying() && !context.letters().due().isEmpty()) {
            add(Pass.RETRY, "", "");
        }
        runNext();
    }

    private synchronized void runNext() {
        Queued next = queue.stream()
                .min(Comparator.comparing(queued -> queued.job().pass() != Pass.RETRY))
                .orElse(null);
        Running current = running;
        if (current != null && !current.queued().equals(next)) {
            current.thread().stop();
        } else if (current == null && next != null && !stopped) {
            run(next);
        }
    }

    private void run(Queued queued) {
        Job job = queued.job();
        JobSource source = queued.source();
        Function<JobRules, Sink> sinks = context.target().jobSinks(context.id(), job.cursorId(), job.pass());
        Pipeline pipeline = new Pipeline(
                () -> source,
                services.planner().decoder(definition.settings()),
                () -> new JobSink(job, context, source, this::check, sinks),
                // Whatever on_error says, a letter that fails again stays a letter.
                job.pass() == Pass.RETRY
                        ? PipelineSettings.DEFAULTS
                        : definition.settings().pipeline(),
                source::keepRefused,
                event -> report(job, event),
                services.clock());
        PipelineThread thread = PipelineThread.start(
                definition.name() + "-" + Units.show(job.pass()), pipeline, () -> hasEnded(queued));
        running = new Running(queued, pipeline, thread);
        var unused = thread.done().thenRun(this::threadEnded);
    }

    private synchronized void threadEnded() {
        running = null;
        runNext();
    }

    private void report(Job job, PipelineEvent event) {
        if (event.type() != PipelineEvent.Type.STARTED && event.type() != PipelineEvent.Type.STOPPED) {
            diary.add(Units.show(event.type()), within(job, event.message()), event.code());
        }
    }

    private static String within(Job job, @Nullable String message) {
        return "in a " + Units.show(job.pass()) + ": " + message;
    }

    private boolean hasEnded(Queued queued) {
        Job job = queued.job();
        boolean ended = false;
        try {
            ended = endIfFinished(queued);
            if (ended && job.pass() == Pass.RETRY) {
                context.target().forget(job.cursorId());
            } else if (ended) {
                context.landings().changed();
            }
        } catch (MillraceException e) {
            // The job is asked again after its next step, and a cursor that stays behind is only a spare row.
            LOG.debug("Cannot tidy up after {}", job.cursorId(), e);
        }
        return ended;
    }

    private synchronized boolean endIfFinished(Queued queued) {
        if (stopped || !queued.source().isFinished()) {
            return false;
        }
        Job job = context.jobs().find(queued.job().cursorId()).orElse(queued.job());
        if (job.pass() == Pass.REPLAY && !job.latest().tally().equals(job.base().tally())) {
            context.jobs().end(job.cursorId(), services.clock().instant());
        } else {
            context.jobs().delete(job.cursorId());
        }
        // First, so that whoever sees that the job is over finds what it did.
        diary.add(Units.show(job.pass()) + "_finished", job.latest().tally().describe());
        queue.remove(queued);
        queued.source().release();
        return true;
    }

    /** The live flow has connected, and has yet to claim its cursor. */
    void liveFlowConnected() {
        checkedAt = services.clock().instant();
        if (context.landings().areWorthChecking()) {
            check();
        }
    }

    /** After each step of the live flow. A job that is running sees a loss by itself, in its own cursor. */
    void liveFlowStepped(PipelineStatus live) {
        long entries = live.processed() + live.errors();
        Duration interval = entries == liveEntriesAtCheck ? BETWEEN_IDLE_CHECKS : BETWEEN_CHECKS;
        if (live.state() == PipelineStatus.State.RUNNING
                && queue.isEmpty()
                && Duration.between(checkedAt, services.clock().instant()).abs().compareTo(interval) >= 0) {
            liveEntriesAtCheck = entries;
            try {
                liveFlowConnected();
            } catch (MillraceException e) {
                // The live flow checks again as it connects, and shows the failure if that lasts.
                LOG.debug("Cannot check the receipts of {}", definition.name(), e);
                context.reconnectLiveFlow().run();
            }
        }
    }

    private void check() {
        try {
            Landings.Loss loss = context.landings().check();
            if (!loss.equals(Landings.Loss.NONE)) {
                diary.add(
                        "notice",
                        "the destination has lost rows, which are written again: those of " + loss.letters()
                                + " dead letters and of " + loss.replays() + " finished replays");
                context.reconnectLiveFlow().run();
            }
        } finally {
            advance();
        }
    }

    int replays() {
        return (int) queue.stream()
                .filter(queued -> queued.job().pass() == Pass.REPLAY)
                .count();
    }

    boolean isRetrying() {
        return queue.stream().anyMatch(queued -> queued.job().pass() == Pass.RETRY);
    }

    /** The status of the job whose turn it is, if that waits or is paused. */
    Optional<PipelineStatus> trouble() {
        Running current = running;
        if (current == null) {
            return Optional.empty();
        }
        return Optional.of(current.pipeline().status())
                .filter(now ->
                        now.state() == PipelineStatus.State.WAITING || now.state() == PipelineStatus.State.PAUSED)
                .map(now -> new PipelineStatus(
                        now.state(),
                        within(current.queued().job(), now.reason()),
                        now.processed(),
                        now.errors(),
                        now.lag()));
    }

    synchronized void stop() {
        stopped = true;
        Running current = running;
        if (current != null) {
            current.thread().stop();
        }
    }

    void finish() {
        Running current = running;
        if (current != null) {
            current.thread().close();
        }
    }

    @Override
    public void close() {
        queue.forEach(queued -> queued.source().release());
    }
}
