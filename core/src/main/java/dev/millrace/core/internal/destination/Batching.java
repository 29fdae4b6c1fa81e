package dev.millrace.core.internal.destination;

import dev.millrace.core.internal.pipeline.PipelineSettings;
import java.time.Duration;

/**
 * How a pipeline gathers entries for a destination.
 *
 * @param maxEntries the most that are in memory at once
 * @param interval how long they may gather between commits while there is no backlog
 */
public record Batching(int maxEntries, Duration interval) {
    public static final Batching DEFAULT =
            new Batching(PipelineSettings.DEFAULTS.batchSize(), PipelineSettings.DEFAULTS.commitInterval());
}
