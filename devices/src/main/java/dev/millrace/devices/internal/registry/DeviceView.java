package dev.millrace.devices.internal.registry;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A device as the API shows it.
 *
 * @param announcedBy null for an anonymous client
 * @param problems those on the topics of its configs and its data
 * @param unread null in a list of devices, which it would swell
 * @param configs likewise
 */
public record DeviceView(
        String id,
        String name,
        String format,
        @Nullable String manufacturer,
        @Nullable String model,
        String state,
        @Nullable String announcedBy,
        @Nullable String clientId,
        @Nullable Boolean online,
        @Nullable Instant lastSeen,
        Map<String, Long> counters,
        @Nullable Review review,
        List<EntityView> entities,
        List<ProblemView> problems,
        @JsonInclude(NON_NULL) @Nullable List<UnreadView> unread,
        @JsonInclude(NON_NULL) @Nullable List<ConfigView> configs) {

    public DeviceView named(String given) {
        return new DeviceView(
                id,
                given,
                format,
                manufacturer,
                model,
                state,
                announcedBy,
                clientId,
                online,
                lastSeen,
                counters,
                review,
                entities,
                problems,
                unread,
                configs);
    }

    public record EntityView(
            String name,
            @Nullable String unit,
            String topic,
            @Nullable String problem,
            @Nullable Double value,
            @Nullable String text,
            @Nullable Instant time) {}

    /**
     * Something that the device sends and that gives no reading.
     *
     * @param what null for the whole message
     * @param reason the latest, as is the time
     */
    public record UnreadView(String topic, @Nullable String what, String reason, long count, Instant time) {}

    public record ConfigView(
            String topic, @Nullable String login, @Nullable String clientId, Instant time, String config) {}

    /** One login's held changes. */
    public record Review(
            @Nullable String login, @Nullable String clientId, Instant time, String revision, List<Proposal> changes) {}

    /**
     * A held change beside what it would replace.
     *
     * @param current null if the config would be a new one
     * @param proposed null if it would be removed
     */
    public record Proposal(
            String topic,
            @Nullable String current,
            @Nullable String proposed) {}

    public record ProblemView(
            String topic,
            String reason,
            @Nullable String login,
            @Nullable String clientId,
            Instant time) {}
}
