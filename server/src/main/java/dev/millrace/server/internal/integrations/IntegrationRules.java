package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.connector.Guarantee;
import dev.millrace.core.internal.connector.SourcePlan;
import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.core.internal.destination.Target;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.sql.internal.SqlWriter;
import java.util.List;
import java.util.Objects;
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
        if (settings.destination().uri().isEmpty()) {
            throw fields.invalid("to", "is required");
        }
        if (SqlWriter.handles(settings.destination().uri())) {
            checkSql(settings, fields);
        } else {
            checkForwarding(settings, fields);
        }
    }

    private void checkSource(IntegrationSettings settings, Fields fields) {
        if (settings.readsTheLog()) {
            if (settings.topics().isEmpty() && settings.events().isEmpty()) {
                throw fields.invalid("topics", "must hold a filter, unless events are selected");
            }
            return;
        }
        SourcePlan source = fields.blaming("from", () -> planner.source(settings, Planner.TRIAL));
        source.warnings().forEach(warning -> LOG.warn("Integration {}: {}", settings.name(), warning));
        if (insistsOnExactlyOnce(settings) && source.endpoint().guarantee() != Guarantee.SEEKS) {
            throw fields.invalid(
                    "delivery", "cannot be exactly_once from a source that cannot be read again by position");
        }
    }

    private void checkSql(IntegrationSettings settings, Fields fields) {
        fields.blaming("to", () -> SqlWriter.validate(settings.destination()));
        if (settings.sql() != null && settings.table() != null) {
            throw fields.invalid("table", "takes the place of sql, so set only one of them");
        }
        if (settings.wantsMessages() && settings.sql() == null && settings.table() == null) {
            throw fields.invalid("sql", "is required, or else table, to store messages in a database");
        }
        if (!settings.events().isEmpty() && settings.eventsSql() == null) {
            throw fields.invalid("events_sql", "is required to store events in a database");
        }
        try {
            planner.rows(settings);
        } catch (InvalidInputException e) {
            // A template's error starts with its field, and goes on with the position in it.
            String[] parts = String.valueOf(e.getMessage()).split(", ", 2);
            throw parts[0].matches("sql|events_sql")
                    ? fields.invalid(parts[0], "is wrong at " + parts[1].replaceFirst("^at ", ""))
                    : fields.invalid("table", "is wrong: " + e.getMessage());
        }
    }

    private void checkForwarding(IntegrationSettings settings, Fields fields) {
        String to = settings.destination().uri();
        if (!planner.canForwardTo(to)) {
            throw fields.invalid(
                    "to",
                    "must be embedded, broker, or a URI that starts with postgres://, sqlite:///, "
                            + "duckdb:///, mqtt://, mqtts:// or kafka://");
        }
        fields.blaming("to", () -> planner.forwarding(settings, Planner.TRIAL, Target.Pass.MAIN))
                .warnings()
                .forEach(warning -> LOG.warn("Integration {}: {}", settings.name(), warning));
        for (String key : List.of("sql", "events_sql", "table")) {
            if (!Objects.requireNonNullElse(fields.verbatim(key), "").isBlank()) {
                throw fields.invalid(key, "is only for a destination that is a database");
            }
        }
        if (insistsOnExactlyOnce(settings)) {
            throw fields.invalid("delivery", "cannot be exactly_once: forwarding is at least once");
        }
    }

    private static boolean insistsOnExactlyOnce(IntegrationSettings settings) {
        return settings.destination().delivery() == Delivery.EXACTLY_ONCE;
    }
}
