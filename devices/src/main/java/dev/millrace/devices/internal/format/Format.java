package dev.millrace.devices.internal.format;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One way in which devices announce themselves and report. Each reader of the log has instances of its own. The values
 * that a format reports may depend only on the message and the config, since they must be the same on every reading.
 *
 * <p>Bad input is thrown as core's {@code InvalidInputException} or {@code BadEntryException}.
 */
public interface Format {
    /** Stored, and the first part of its devices' ids. */
    String name();

    /** Whether messages on this topic may announce a device. */
    boolean announcesOn(String topic);

    /** The config that a message on such a topic sets or removes; null if it turns out to do neither. */
    @Nullable
    Announcement announcement(Incoming incoming);

    Description describe(String key, String config);

    /** The device that a topic gives away, though it may never have announced itself. */
    default @Nullable Recognised recognise(String topic) {
        return null;
    }

    /** The id of the device under whose topics this one lies, though no format reads it. Its messages are counted. */
    default @Nullable String ownerOf(String topic) {
        return null;
    }

    /**
     * The topic with some of its levels as {@code +}, the closest first. Where none of this format's routes names the
     * topic itself, the first of these that one does name is used. Unlike a wildcard, that costs only a lookup.
     */
    default List<String> familiesOf(String topic) {
        return List.of();
    }

    /**
     * Whether a config holds only for the connection that sent it. Then another login's data cannot be read with it,
     * and it is out of date as soon as a newer one is sent, even one that is refused. Such a config is keyed by its topic.
     */
    default boolean configsAreTransient() {
        return false;
    }

    /**
     * A config as it was sent.
     *
     * @param key tells the config apart from the others of its format
     * @param config null to remove it
     * @param onlyFor the id of a device that must be known already, where the config cannot show that it exists
     */
    record Announcement(
            String key, @Nullable String config, @Nullable String onlyFor) {
        public Announcement(String key, @Nullable String config) {
            this(key, config, null);
        }
    }

    /**
     * A device's topic.
     *
     * @param reveals false if other things use such topics too, so that it counts only for a device already known
     */
    record Recognised(String deviceId, String name, ReadingDecoder decoder, boolean reveals) {
        public Recognised(String deviceId, String name, ReadingDecoder decoder) {
            this(deviceId, name, decoder, true);
        }
    }
}
