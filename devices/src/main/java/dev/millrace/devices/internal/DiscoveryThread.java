package dev.millrace.devices.internal;

import dev.millrace.core.internal.DaemonThreads;
import dev.millrace.core.internal.pipeline.Source;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Drives discovery. The thread is never interrupted, since that would close the log's file channels. */
public final class DiscoveryThread implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(DiscoveryThread.class);
    private static final Duration POLL = Duration.ofMillis(100);
    private static final Duration GATHER = Duration.ofMillis(50);
    private static final Duration AFTER_FAILURE = Duration.ofSeconds(1);

    private final Discovery discovery;
    private final Supplier<Source> sources;
    private final Thread thread = DaemonThreads.named("discovery").newThread(this::run);
    private volatile boolean stopping;
    private @Nullable String failure;

    private DiscoveryThread(Discovery discovery, Supplier<Source> sources) {
        this.discovery = discovery;
        this.sources = sources;
    }

    public static DiscoveryThread start(Discovery discovery, Supplier<Source> sources) {
        DiscoveryThread started = new DiscoveryThread(discovery, sources);
        started.thread.start();
        return started;
    }

    private void run() {
        try {
            while (!stopping) {
                try {
                    follow();
                } catch (RuntimeException e) {
                    if (!e.toString().equals(failure)) {
                        LOG.warn("Discovery is waiting, and will try again: {}", e.getMessage());
                    }
                    failure = e.toString();
                    TimeUnit.NANOSECONDS.sleep(AFTER_FAILURE.toNanos());
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void follow() throws InterruptedException {
        try (Source source = sources.get()) {
            source.resume(partition -> discovery.position());
            while (!stopping) {
                if (!discovery.step(source, POLL)) {
                    discovery.rest(GATHER);
                }
                failure = null;
            }
            discovery.save();
        }
    }

    /** Close it after the readings, which wait for it. */
    @Override
    public void close() {
        stopping = true;
        discovery.hurry();
        try {
            thread.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
