package dev.millrace.core.internal.destination;

import dev.millrace.core.internal.Once;
import dev.millrace.core.internal.connector.SinkEndpoint;
import dev.millrace.core.internal.pipeline.Sink;
import java.util.List;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Another broker, or our own. It keeps no cursors, so delivery is at least once. */
public final class ForwardTarget implements Target {
    private final BiFunction<String, Pass, SinkEndpoint> endpoints;

    /** The function makes the endpoint for a pipeline, given its cursor's id. */
    public ForwardTarget(BiFunction<String, Pass, SinkEndpoint> endpoints) {
        this.endpoints = endpoints;
    }

    @Override
    public Supplier<Sink> sinks(String cursorId) {
        return sinks(cursorId, Pass.MAIN);
    }

    @Override
    public Function<JobRules, Sink> jobSinks(String integration, String cursorId, Pass pass) {
        Supplier<Sink> sinks = sinks(cursorId, pass);
        return rules -> sinks.get();
    }

    private Supplier<Sink> sinks(String cursorId, Pass pass) {
        Supplier<SinkEndpoint> endpoint = new Once<>(() -> endpoints.apply(cursorId, pass));
        return () -> endpoint.get().open();
    }

    @Override
    public CheckResult check() {
        endpoints.apply(UUID.randomUUID().toString(), Pass.MAIN).probe();
        return new CheckResult(true, delivery(), List.of());
    }

    @Override
    public Delivery delivery() {
        return Delivery.AT_LEAST_ONCE;
    }

    @Override
    public @Nullable String notice() {
        return null;
    }

    @Override
    public void forget(String cursorId) {}

    @Override
    public void close() {}
}
