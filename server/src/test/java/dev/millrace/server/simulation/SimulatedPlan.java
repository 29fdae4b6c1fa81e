package dev.millrace.server.simulation;

import dev.millrace.core.internal.connector.SourcePlan;
import dev.millrace.core.internal.destination.Target;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.pipeline.PipelineSettings;
import dev.millrace.core.internal.record.RecordDecoder;
import dev.millrace.integrations.internal.IntegrationPlan;
import dev.millrace.shape.internal.PayloadDecoder;
import java.util.Set;
import java.util.function.Predicate;

/** Everything goes to the database, from the log unless there is another source. */
record SimulatedPlan(
        String address, boolean isEnabled, PipelineSettings pipeline, UnreliableDatabase database, SourcePlan outside)
        implements IntegrationPlan {
    @Override
    public String name() {
        return "table";
    }

    @Override
    public String home() {
        return "API";
    }

    @Override
    public String settings() {
        return address;
    }

    @Override
    public String whyDisabled() {
        return null;
    }

    @Override
    public boolean isBuiltIn() {
        return false;
    }

    @Override
    public boolean readsTheLog() {
        return outside == null;
    }

    @Override
    public boolean startsAtEarliest() {
        return false;
    }

    @Override
    public Predicate<String> topics() {
        return topic -> true;
    }

    @Override
    public Set<Event.Type> events() {
        return Set.of();
    }

    @Override
    public RecordDecoder decoder() {
        return PayloadDecoder.JSON;
    }

    @Override
    public String writer() {
        return address;
    }

    @Override
    public Target target(boolean exactlyOnce) {
        return database.target(address);
    }

    @Override
    public SourcePlan source(String id) {
        return outside;
    }
}
