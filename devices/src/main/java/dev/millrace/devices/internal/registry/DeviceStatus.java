package dev.millrace.devices.internal.registry;

import dev.millrace.devices.internal.format.Findings.Counter;
import dev.millrace.devices.internal.format.ReadingValue;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What a device has said since the node started. It is only shown: no reading depends on it, and it is not stored. */
final class DeviceStatus {
    /** Overwritten in place: a new object for each value would live just long enough to reach the old generation. */
    static final class Latest {
        /** NaN if the value is only text, or if there is none yet. */
        double number = Double.NaN;

        @Nullable
        String text;

        @Nullable
        String unit;

        long time;

        /** Why a later message gave no value. */
        @Nullable
        String failure;

        boolean hasValue() {
            return !Double.isNaN(number) || text != null;
        }

        void set(ReadingValue value, @Nullable String unit, long time) {
            this.number = value.number() == null ? Double.NaN : value.number();
            this.text = value.text();
            this.unit = unit;
            this.time = time;
            this.failure = null;
        }
    }

    private final Map<String, Latest> values = new HashMap<>();
    final Map<String, Boolean> signals = new HashMap<>();
    final Map<Counter, Long> counters = new EnumMap<>(Counter.class);

    /** Zero until it reports a value. */
    long lastSeen;

    Latest of(String entityKey) {
        return values.computeIfAbsent(entityKey, first -> new Latest());
    }

    /** Null while there is no sign either way. */
    @Nullable
    Boolean online() {
        boolean silent = signals.isEmpty() && lastSeen == 0;
        return silent ? null : !signals.containsValue(false);
    }

    /** Forgets the values from before that time. Readers hold on to each {@link Latest}, so it is emptied in place. */
    void eraseBefore(long time) {
        for (Latest latest : values.values()) {
            if (latest.time < time) {
                latest.number = Double.NaN;
                latest.text = null;
                latest.failure = null;
            }
        }
        lastSeen = lastSeen < time ? 0 : lastSeen;
    }

    /** Forgets the values of all other entities, and every failure, since a new config may have mended it. */
    void keepValues(Predicate<String> ofEntity) {
        values.keySet().removeIf(ofEntity.negate());
        values.values().forEach(latest -> latest.failure = null);
    }
}
