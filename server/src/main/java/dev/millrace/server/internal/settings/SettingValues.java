package dev.millrace.server.internal.settings;

import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * What each key outside the integrations came to, so that two readings can be compared. A value that is only spelled
 * another way, or that the environment overrides, is the same in both.
 */
public record SettingValues(boolean fileIsEmpty, Map<String, Object> byKey) {
    /** Sorted, and each as in {@code broker.users}. */
    public Stream<String> keysChangedSince(SettingValues before) {
        return Stream.concat(byKey.keySet().stream(), before.byKey.keySet().stream())
                .distinct()
                .filter(key -> !Objects.equals(byKey.get(key), before.byKey.get(key)))
                .sorted();
    }
}
