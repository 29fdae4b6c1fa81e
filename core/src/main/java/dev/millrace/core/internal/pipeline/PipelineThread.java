package dev.millrace.core.internal.pipeline;

import dev.millrace.core.internal.DaemonThreads;
import dev.millrace.core.internal.pipeline.PipelineStatus.State;
import dev.millrace.core.internal.pipeline.Step.Outcome;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Drives a pipeline on a thread of its own. The thread is never interrupted, since that would close any file channel it
 * is reading.
 */
public final class PipelineThread implements DrivenPipeline {
    private static final Logger LOG = LoggerFactory.getLogger(PipelineThread.class);
    private static final Duration POLL = Duration.ofMillis(100);
    private static final Duration DRAIN = Duration.ofSeconds(3);

    /** Not zero, or a pipeline that waits for memory would spin. */
    private static final Duration DRAIN_POLL = Duration.ofMillis(1);

    private static final Duration LAST_COMMIT = Duration.ofSeconds(2);

    private final Pipeline pipeline;
    private final BooleanSupplier finished;
    private final Thread thread;
    private final CountDownLatch stopping = new CountDownLatch(1);
    private final CompletableFuture<Void> done = new CompletableFuture<>();
    private volatile long drainDeadline;

    private PipelineThread(String name, Pipeline pipeline, BooleanSupplier finished) {
        this.pipeline = pipeline;
        this.finished = finished;
        this.thread = DaemonThreads.named("pipeline-" + name).newThread(this::run);
    }

    public static PipelineThread start(String name, Pipeline pipeline) {
        return start(name, pipeline, () -> false);
    }

    /** Ends by itself once {@code finished} holds after a step. */
    public static PipelineThread start(String name, Pipeline pipeline, BooleanSupplier finished) {
        PipelineThread started = new PipelineThread(name, pipeline, finished);
        started.thread.start();
        return started;
    }

    private void run() {
        try (pipeline) {
            Duration pause = Duration.ZERO;
            while (!stopping.await(pause.toNanos(), TimeUnit.NANOSECONDS)) {
                pause = pipeline.step(Integer.MAX_VALUE, POLL).pause();
                if (finished.getAsBoolean()) {
                    return;
                }
            }
            drain();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            done.complete(null);
        }
    }

    /** What is left stays with the source, so draining is a courtesy and may give up. */
    private void drain() {
        while (pipeline.status().state() == State.RUNNING && System.nanoTime() - drainDeadline < 0) {
            Step step = pipeline.step(Integer.MAX_VALUE, DRAIN_POLL);
            if (step.outcome() == Outcome.IDLE) {
                return;
            }
        }
    }

    @Override
    public CompletableFuture<Void> done() {
        return done;
    }

    @Override
    public synchronized void stop() {
        if (stopping.getCount() > 0) {
            drainDeadline = System.nanoTime() + DRAIN.toNanos();
            pipeline.stopRolling();
            stopping.countDown();
        }
    }

    /** A thread that hangs on its destination is left behind; its successor fences it off. */
    @Override
    public void close() {
        stop();
        try {
            TimeUnit.NANOSECONDS.timedJoin(thread, drainDeadline + LAST_COMMIT.toNanos() - System.nanoTime());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        if (!done.isDone()) {
            pipeline.abandon();
            LOG.warn("{} still waits for its source or destination, and will end when that answers", thread.getName());
        }
    }
}
