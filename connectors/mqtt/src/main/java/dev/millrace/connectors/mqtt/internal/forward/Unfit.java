package dev.millrace.connectors.mqtt.internal.forward;

import dev.millrace.core.internal.pipeline.Sink.Rejections;
import dev.millrace.core.internal.record.DataRecord;
import org.jspecify.annotations.Nullable;

/** A record that the destination will never take. */
record Unfit(DataRecord record, String reason, @Nullable String code) {
    void reportTo(Rejections rejections) {
        rejections.reject(record, reason, code);
    }
}
