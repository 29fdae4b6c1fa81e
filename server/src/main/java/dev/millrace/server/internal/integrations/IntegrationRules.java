package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.connector.RunOptions;
import dev.millrace.core.internal.connector.SourcePlan;
import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.core.internal.destination.Destination;
import dev.millrace.core.internal.destination.Destinations;
import dev.millrace.core.internal.destination.InvalidSettingException;
import dev.millrace.core.internal.destination.Target;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.shape.internal.RecordDecoders;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks that an integration's fields make sense together, and that both its ends can be planned. */
final class IntegrationRules {
    static final Set<String> RESERVED = Set.of("check", "messages", "client_events", "readings");

    private static final Logger LOG = LoggerFactory.getLogger(IntegrationRules.class);

    private final Planner planner;

    IntegrationRules(Planner planner) {
        this.planner = planner;
    }

    /** Throws an error that names the field at fault. */
    void check(IntegrationSettings settings, Fields fields) {
        if (!settings.name().matches("[A-Za-z0-9][\\w.-]{0,63}")) {
            throw fields.invalid(
                    "name", "must be 1 to 64 letters, digits, _, - or ., and start with a letter or digit");
        }
        if (RESERVED.contains(settings.name())) {
            throw fields.invalid("name", "must not be " + settings.name() + ", which is reserved");
        }
        checkSource(settings, fields);
        RecordDecoders.of(planner.request(settings), RunOptions.Format.JSON, fields);
        if (settings.destination().uri().isEmpty()) {
            throw fields.invalid("to", "is required");
        }
        checkDestination(settings, fields);
    }

    private void checkSource(IntegrationSettings settings, Fields fields) {
        if (settings.readsTheLog()) {
            if (settings.topics().isEmpty() && settings.events().isEmpty()) {
                throw fields.invalid("topics", "must hold a filter, unless events are selected");
            }
            return;
        }
        SourcePlan source = fields.blaming("from", () -> planner.source(settings, Planner.TRIAL));
        source.warnings().forEach(warning -> warn(settings, warning));
        if (insistsOnExactlyOnce(settings) && !source.endpoint().maySeek()) {
            throw fields.invalid("delivery", SeekingEndpoint.REFUSAL);
        }
    }

    private void checkDestination(IntegrationSettings settings, Fields fields) {
        Destination destination = fields.blaming(
                "to", () -> Destinations.require(settings.destination().uri()));
        try (Target target = destination.target(planner.request(settings))) {
            settings.destination().warnings().forEach(warning -> warn(settings, warning));
            target.warnings().forEach(warning -> warn(settings, warning));
        } catch (InvalidSettingException e) {
            throw fields.invalid(e.setting(), String.valueOf(e.getMessage()));
        } catch (InvalidInputException e) {
            throw fields.blame("to", e);
        }
        if (insistsOnExactlyOnce(settings) && destination.spec().guarantee() != Delivery.EXACTLY_ONCE) {
            throw fields.invalid("delivery", "cannot be exactly_once: forwarding is at least once");
        }
    }

    private static void warn(IntegrationSettings settings, String warning) {
        LOG.warn("Integration {}: {}", settings.name(), warning);
    }

    static boolean insistsOnExactlyOnce(IntegrationSettings settings) {
        return settings.destination().delivery() == Delivery.EXACTLY_ONCE;
    }
}
