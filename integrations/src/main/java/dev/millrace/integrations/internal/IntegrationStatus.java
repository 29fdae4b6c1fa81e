package dev.millrace.integrations.internal;

import dev.millrace.core.internal.connector.Guarantee;
import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.core.internal.settings.Units;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How an integration is doing.
 *
 * @param state running, waiting, paused or disabled
 * @param reason why it is not running, or why its guarantee is a weaker one
 * @param delivery the guarantee that holds, or null until the destination has answered
 * @param processed records stored since it was created
 * @param errors records refused since it was created
 * @param filtered records that shaping has left out since it was created
 * @param lag entries that wait, or null where that is not known
 */
public record IntegrationStatus(
        String state,
        @Nullable String reason,
        @Nullable String delivery,
        long processed,
        long errors,
        long filtered,
        @Nullable Long lag,
        long deadLetters,
        int replays,
        boolean retrying) {
    static final String DISABLED = "disabled";
    public static final List<String> STATES = List.of("running", "waiting", "paused", DISABLED);

    /** The weaker of what the two ends promise. */
    public static @Nullable String delivery(Guarantee source, Delivery destination) {
        return switch (source) {
            case NONE -> "at_most_once";
            case REDELIVERS -> Units.show(Delivery.AT_LEAST_ONCE);
            case SEEKS -> destination == Delivery.AUTO ? null : Units.show(destination);
        };
    }
}
