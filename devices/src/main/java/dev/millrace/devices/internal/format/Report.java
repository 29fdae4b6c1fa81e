package dev.millrace.devices.internal.format;

import org.jspecify.annotations.Nullable;

/** Takes what a decoder found. A null value is no reading. All but the values only informs the operator. */
public interface Report {
    /** A value of an entity that the config declares. */
    void declared(String key, @Nullable Value value, Sample sample);

    /** A value of an entity that no config declares, since the message itself names it. */
    void found(String name, @Nullable String unit, @Nullable Value value);

    /** A device is offline while any of its signals says so. One named by a route's key ends with that route. */
    default void online(String signal, boolean online) {}

    default void failed(String key, String reason) {}

    default void count(Counter counter) {}

    /** Offers the message that would make the device announce itself again. */
    default void needsRebirth(String topic, byte[] payload) {}

    /**
     * When a value was taken, and what it is good for.
     *
     * @param current whether it is the entity's present value, rather than one from the past
     * @param recorded whether it belongs in {@code readings}
     */
    record Sample(long time, boolean current, boolean recorded) {
        public static Sample at(long time) {
            return new Sample(time, true, true);
        }
    }

    /** Why data gave no reading, or may be missing. The names are shown to users. */
    enum Counter {
        UNREADABLE_MESSAGES,
        MESSAGES_FROM_OTHER_LOGINS,
        UNKNOWN_ALIASES,
        SEQUENCE_GAPS
    }
}
