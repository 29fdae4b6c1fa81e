package dev.millrace.core.internal.tls;

import dev.millrace.core.internal.DaemonThreads;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.Printable;
import java.nio.file.Path;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a file of keys or revocations holds, read again when its contents change. A bad change leaves it as it was. */
public final class FollowedFile<T> implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(FollowedFile.class);

    private final Function<PemFile, T> reader;
    private final ScheduledExecutorService watcher =
            Executors.newSingleThreadScheduledExecutor(DaemonThreads.named("millrace-key-files"));
    private PemFile inUse;
    private volatile T value;
    private @Nullable String lastProblem;

    FollowedFile(Path path, Function<PemFile, T> reader) {
        this.reader = reader;
        inUse = PemFile.read(path);
        value = reader.apply(inUse);
    }

    /** Throws {@link InvalidInputException} if the file cannot be used now */
    @SuppressWarnings("FutureReturnValueIgnored") // check() reports its own failures.
    public static <T> FollowedFile<T> follow(Path path, Function<PemFile, T> reader) {
        FollowedFile<T> file = new FollowedFile<>(path, reader);
        file.watcher.scheduleWithFixedDelay(
                file::check, ServerTls.CHECK_SECONDS, ServerTls.CHECK_SECONDS, TimeUnit.SECONDS);
        return file;
    }

    public T get() {
        return value;
    }

    void check() {
        try {
            PemFile found = PemFile.read(inUse.path());
            if (!found.equals(inUse)) {
                value = reader.apply(found);
                inUse = found;
                LOG.info("Reloaded {}.", found);
            }
            lastProblem = null;
        } catch (RuntimeException e) {
            String problem = String.valueOf(e.getMessage());
            if (!problem.equals(lastProblem)) {
                LOG.warn("{} What it held before stays in use.", Printable.escape(problem));
            }
            lastProblem = problem;
        }
    }

    @Override
    public void close() {
        watcher.shutdown();
    }
}
