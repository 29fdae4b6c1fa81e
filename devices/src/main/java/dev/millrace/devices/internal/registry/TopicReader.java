package dev.millrace.devices.internal.registry;

import dev.millrace.core.internal.message.TopicFilter;
import dev.millrace.devices.internal.format.Description.Entity;
import dev.millrace.devices.internal.format.ReadingDecoder;
import dev.millrace.devices.internal.registry.DeviceStatus.Latest;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One of a device's ways of reading a topic. Most give one entity its value, and hold that entity themselves: among
 * thousands of devices, each table that a message has to look in is a wait for memory.
 *
 * @param place among the device's readers
 * @param onlyFrom if given, it reads only what that login sends
 */
record TopicReader(
        Known device,
        int place,
        String topic,
        @Nullable TopicFilter filter,
        ReadingDecoder decoder,
        Fact.@Nullable Origin onlyFrom,
        @Nullable Entity ownEntity,
        @Nullable Latest ownLatest) {

    /** For a topic that gives the device away, though none of its configs names it. */
    TopicReader(Known device, String topic, ReadingDecoder decoder) {
        this(device, 0, topic, null, decoder, null, null, null);
    }

    /** Whether one of them belongs to a device of the same format as that one. */
    static boolean anyOfFormat(List<TopicReader> readers, String deviceId) {
        for (TopicReader reader : readers) {
            if (reader.device().sharesFormatWith(deviceId)) {
                return true;
            }
        }
        return false;
    }

    @Nullable
    Entity entity(String key) {
        return ownEntity != null && ownEntity.key().equals(key)
                ? ownEntity
                : device.declared().get(key);
    }

    Latest latest(Entity entity) {
        return ownLatest != null && entity.equals(ownEntity) ? ownLatest : device.status.of(entity.key());
    }
}
