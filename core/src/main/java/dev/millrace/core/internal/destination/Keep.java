package dev.millrace.core.internal.destination;

import dev.millrace.core.internal.settings.Fields;
import dev.millrace.core.internal.settings.Units;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * For how long a table's rows are kept.
 *
 * @param duration null for ever
 */
public record Keep(@Nullable Duration duration) {
    public static final Keep FOREVER = new Keep(null);

    private static final String UNLIMITED = "forever";

    /** Null unless it is set. */
    public static @Nullable Keep read(Fields fields, String key) {
        return fields.text(key, "").isBlank()
                ? null
                : new Keep(fields.durationOr(key, UNLIMITED, Duration.ofSeconds(1), Units.CENTURY));
    }

    public static Keep read(Fields fields, String key, Keep fallback) {
        Keep set = read(fields, key);
        return set == null ? fallback : set;
    }

    /** As users write it. */
    @Override
    public String toString() {
        return duration == null ? UNLIMITED : Units.show(duration);
    }
}
