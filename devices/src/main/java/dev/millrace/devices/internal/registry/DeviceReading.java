package dev.millrace.devices.internal.registry;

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
        @Nullable String unit) {}
