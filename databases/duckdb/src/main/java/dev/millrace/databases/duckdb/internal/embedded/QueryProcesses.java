package dev.millrace.databases.duckdb.internal.embedded;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.databases.duckdb.internal.DuckFile;
import dev.millrace.databases.duckdb.internal.embedded.QueryWorker.End;
import dev.millrace.databases.duckdb.internal.embedded.QueryWorker.Request;
import dev.millrace.sql.internal.database.Watchdog;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Runs queries in child processes, which together stay within the memory limit. One is kept ready for a while. */
final class QueryProcesses implements AutoCloseable {
    private static final Duration KEPT_READY = Duration.ofMinutes(1);
    private static final Duration PAUSE = Duration.ofMillis(20);
    private static final long MEMORY_FOR_A_THREAD = 128L << 20;

    private enum Fate {
        TOO_LARGE,
        DISPLACED
    }

    private final DuckFile file;
    private final Path directory;
    private final ScratchDirectory scratch;
    private final long memoryEach;
    private final long residentBytes;
    private final int threads;

    /** Oldest first. */
    private final List<QueryProcess> busy = new ArrayList<>();

    private final Map<QueryProcess, Fate> fates = new HashMap<>();
    private @Nullable QueryProcess ready;
    private long uses;
    private boolean closed;

    QueryProcesses(DuckFile file, Path directory, ScratchDirectory scratch, EmbeddedSettings settings) {
        this.file = file;
        this.directory = directory;
        this.scratch = scratch;
        long limit = settings.memoryLimit();
        this.memoryEach = Math.max(limit / 2, Math.min(limit, ResidentMemory.OVERHEAD));
        this.residentBytes = Math.max(limit, memoryEach + ResidentMemory.OVERHEAD);
        this.threads = (int) Math.max(1, Math.min(settings.threads(), memoryEach / MEMORY_FOR_A_THREAD));
    }

    /** Is empty if it was stopped. */
    Optional<End> run(String sql, long rows, @Nullable Path parquet, ResultHandler handler, BooleanSupplier stopped)
            throws SQLException, IOException {
        Fate fate = null;
        while (!stopped.getAsBoolean()) {
            // Queries that overlap without end would leave no moment for a checkpoint.
            if (othersRun() && (fate == Fate.DISPLACED || file.isOverdue())) {
                LockSupport.parkNanos(PAUSE.toNanos());
                continue;
            }
            ScratchDirectory own = new ScratchDirectory(scratch.newFile());
            Request request = new Request(
                    directory.toString(),
                    own.directory().toString(),
                    memoryEach,
                    parquet == null ? threads : 1,
                    sql,
                    rows,
                    parquet == null ? null : parquet.toAbsolutePath().toString());
            Optional<End> end = Optional.empty();
            try (DuckFile.Share ignored = file.share()) {
                QueryProcess process = take();
                try (Watchdog watchdog = new Watchdog(Duration.ZERO, () -> watch(process, stopped))) {
                    end = process.ask(request, handler);
                } finally {
                    fate = giveBack(process, end.isPresent());
                    own.delete();
                }
            }
            if (end.isPresent() || stopped.getAsBoolean()) {
                return end;
            } else if (fate == Fate.TOO_LARGE) {
                throw new InvalidInputException(Query.TOO_LARGE);
            } else if (fate == null) {
                throw new MillraceException("the process that ran the query ended before it had answered");
            }
        }
        return Optional.empty();
    }

    private synchronized boolean othersRun() {
        return !busy.isEmpty();
    }

    private synchronized QueryProcess take() throws IOException {
        if (closed) {
            throw new MillraceException("the database is closed");
        }
        if (ready != null && !ready.isUsable()) {
            ready.close();
            ready = null;
        }
        QueryProcess process = ready == null ? new QueryProcess() : ready;
        ready = null;
        busy.add(process);
        return process;
    }

    /** When several are too much together, the newest gives way, and runs again after the others. */
    private synchronized void watch(QueryProcess process, BooleanSupplier stopped) {
        if (!busy.contains(process)) {
            return;
        }
        if (stopped.getAsBoolean()) {
            process.kill();
        }
        List<QueryProcess> alive = busy.stream().filter(QueryProcess::isUsable).toList();
        if (alive.stream().mapToLong(QueryProcess::residentBytes).sum() > residentBytes) {
            QueryProcess largest = alive.stream()
                    .max(Comparator.comparingLong(QueryProcess::residentBytes))
                    .orElseThrow();
            Optional<QueryProcess> newest = largest.residentBytes() > residentBytes
                    ? Optional.empty()
                    : alive.stream()
                            .skip(1)
                            .filter(other -> !other.isAnswering())
                            .reduce((older, newer) -> newer);
            QueryProcess victim = newest.orElse(largest);
            fates.put(victim, newest.isPresent() ? Fate.DISPLACED : Fate.TOO_LARGE);
            victim.kill();
        }
    }

    private @Nullable Fate giveBack(QueryProcess process, boolean finished) {
        Fate fate;
        synchronized (this) {
            busy.remove(process);
            fate = fates.remove(process);
            if (finished
                    && process.isUsable()
                    && ready == null
                    && !closed
                    && process.residentBytes() < ResidentMemory.OVERHEAD / 2) {
                ready = process;
                long use = ++uses;
                CompletableFuture.delayedExecutor(KEPT_READY.toSeconds(), TimeUnit.SECONDS)
                        .execute(() -> retire(use));
                return null;
            }
        }
        process.close();
        // It may have begun to answer just as it was chosen.
        return fate == Fate.DISPLACED && process.isAnswering() ? Fate.TOO_LARGE : fate;
    }

    private synchronized void retire(long use) {
        if (use == uses && ready != null) {
            ready.close();
            ready = null;
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        retire(uses);
        busy.forEach(QueryProcess::close);
    }
}
