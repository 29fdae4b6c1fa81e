package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.destination.DestinationSettings;
import dev.millrace.core.internal.destination.Destinations;
import dev.millrace.core.internal.destination.InvalidSettingException;
import dev.millrace.core.internal.settings.Fields;
import java.util.Optional;

/** What a cluster asks of an integration beyond what a single node does. Each destination says that for itself. */
public final class ClusterRules {
    private ClusterRules() {}

    /** It begins with the field at fault. */
    public static Optional<String> problemOf(IntegrationSettings settings) {
        try {
            require(settings.destination());
            return Optional.empty();
        } catch (InvalidSettingException e) {
            return Optional.of(e.setting() + " " + e.getMessage());
        } catch (InvalidInputException e) {
            return Optional.of("to " + e.getMessage());
        }
    }

    /** One that is disabled may stay, so that a node can be converted without losing its definition. */
    static void check(IntegrationSettings settings, Fields fields) {
        try {
            if (settings.enabled()) {
                require(settings.destination());
            }
        } catch (InvalidSettingException e) {
            throw fields.invalid(e.setting(), String.valueOf(e.getMessage()));
        } catch (InvalidInputException e) {
            throw fields.invalid("to", String.valueOf(e.getMessage()));
        }
    }

    private static void require(DestinationSettings destination) {
        Destinations.require(destination.uri()).requireFitForCluster(destination);
    }
}
