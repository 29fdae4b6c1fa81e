package dev.millrace.databases.duckdb.internal.embedded;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.query.QueryContext;
import dev.millrace.core.internal.query.QueryLimits;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** The users' queries that are under way: a few at a time, and only while intake has the memory it needs. */
final class RunningQueries {
    private static final int MAX_QUERIES = 4;
    private static final Duration MAX_QUEUEING = Duration.ofSeconds(10);
    private static final Duration MAX_PATIENT_QUEUEING = Duration.ofMinutes(5);

    private final Queue<Query> waiting = new ArrayDeque<>();
    private final Set<Query> running = ConcurrentHashMap.newKeySet();
    private final Set<Query> inThisProcess = ConcurrentHashMap.newKeySet();

    /** Waits for the query's turn, which comes in the order of asking. */
    synchronized void admit(Query query, QueryContext context) {
        Duration patience = context.patient()
                ? MAX_PATIENT_QUEUEING
                : Collections.min(List.of(MAX_QUEUEING, context.limits().time()));
        long deadline = System.nanoTime() + patience.toNanos();
        waiting.add(query);
        try {
            for (long left = patience.toNanos(); left > 0; left = deadline - System.nanoTime()) {
                query.requireNotStopped();
                if (running.size() < MAX_QUERIES && query.equals(waiting.peek())) {
                    running.add(query);
                    return;
                }
                TimeUnit.NANOSECONDS.timedWait(this, left);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            waiting.remove(query);
            notifyAll();
        }
        throw new MillraceException("too many queries are running; try again shortly");
    }

    /** Lets a query that waits see that it was cancelled. */
    synchronized void wake() {
        notifyAll();
    }

    void sharesMemory(Query query) {
        inThisProcess.add(query);
    }

    void ended(Query query) {
        inThisProcess.remove(query);
        running.remove(query);
        wake();
    }

    /** DuckDB has one limit for all its work, and does not say whose the memory is. */
    void giveWayToIntake() {
        inThisProcess.forEach(query -> query.stop(
                "the query was ended because incoming messages needed its memory; raise embedded.memory_limit"));
    }

    /** Wherever it runs, a query keeps checkpoints off. One within the usual time limit is waited for. */
    void giveWayToCheckpoint() {
        running.stream()
                .filter(query -> query.isOlderThan(QueryLimits.DEFAULTS.time()))
                .forEach(query -> query.stop("the query was ended because it held up the storing of large messages"));
    }
}
