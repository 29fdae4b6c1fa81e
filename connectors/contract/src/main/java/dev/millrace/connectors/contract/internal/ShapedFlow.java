package dev.millrace.connectors.contract.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.connector.RunOptions;
import dev.millrace.core.internal.destination.DestinationSettings;
import dev.millrace.core.internal.destination.Destinations;
import dev.millrace.core.internal.destination.Target;
import dev.millrace.core.internal.destination.TargetRequest;
import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.EntryPosition;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.Cursors;
import dev.millrace.core.internal.pipeline.DeadLetter;
import dev.millrace.core.internal.pipeline.Pipeline;
import dev.millrace.core.internal.pipeline.PipelineSettings;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.core.internal.pipeline.Source;
import dev.millrace.core.internal.pipeline.Step;
import dev.millrace.core.internal.record.ShapeSettings;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.core.internal.template.TopicSelector;
import dev.millrace.shape.internal.RecordDecoders;
import dev.millrace.shape.internal.series.ListeningTime;
import dev.millrace.shape.internal.series.SeriesFlow;
import dev.millrace.shape.internal.series.SeriesHome;
import dev.millrace.shape.internal.series.SeriesSteps;
import dev.millrace.shape.internal.series.SeriesStore;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Stream;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** A real pipeline into a destination, from an integration's fields. They are written as JSON with single quotes. */
public final class ShapedFlow implements AutoCloseable {
    private final List<Entry> log = new ArrayList<>();
    private final List<DeadLetter> letters = new ArrayList<>();
    private final Target target;
    private final Pipeline pipeline;
    /** Silence counts from the time that this has first. */
    private Instant now = Instant.EPOCH;

    private int acknowledged;

    public ShapedFlow(String uri, String otherFields) {
        ObjectNode json = (ObjectNode) JsonMapper.shared().readTree("{" + otherFields.replace('\'', '"') + "}");
        Fields fields = Fields.of(json.put("to", uri));
        TargetRequest request = new TargetRequest(
                "flow",
                DestinationSettings.read(fields),
                TargetRequest.Intake.LOG,
                true,
                fields.has("events"),
                TopicSelector.parse(fields.texts("topics", List.of("#")), List.of()),
                Map.of(),
                ShapeSettings.read(fields),
                NumberWriter.NODE);
        this.target = Destinations.require(uri).target(request);
        String cursorId = fields.text("name", NumberWriter.CURSOR);
        Supplier<Sink> sinks = target.sinks(cursorId);
        SeriesFlow series = new SeriesSteps(request, RecordDecoders.of(request, RunOptions.Format.JSON))
                .live(
                        new SeriesHome(target, () -> SeriesHome.ownerFor(cursorId), SeriesStore.NONE, UUID::randomUUID),
                        new ListeningTime(() -> now, () -> now.toEpochMilli()));
        now = Instant.now();
        this.pipeline = new Pipeline(
                () -> series.source(new ListedLog(), null, () -> {}),
                series.decoder(),
                () -> series.sink(sinks.get()),
                PipelineSettings.DEFAULTS.withErrors(
                        fields.choice("on_error", PipelineSettings.OnError.DEAD_LETTER), 2, Duration.ZERO),
                letters::add,
                event -> {},
                () -> now);
    }

    /** Its clock stands still between such calls, so messages arrive in the same millisecond. */
    public ShapedFlow at(Instant time) {
        now = time;
        return this;
    }

    /** With single quotes for double ones. */
    public ShapedFlow publish(String topic, String... payloads) {
        Stream.of(payloads)
                .forEach(payload -> publish(topic, payload.replace('\'', '"').getBytes(UTF_8)));
        return this;
    }

    public ShapedFlow publish(String topic, byte[] payload) {
        EntryPosition position = new EntryPosition(1, log.size());
        return add(new Message(
                position.id(),
                now.toEpochMilli(),
                "node",
                new Client("device", null, null),
                topic,
                payload,
                1,
                false,
                MessageProperties.NONE,
                null,
                position));
    }

    public ShapedFlow connect(String client, int keepAlive) {
        EntryPosition position = new EntryPosition(1, log.size());
        return add(new Event(
                position.id(),
                now.toEpochMilli(),
                "node",
                new Client(client, null, null),
                Event.Type.CLIENT_CONNECTED,
                null,
                "::1",
                "{\"keepAlive\":" + keepAlive + "}",
                position));
    }

    public ShapedFlow add(Entry entry) {
        log.add(entry);
        return this;
    }

    public Step step() {
        return pipeline.step(Integer.MAX_VALUE, Duration.ZERO);
    }

    /** Steps until nothing more is due, and fails on an outage. */
    public ShapedFlow run() {
        for (Step step = step(); step.outcome() != Step.Outcome.IDLE; step = step()) {
            if (step.outcome() == Step.Outcome.FAILED) {
                throw new AssertionError(pipeline.status().reason(), pipeline.failure());
            }
        }
        return this;
    }

    public Target target() {
        return target;
    }

    public Pipeline pipeline() {
        return pipeline;
    }

    public List<DeadLetter> letters() {
        return letters;
    }

    @Override
    public void close() {
        pipeline.close();
        target.close();
    }

    private final class ListedLog implements Source {
        private int next;

        @Override
        public void resume(Cursors cursors) {
            String stored = cursors.claim(NumberWriter.PARTITION);
            acknowledged = stored == null ? acknowledged : Integer.parseInt(stored);
            next = acknowledged;
        }

        @Override
        public Batch poll(int maxEntries, Duration wait) {
            if (next >= log.size()) {
                return Batch.EMPTY;
            }
            List<Entry> entries = List.copyOf(log.subList(next, Math.min(log.size(), next + maxEntries)));
            next += entries.size();
            return new Batch(entries, Map.of(NumberWriter.PARTITION, Integer.toString(next)));
        }

        @Override
        public void acknowledge(Batch batch) {
            acknowledged = next;
        }

        @Override
        public boolean readsAhead() {
            return true;
        }

        @Override
        public OptionalLong lag() {
            return OptionalLong.of(log.size() - acknowledged);
        }

        @Override
        public void close() {}
    }
}
