package dev.millrace.databases.duckdb.internal.embedded;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.databases.duckdb.internal.DuckFile;
import dev.millrace.databases.duckdb.internal.ResidentMemory;
import dev.millrace.databases.duckdb.internal.embedded.QueryWorker.End;
import dev.millrace.databases.duckdb.internal.embedded.QueryWorker.Request;
import dev.millrace.sql.internal.database.Watchdog;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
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

/** Runs queries in child processes, which together stay within the memory limit. Each is kept ready for a while. */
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

    /** With the number of its last use. The one used last is taken first, so that the others can retire. */
    private final Map<QueryProcess, Long> ready = new HashMap<>();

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
    Optional<End> run(QueryTask task, @Nullable Path parquet, QueryTask.Receiver receiver, BooleanSupplier stopped)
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
                    task,
                    parquet == null ? null : parquet.toAbsolutePath().toString());
            Optional<End> end = Optional.empty();
            try (DuckFile.Share ignored = task.withoutData() ? () -> {} : file.share()) {
                QueryProcess process = take();
                try (Watchdog watchdog = new Watchdog(Duration.ZERO, () -> watch(process, stopped))) {
                    end = process.ask(request, receiver);
                } finally {
                    fate = giveBack(process, end.isPresent());
                    own.delete();
                }
            }
            if (end.isPresent() || stopped.getAsBoolean()) {
                return end;
            } else if (fate == Fate.TOO_LARGE) {
                throw QueryFaults.tooLarge();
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
        Map.copyOf(ready).forEach((process, use) -> {
            if (!process.isUsable()) {
                retire(process, use);
            }
        });
        QueryProcess process = ready.isEmpty()
                ? new QueryProcess()
                : Collections.max(ready.entrySet(), Map.Entry.comparingByValue())
                        .getKey();
        ready.remove(process);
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
        long used = alive.stream().mapToLong(QueryProcess::residentBytes).sum();
        if (used
                        + ready.keySet().stream()
                                .mapToLong(QueryProcess::residentBytes)
                                .sum()
                > residentBytes) {
            ready.keySet().forEach(QueryProcess::kill);
        }
        if (used > residentBytes) {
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
            if (finished && process.isUsable() && !closed && process.residentBytes() < ResidentMemory.OVERHEAD / 2) {
                long use = ++uses;
                ready.put(process, use);
                CompletableFuture.delayedExecutor(KEPT_READY.toSeconds(), TimeUnit.SECONDS)
                        .execute(() -> retire(process, use));
                return null;
            }
        }
        process.close();
        // It may have begun to answer just as it was chosen.
        return fate == Fate.DISPLACED && process.isAnswering() ? Fate.TOO_LARGE : fate;
    }

    private synchronized void retire(QueryProcess process, long use) {
        if (ready.remove(process, use)) {
            process.close();
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        ready.keySet().forEach(QueryProcess::close);
        ready.clear();
        busy.forEach(QueryProcess::close);
    }
}
