package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.connector.Guarantee;
import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.server.internal.metrics.Samples;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How an integration is doing.
 *
 * @param state running, waiting, paused or disabled
 * @param reason why it is not running, or why its guarantee is a weaker one
 * @param delivery the guarantee that holds, or null until the destination has answered
 * @param processed entries stored since it was created
 * @param errors entries refused since it was created
 * @param lag entries that wait, or null where that is not known
 */
record Status(
        String state,
        @Nullable String reason,
        @Nullable String delivery,
        long processed,
        long errors,
        @Nullable Long lag,
        long deadLetters,
        int replays,
        boolean retrying) {
    static final String DISABLED = "disabled";
    private static final List<String> STATES = List.of("running", "waiting", "paused", DISABLED);

    void sample(Samples samples, String name) {
        String[] label = {"integration", name};
        samples.counter("millrace_integration_processed", "Entries stored.", processed, label);
        samples.counter("millrace_integration_errors", "Entries that the destination refused.", errors, label);
        samples.gauge("millrace_integration_dead_letters", "Dead letters kept.", deadLetters, label);
        if (lag != null) {
            samples.gauge("millrace_integration_lag", "Entries waiting to be stored.", lag, label);
        }
        for (String each : STATES) {
            int value = each.equals(state) ? 1 : 0;
            samples.gauge("millrace_integration_state", "1 for its state.", value, "integration", name, "state", each);
        }
    }

    /** The weaker of what the two ends promise. */
    static @Nullable String delivery(Guarantee source, Delivery destination) {
        return switch (source) {
            case NONE -> "at_most_once";
            case REDELIVERS -> Units.show(Delivery.AT_LEAST_ONCE);
            case SEEKS -> destination == Delivery.AUTO ? null : Units.show(destination);
        };
    }
}
