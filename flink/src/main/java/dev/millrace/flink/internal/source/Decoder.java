package dev.millrace.flink.internal.source;

import static dev.millrace.core.internal.Printable.quote;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.connectors.mqtt.internal.client.PublishPacket;
import dev.millrace.core.internal.payload.PayloadText;
import java.io.IOException;
import java.io.Serializable;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.util.Collector;
import tools.jackson.core.io.JsonStringEncoder;

/**
 * Turns a message into any number of records.
 *
 * @param type of the records once they are completed
 * @param skipEmpty for a schema that would fail on the empty payload that clears a retained message
 */
public record Decoder<T>(
        DeserializationSchema<T> schema, Completion<T> completion, TypeInformation<T> type, boolean skipEmpty)
        implements Serializable {

    /**
     * Adds to a record what its payload does not hold. Never a lambda: a serialized one names its parameters' types in
     * text, which shading does not relocate.
     */
    public interface Completion<T> extends Serializable {
        T apply(T record, PublishPacket message);
    }

    private record Unchanged<T>() implements Completion<T> {
        @Override
        public T apply(T record, PublishPacket message) {
            return record;
        }
    }

    public static <T> Decoder<T> of(DeserializationSchema<T> schema) {
        return new Decoder<>(schema, new Unchanged<>(), schema.getProducedType(), false);
    }

    void decode(PublishPacket message, boolean includeTopic, SourceOutput<T> output) throws IOException {
        byte[] bytes = includeTopic ? envelope(message) : message.payload();
        if (skipEmpty && bytes.length == 0) {
            return;
        }
        try {
            schema.deserialize(bytes, new Collector<>() {
                @Override
                public void collect(T record) {
                    output.collect(completion.apply(record, message));
                }

                @Override
                public void close() {}
            });
        } catch (IOException e) {
            throw new IOException("Could not process a message from the MQTT topic " + quote(message.topic()), e);
        }
    }

    private static byte[] envelope(PublishPacket message) {
        PayloadText payload = PayloadText.of(message.payload());
        StringBuilder json = new StringBuilder("{\"topic\":\"");
        JsonStringEncoder.getInstance().quoteAsString(message.topic(), json);
        json.append("\",\"payload\":\"");
        JsonStringEncoder.getInstance().quoteAsString(payload.text(), json);
        return json.append(payload.base64() ? "\",\"is_base64\":true}" : "\"}")
                .toString()
                .getBytes(UTF_8);
    }
}
