package dev.millrace.core.internal;

import java.time.Duration;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Repeats a chore on a thread of its own. A failure is logged once, until the reason changes. */
public final class Periodic implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Periodic.class);
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private final ScheduledThreadPoolExecutor thread =
            new ScheduledThreadPoolExecutor(1, DaemonThreads.named("millrace-chore"));
    private final String purpose;
    private final Duration afterFailure;
    private final Supplier<Duration> chore;
    private @Nullable String lastProblem;

    /** The purpose reads on from "Cannot". */
    public Periodic(String purpose, Duration interval, Runnable chore) {
        this(purpose, interval, interval, () -> {
            chore.run();
            return interval;
        });
    }

    /** For a chore that says how long to wait until its next turn. */
    public Periodic(String purpose, Duration first, Duration afterFailure, Supplier<Duration> chore) {
        this.purpose = purpose;
        this.afterFailure = afterFailure;
        this.chore = chore;
        thread.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
        schedule(first);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // attempt() reports its own failures.
    private void schedule(Duration wait) {
        try {
            thread.schedule(() -> schedule(attempt()), wait.toMillis(), TimeUnit.MILLISECONDS);
        } catch (RejectedExecutionException closed) {
            // There is no next turn.
        }
    }

    private Duration attempt() {
        try {
            Duration wait = chore.get();
            lastProblem = null;
            return wait;
        } catch (RuntimeException e) {
            if (!e.toString().equals(lastProblem) && !thread.isShutdown()) {
                LOG.warn("Cannot {}", purpose, e);
            }
            lastProblem = e.toString();
            return afterFailure;
        }
    }

    /** Gives a turn that is under way a moment to end, so that what it uses can be closed next. */
    @Override
    public void close() {
        thread.shutdown();
        try {
            thread.awaitTermination(PATIENCE.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
