package dev.millrace.integrations.internal;

import dev.millrace.core.internal.pipeline.DrivenPipeline;
import dev.millrace.core.internal.pipeline.Pipeline;
import dev.millrace.integrations.internal.store.IntegrationStore;
import java.time.InstantSource;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * What every integration of a node works with. All that is not decided here is passed in, so that a simulation can.
 *
 * @param steadyMillis a time that is never set
 * @param ids never gives the same one twice, even on a copy of the node
 */
public record IntegrationContext(
        EntryLog log,
        IntegrationStore store,
        Driver driver,
        InstantSource clock,
        LongSupplier steadyMillis,
        Supplier<UUID> ids) {
    /** Takes a pipeline through its steps, until it is stopped or {@code finished} holds after one. */
    public interface Driver {
        DrivenPipeline start(String name, Pipeline pipeline, BooleanSupplier finished);
    }
}
