package dev.millrace.connectors.mqtt.internal.forward;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.connectors.mqtt.internal.forward.Outlet.Unfit;
import dev.millrace.core.internal.destination.DestinationSettings;
import dev.millrace.core.internal.destination.Destinations;
import dev.millrace.core.internal.destination.HostNode;
import dev.millrace.core.internal.destination.OwnBroker;
import dev.millrace.core.internal.destination.SinkRequest;
import dev.millrace.core.internal.destination.Target;
import dev.millrace.core.internal.destination.TargetRequest;
import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.RecordBatch;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.core.internal.record.ShapeSettings;
import dev.millrace.core.internal.template.TopicSelector;
import dev.millrace.shape.internal.PayloadDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;

/** One integration's destination, driven as a pipeline drives it. */
final class Forwarder {
    static final String NODE = "raspberrypi";

    final List<Unfit> rejected = new ArrayList<>();
    private final Supplier<Sink> sinks;

    Forwarder(String uri) {
        this(uri, null);
    }

    Forwarder(String uri, OwnBroker ownBroker) {
        sinks = target(uri, ownBroker).sinks(UUID.randomUUID().toString());
    }

    static Target target(String uri, OwnBroker ownBroker) {
        HostNode node = new HostNode(NODE, "edge").with(OwnBroker.class, () -> ownBroker);
        return Destinations.require(uri).target(request(uri, node));
    }

    static SinkRequest request(String brokerId) {
        String id = UUID.randomUUID().toString();
        return new SinkRequest(id, id, true, request("broker", new HostNode(NODE, brokerId)));
    }

    private static TargetRequest request(String uri, HostNode node) {
        return new TargetRequest(
                "uplink",
                DestinationSettings.of(uri),
                TargetRequest.Intake.LOG,
                true,
                true,
                TopicSelector.parse(List.of("t/{device}"), List.of()),
                Map.of("site", "north"),
                ShapeSettings.NONE,
                node);
    }

    static Message message(String topic, String text) {
        return message(topic, text, System.currentTimeMillis(), false, MessageProperties.NONE);
    }

    static Message message(String topic, String text, long time, boolean retain, MessageProperties properties) {
        String id = UUID.randomUUID().toString();
        return new Message(id, time, NODE, Client.UNKNOWN, topic, text.getBytes(UTF_8), 0, retain, properties, null);
    }

    static List<Message> messages(String topic, List<String> texts) {
        return texts.stream().map(text -> message(topic, text)).toList();
    }

    Sink open() {
        return sinks.get();
    }

    void commit(Sink sink, List<? extends Entry> entries) {
        sink.commit(
                RecordBatch.of(new Batch(List.copyOf(entries), Map.of()), PayloadDecoder.JSON),
                (record, reason, code) -> rejected.add(new Unfit(record, reason, code)));
    }

    /** On a connection of its own. */
    void commit(List<? extends Entry> entries) {
        try (Sink sink = open()) {
            commit(sink, entries);
        }
    }
}
