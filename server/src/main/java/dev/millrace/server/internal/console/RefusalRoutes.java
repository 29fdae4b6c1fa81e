package dev.millrace.server.internal.console;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.millrace.broker.internal.BrokerNode;
import dev.millrace.broker.internal.access.Permissions;
import dev.millrace.broker.internal.access.Rules;
import dev.millrace.broker.internal.access.TopicRules;
import dev.millrace.broker.internal.protocol.SystemTopics;
import dev.millrace.core.internal.Printable;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.message.TopicFilter;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.server.internal.Json;
import dev.millrace.server.internal.http.Allow;
import dev.millrace.server.internal.http.Page;
import dev.millrace.server.internal.http.Routes;
import io.javalin.config.RoutesConfig;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Who was refused lately, and what would let them in. */
final class RefusalRoutes implements Routes {
    private final BrokerNode broker;
    private final OperatorAccess access;

    /**
     * @param action connect, publish or subscribe
     * @param missingRule null if no rule of a login would help
     * @param allowedNow the login's rules have since been widened to allow it
     */
    record Attempt(
            String action,
            @Nullable String clientId,
            @Nullable String username,
            @Nullable String ipAddress,
            @Nullable String topic,
            @Nullable String reason,
            @Nullable String missingRule,
            boolean allowedNow) {}

    record Refusal(Instant time, long count, @JsonUnwrapped Attempt attempt) {}

    RefusalRoutes(BrokerNode broker, OperatorAccess access) {
        this.broker = broker;
        this.access = access;
    }

    @Override
    public void addTo(RoutesConfig routes) {
        routes.get("/api/broker/refusals", request -> request.json(new Page<>(refusals(), null)), Allow.ADMIN);
        routes.get(
                "/api/broker/may-publish",
                request -> request.json(mayPublish(QueryParameters.of(request))),
                Allow.ADMIN);
    }

    /** @param allowed null if there is no such login, as for a name from a JWT */
    record Answer(@Nullable Boolean allowed) {}

    /** At QoS 0 the broker does not tell a client that it has refused a message. */
    private Answer mayPublish(Fields fields) {
        String topic = QueryParameters.topic(fields);
        String login = fields.text("login", OperatorAccess.NAME);
        String clientId = fields.verbatim("client_id");
        fields.rejectUnknown();
        Permissions permissions =
                login.equals(OperatorAccess.NAME) ? Permissions.UNRESTRICTED : access.permissionsOf(login);
        if (permissions == null) {
            return new Answer(null);
        }
        return new Answer(!SystemTopics.isReserved(topic)
                && (clientId == null ? permissions : permissions.forClient(clientId)).mayPublish(topic));
    }

    private List<Refusal> refusals() {
        Map<Attempt, Refusal> byAttempt = new LinkedHashMap<>();
        for (Event event : broker.recentEvents()) {
            if (event.type().isFailure()) {
                Attempt attempt = attempt(event);
                byAttempt.merge(
                        attempt,
                        new Refusal(Instant.ofEpochMilli(event.time()), 1, attempt),
                        (newer, older) -> new Refusal(newer.time(), newer.count() + 1, attempt));
            }
        }
        return List.copyOf(byAttempt.values());
    }

    private Attempt attempt(Event event) {
        JsonNode details = Json.MAPPER.readTree(event.details());
        String action = details.path("action").asString("connect");
        String topic = details.path("topic").stringValueOpt().orElse(null);
        String login = event.client().username();
        Permissions unbound = login == null ? null : access.permissionsOf(login);
        String clientId = event.client().id();
        Permissions permissions = unbound == null || clientId == null ? unbound : unbound.forClient(clientId);
        String rule = topic == null || permissions == null ? null : ruleFor(action, topic);
        boolean allowed = rule != null
                && permissions != null
                && (action.equals("publish")
                        ? permissions.mayPublish(rule)
                        : permissions.maySubscribe(TopicFilter.parse(rule)));
        if (rule != null
                && permissions instanceof TopicRules rules
                && !allowed
                && rules.denies(action.equals("publish"), TopicFilter.parse(rule))) {
            rule = null;
        }
        String reason = details.path(details.has("explanation") ? "explanation" : "reason")
                .stringValueOpt()
                .orElse(null);
        return new Attempt(action, event.client().id(), login, event.ipAddress(), topic, reason, rule, allowed);
    }

    /** The narrowest rule that allows it, unless that would mean something else once it is typed into a list of rules. */
    private static @Nullable String ruleFor(String action, String topic) {
        String rule = action.equals("subscribe") ? topic.replaceFirst("^\\$share/[^/]*/", "") : topic;
        boolean cut = topic.endsWith("...");
        boolean plain = rule.equals(Printable.escape(rule).strip()) && !Rules.hasPlaceholder(rule);
        boolean reserved = action.equals("publish") && rule.startsWith("$SYS/");
        return plain && !cut && !reserved ? rule : null;
    }
}
