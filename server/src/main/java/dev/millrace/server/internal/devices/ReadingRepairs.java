package dev.millrace.server.internal.devices;

import dev.millrace.core.internal.message.Message;
import dev.millrace.devices.internal.registry.DeviceReading;
import org.jspecify.annotations.Nullable;

/** What an operator has since decided of devices' readings. It holds wherever in the log a message is read. */
public interface ReadingRepairs {
    /** Null unless the device was renamed. */
    @Nullable
    String givenName(String deviceId);

    boolean isErased(DeviceReading reading, Message message);

    /** Whether the message's readings were made again, so that a replay would bring back those that they replaced. */
    boolean isRecomputed(DeviceReading reading, Message message);
}
