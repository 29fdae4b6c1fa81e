package dev.millrace.server.internal.settings;

import dev.millrace.core.internal.InvalidInputException;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * What each key outside the integrations came to, so that two readings can be compared. A value that is only spelled
 * another way, or that the environment overrides, is the same in both.
 */
public record SettingValues(boolean fileIsEmpty, Map<String, Object> byKey) {
    /** A file is empty for a moment while an editor saves it, and to take it would turn out every user. */
    public void requireContentAfter(SettingValues before) {
        if (fileIsEmpty && !before.fileIsEmpty) {
            throw new InvalidInputException("The settings file is empty. To do without any settings, restart.");
        }
    }

    /** Sorted, and each as in {@code broker.users}. */
    public Stream<String> keysChangedSince(SettingValues before) {
        return Stream.concat(byKey.keySet().stream(), before.byKey.keySet().stream())
                .distinct()
                .filter(key -> !Objects.equals(byKey.get(key), before.byKey.get(key)))
                .sorted();
    }
}
