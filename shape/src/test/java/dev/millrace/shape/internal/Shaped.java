package dev.millrace.shape.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.connector.RunOptions.Format;
import dev.millrace.core.internal.destination.DestinationSettings;
import dev.millrace.core.internal.destination.HostNode;
import dev.millrace.core.internal.destination.TargetRequest;
import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.record.RecordDecoder;
import dev.millrace.core.internal.record.ShapeSettings;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.core.internal.template.TopicSelector;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Shapes messages by settings that are written as JSON with single quotes, and shows the records as text. */
public final class Shaped {
    public static final Instant ARRIVAL = Instant.parse("2026-03-02T10:00:00Z");

    private final RecordDecoder decoder;
    private int filtered;

    public Shaped(String settings) {
        this((ObjectNode) JsonMapper.shared().readTree(json(settings)));
    }

    public Shaped(ObjectNode settings) {
        Fields fields = Fields.of(settings);
        decoder = RecordDecoders.of(request(ShapeSettings.read(fields)), Format.JSON, fields);
    }

    public static TargetRequest request(ShapeSettings shape) {
        return new TargetRequest(
                "test",
                DestinationSettings.of("nowhere"),
                TargetRequest.Intake.LOG,
                true,
                true,
                TopicSelector.parse(List.of("plant/{line}/{rest...}"), List.of()),
                Map.of("site", "north"),
                shape,
                new HostNode("node", "broker"));
    }

    public static String json(String singleQuoted) {
        return singleQuoted.replace('\'', '"');
    }

    public static Message message(byte[] payload) {
        MessageProperties properties = new MessageProperties(
                false, null, null, null, null, List.of(new MessageProperties.UserProperty("unit", "C")));
        return new Message(
                "m",
                ARRIVAL.toEpochMilli(),
                "node",
                new Client("dev", null, null),
                "plant/7/a/b",
                payload,
                1,
                false,
                properties,
                null);
    }

    public List<DataRecord> records(Entry entry) {
        List<DataRecord> records = new ArrayList<>();
        filtered = decoder.decode(entry, records);
        return records;
    }

    public List<DataRecord> records(String payload) {
        return records(message(json(payload).getBytes(UTF_8)));
    }

    /** Each record's content with single quotes, or its fault. */
    public List<String> of(String payload) {
        return of(json(payload).getBytes(UTF_8));
    }

    public List<String> of(byte[] payload) {
        return records(message(payload)).stream()
                .map(record ->
                        (record.fault() == null ? record.content().text() : "bad " + record.fault()).replace('"', '\''))
                .toList();
    }

    public int filtered() {
        return filtered;
    }
}
