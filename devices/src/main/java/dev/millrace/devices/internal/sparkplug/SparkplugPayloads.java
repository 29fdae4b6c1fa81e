package dev.millrace.devices.internal.sparkplug;

import static dev.millrace.core.internal.Printable.quote;

import com.google.protobuf.InvalidProtocolBufferException;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.devices.internal.format.Incoming;
import java.io.IOException;
import java.io.InputStream;
import java.util.Locale;
import java.util.zip.GZIPInputStream;
import java.util.zip.InflaterInputStream;
import org.eclipse.tahu.protobuf.SparkplugBProto.Payload;
import org.eclipse.tahu.protobuf.SparkplugBProto.Payload.Metric;

/** Parses Sparkplug's protobuf. A compressed payload is an envelope, whose body is the real one. */
final class SparkplugPayloads {
    private static final String COMPRESSED = "SPBV1.0_COMPRESSED";

    /** A node's death holds one number, and is parsed once for each device behind the node. */
    private static final int MAX_INFLATED_DEATH_BYTES = 4 << 10;

    private SparkplugPayloads() {}

    static Payload parse(Incoming incoming) {
        return parse(incoming, Incoming.MAX_PAYLOAD_BYTES);
    }

    static Payload parseNodeDeath(Incoming incoming) {
        return parse(incoming, MAX_INFLATED_DEATH_BYTES);
    }

    private static Payload parse(Incoming incoming, int maxInflated) {
        try {
            Payload sent = Payload.parseFrom(incoming.payload());
            if (!sent.getUuid().equals(COMPRESSED)) {
                return sent;
            }
            Payload inner = Payload.parseFrom(inflate(sent, maxInflated));
            if (inner.getUuid().equals(COMPRESSED)) {
                throw new BadEntryException("the payload is compressed twice");
            }
            // The envelope's time and sequence number hold where the body has none.
            return sent.toBuilder()
                    .clearMetrics()
                    .clearUuid()
                    .clearBody()
                    .mergeFrom(inner)
                    .build();
        } catch (InvalidProtocolBufferException e) {
            throw new BadEntryException("the payload is not Sparkplug B: " + e.getMessage());
        }
    }

    private static byte[] inflate(Payload envelope, int maxBytes) {
        String algorithm = envelope.getMetricsList().stream()
                .filter(metric -> metric.getName().equalsIgnoreCase("algorithm"))
                .map(Metric::getStringValue)
                .findFirst()
                .orElse("DEFLATE")
                .toUpperCase(Locale.ROOT);
        InputStream body = envelope.getBody().newInput();
        try (InputStream inflating = switch (algorithm) {
            case "DEFLATE" -> new InflaterInputStream(body);
            case "GZIP" -> new GZIPInputStream(body);
            default ->
                throw new BadEntryException("the compression " + quote(algorithm) + " is neither DEFLATE nor GZIP");
        }) {
            byte[] inflated = inflating.readNBytes(maxBytes + 1);
            if (inflated.length > maxBytes) {
                throw new BadEntryException("the payload inflates to more than " + (maxBytes >> 10) + " KiB");
            }
            return inflated;
        } catch (IOException e) {
            throw new BadEntryException("the payload's body is cut short, or is not " + algorithm);
        }
    }
}
