package dev.millrace.connectors.mqtt.internal.forward;

import dev.millrace.connectors.mqtt.internal.forward.Route.Outgoing;
import dev.millrace.core.internal.pipeline.Sink.Rejections;
import dev.millrace.core.internal.record.DataRecord;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A broker that takes forwarded messages. */
interface Outlet extends AutoCloseable {
    String brokerIdentity();

    /** Publishes in order, and reports each message as accepted or unfit in that order. Throws at an outage. */
    void publish(List<Outgoing> messages, Consumer<Outgoing> accepted, Consumer<Unfit> unfit);

    /** Throws if the broker has gone away. */
    default void ping() {}

    @Override
    void close();

    /** A record that the destination will never take. */
    record Unfit(DataRecord record, String reason, @Nullable String code) {
        void reportTo(Rejections rejections) {
            rejections.reject(record, reason, code);
        }
    }
}
