package dev.millrace.databases.duckdb.internal.embedded;

import dev.millrace.core.internal.MillraceException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** The users' queries that are under way: a few at a time, and only while intake has the memory it needs. */
final class RunningQueries {
    private static final int MAX_QUERIES = 4;
    private static final Duration MAX_QUEUEING = Duration.ofSeconds(10);

    private final Semaphore slots = new Semaphore(MAX_QUERIES, true);
    private final Set<Query> running = ConcurrentHashMap.newKeySet();
    private final Set<Query> inThisProcess = ConcurrentHashMap.newKeySet();

    void admit(Query query, Duration timeLimit) {
        try {
            if (slots.tryAcquire(Math.min(MAX_QUEUEING.toMillis(), timeLimit.toMillis()), TimeUnit.MILLISECONDS)) {
                running.add(query);
                return;
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        throw new MillraceException("too many queries are running; try again shortly");
    }

    void sharesMemory(Query query) {
        inThisProcess.add(query);
    }

    void ended(Query query) {
        inThisProcess.remove(query);
        running.remove(query);
        slots.release();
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
