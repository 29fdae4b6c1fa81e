package dev.millrace.shape.internal.series;

import dev.millrace.core.internal.record.SeriesSettings;
import java.time.Duration;
import java.time.Instant;

/** A record as {@code on_change} sees it. */
record SeriesPoint(Instant time, Fingerprint values) {
    static SeriesPoint parse(String text) {
        String[] parts = text.split(" ", 3);
        return new SeriesPoint(
                Instant.ofEpochSecond(Long.parseLong(parts[0]), Long.parseLong(parts[1])), Fingerprint.parse(parts[2]));
    }

    String stored() {
        return time.getEpochSecond() + " " + time.getNano() + " " + values.stored();
    }

    boolean isBefore(SeriesPoint other) {
        return time.isBefore(other.time);
    }

    /** Whether it passes after the other, and takes its place. */
    boolean isNewsAfter(SeriesPoint earlier, SeriesSettings.OnChange rules) {
        Duration heartbeat = rules.heartbeat();
        return values.differsFrom(earlier.values, rules.deadband())
                || (heartbeat != null && Duration.between(earlier.time, time).compareTo(heartbeat) >= 0);
    }
}
