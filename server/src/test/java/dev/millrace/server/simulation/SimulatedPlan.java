package dev.millrace.server.simulation;

import dev.millrace.core.internal.connector.RunOptions;
import dev.millrace.core.internal.connector.SourcePlan;
import dev.millrace.core.internal.destination.DestinationSettings;
import dev.millrace.core.internal.destination.HostNode;
import dev.millrace.core.internal.destination.Target;
import dev.millrace.core.internal.destination.TargetRequest;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.pipeline.PipelineSettings;
import dev.millrace.core.internal.record.RecordDecoder;
import dev.millrace.core.internal.record.ShapeSettings;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.integrations.internal.IntegrationPlan;
import dev.millrace.server.internal.Json;
import dev.millrace.shape.internal.PayloadDecoder;
import dev.millrace.shape.internal.RecordDecoders;
import java.util.Set;
import java.util.function.Predicate;

/** Everything goes to the database, from the log unless there is another source. */
record SimulatedPlan(
        String address, boolean isEnabled, PipelineSettings pipeline, UnreliableDatabase database, SourcePlan outside)
        implements IntegrationPlan {
    private static final RecordDecoder SPLITTING = RecordDecoders.of(
            TargetRequest.forMessages(
                            "table",
                            DestinationSettings.of("any"),
                            TargetRequest.Intake.LOG,
                            new HostNode("node", "broker"))
                    .shapedBy(ShapeSettings.read(Fields.of(Json.MAPPER.readTree("""
                            {"format": "text", "each": "['first', payload, 'unwanted', 'last']", "where": "item != 'unwanted'"}""")))),
            RunOptions.Format.JSON);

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
        return database.split ? SPLITTING : PayloadDecoder.JSON;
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
