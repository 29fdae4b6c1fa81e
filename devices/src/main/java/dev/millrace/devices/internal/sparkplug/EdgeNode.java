package dev.millrace.devices.internal.sparkplug;

import dev.millrace.devices.internal.format.Findings;
import java.time.Duration;
import org.eclipse.tahu.protobuf.SparkplugBProto.DataType;
import org.eclipse.tahu.protobuf.SparkplugBProto.Payload;
import org.eclipse.tahu.protobuf.SparkplugBProto.Payload.Metric;
import org.jspecify.annotations.Nullable;

/** An edge node's present session. No reading depends on it, so it is not stored. */
final class EdgeNode {
    private static final long SEQUENCE_NUMBERS = 256;
    private static final Duration BETWEEN_REQUESTS = Duration.ofSeconds(10);

    private final SparkplugAddress address;
    private @Nullable Long session;
    private @Nullable Long expected;
    private long lastRequest;

    EdgeNode(SparkplugAddress address) {
        this.address = address;
    }

    void born(Payload birth) {
        session = session(birth);
        expected = null;
    }

    /** The will of an earlier connection can arrive after the next one's birth. */
    boolean diesBy(Payload death) {
        Long dying = session(death);
        return session == null || dying == null || session.equals(dying);
    }

    /** Whether the message is the next in the one sequence that a node and its devices share. */
    boolean follows(Payload payload) {
        if (!payload.hasSeq()) {
            return true;
        }
        boolean follows = expected == null || expected == payload.getSeq();
        expected = (payload.getSeq() + 1) % SEQUENCE_NUMBERS;
        return follows;
    }

    void askForRebirth(long now, Findings report) {
        if (Math.abs(now - lastRequest) < BETWEEN_REQUESTS.toMillis()) {
            return;
        }
        lastRequest = now;
        Metric.Builder rebirth = Metric.newBuilder()
                .setName("Node Control/Rebirth")
                .setTimestamp(now)
                .setDatatype(DataType.Boolean_VALUE)
                .setBooleanValue(true);
        report.needsRebirth(
                address.topic("CMD"),
                Payload.newBuilder()
                        .setTimestamp(now)
                        .addMetrics(rebirth)
                        .build()
                        .toByteArray());
    }

    private static @Nullable Long session(Payload payload) {
        return payload.getMetricsList().stream()
                .filter(metric -> metric.getName().equals(Birth.SESSION_METRIC))
                .map(metric -> metric.hasIntValue() ? metric.getIntValue() : metric.getLongValue())
                .findFirst()
                .orElse(null);
    }
}
