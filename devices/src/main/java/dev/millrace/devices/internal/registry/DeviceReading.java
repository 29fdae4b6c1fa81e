package dev.millrace.devices.internal.registry;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A row of {@code readings}.
 *
 * @param time in milliseconds since the epoch
 */
public record DeviceReading(
        long time,
        String deviceId,
        String device,
        String entity,
        @Nullable Double value,
        @Nullable String text,
        @Nullable String unit) {
    /** Under the name that its device was given, if any. */
    public DeviceReading named(@Nullable String given) {
        return given == null ? this : new DeviceReading(time, deviceId, given, entity, value, text, unit);
    }

    /** In the order of the table's columns. */
    public @Nullable Object[] row() {
        return new @Nullable Object[] {Instant.ofEpochMilli(time), deviceId, device, entity, value, text, unit};
    }
}
