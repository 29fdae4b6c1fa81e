package dev.millrace.core.internal.pipeline;

import java.util.concurrent.CompletableFuture;

/** A pipeline that something takes through its steps: a thread in a server, or the seed in a simulation. */
public interface DrivenPipeline extends AutoCloseable {
    /** Completes when the pipeline is closed. */
    CompletableFuture<Void> done();

    /** Asks it to commit what is at hand and end, without waiting for that. */
    void stop();

    /** Stops it and waits. */
    @Override
    void close();
}
