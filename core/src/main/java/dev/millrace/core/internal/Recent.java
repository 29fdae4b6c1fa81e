package dev.millrace.core.internal;

import java.util.LinkedHashMap;
import java.util.Map;

/** Bounds what is remembered under keys that strangers choose. */
public final class Recent {
    private Recent() {}

    /** A map that forgets the entry used longest ago once it is full. */
    public static <K, V> Map<K, V> map(int capacity) {
        return new LinkedHashMap<>(16, 0.75f, true) {
            @Override
            protected boolean removeEldestEntry(Map.Entry<K, V> eldest) {
                return size() > capacity;
            }
        };
    }
}
