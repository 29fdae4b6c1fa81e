package dev.millrace.server.internal.integrations;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.Nearest;
import dev.millrace.core.internal.connector.Uris;
import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.pipeline.PipelineSettings;
import dev.millrace.core.internal.pipeline.PipelineSettings.OnError;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.core.internal.template.TopicSelector;
import dev.millrace.server.internal.Json;
import dev.millrace.sql.internal.SqlSettings;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * One integration as its user wrote it, in the file or through the API. Each field is sound by itself; {@link IntegrationRules}
 * checks that they make sense together.
 *
 * @param destination {@code to}, with the fields that go with it
 * @param errors {@code on_error}, {@code retries} and {@code retry_pause}
 */
public record IntegrationSettings(
        String name,
        boolean enabled,
        String from,
        List<String> topics,
        List<String> exclude,
        Set<Event.Type> events,
        SqlSettings destination,
        @Nullable String sql,
        @Nullable String eventsSql,
        @Nullable String table,
        Map<String, String> metadata,
        Start start,
        PipelineSettings errors) {
    static final String BROKER = "broker";

    private static final int MAX_FILTERS = 1000;
    private static final int MAX_URI_LENGTH = 8192;
    private static final Duration MAX_TIMEOUT = Duration.ofSeconds(25);

    /** Where in the log a new integration begins. */
    public enum Start {
        NOW,
        EARLIEST
    }

    static IntegrationSettings read(Fields fields) {
        PipelineSettings defaults = PipelineSettings.DEFAULTS;
        IntegrationSettings settings = new IntegrationSettings(
                fields.text("name", "").strip(),
                fields.bool("enabled", true),
                uri(fields, "from", BROKER),
                filters(fields, "topics"),
                filters(fields, "exclude"),
                events(fields),
                destination(fields),
                unlessBlank(fields.verbatim("sql")),
                unlessBlank(fields.verbatim("events_sql")),
                fields.parsed("table", text -> text).orElse(null),
                fields.textMap("metadata"),
                fields.choice("start", Start.NOW),
                defaults.withErrors(
                        fields.choice("on_error", OnError.DEAD_LETTER),
                        fields.integer("retries", defaults.retries(), 0, 1_000_000),
                        fields.duration(
                                "retry_pause", defaults.retryPause(), Duration.ofMillis(1), Duration.ofHours(1))));
        fields.rejectUnknown();
        return settings;
    }

    private static String uri(Fields fields, String key, String fallback) {
        String uri = fields.parsed(key, text -> text).orElse(fallback);
        if (uri.length() > MAX_URI_LENGTH) {
            throw fields.invalid(key, "must be at most " + MAX_URI_LENGTH + " characters long");
        }
        return uri;
    }

    private static List<String> filters(Fields fields, String key) {
        List<String> filters = fields.texts(key, List.of());
        if (filters.size() > MAX_FILTERS) {
            throw fields.invalid(key, "must hold at most " + MAX_FILTERS + " filters");
        }
        if (filters.stream().anyMatch(filter -> filter.startsWith("$share/"))) {
            throw fields.invalid(key, "must hold plain filters: an integration shares no subscription");
        }
        fields.blaming(key, () -> TopicSelector.parse(filters, List.of()));
        return filters;
    }

    private static Set<Event.Type> events(Fields fields) {
        List<String> known = Stream.of(Event.Type.values()).map(Enum::name).toList();
        Set<Event.Type> events = EnumSet.noneOf(Event.Type.class);
        for (String name : fields.texts("events", List.of())) {
            String type = name.strip().toUpperCase(Locale.ROOT);
            if (!known.contains(type)) {
                throw fields.invalid("events", "has the unknown type " + quote(name) + "." + Nearest.hint(name, known));
            }
            events.add(Event.Type.valueOf(type));
        }
        return events;
    }

    private static SqlSettings destination(Fields fields) {
        SqlSettings defaults = SqlSettings.of("");
        String password = fields.text("password", "");
        return new SqlSettings(
                uri(fields, "to", ""),
                fields.parsed("username", text -> text).orElse(null),
                password.isEmpty() ? null : password,
                fields.choice("delivery", Delivery.AUTO),
                fields.integer("pool_size", defaults.poolSize(), 1, 50),
                timeout(fields, "pool_timeout", defaults.poolTimeout()),
                timeout(fields, "connect_timeout", defaults.connectTimeout()),
                timeout(fields, "socket_timeout", defaults.socketTimeout()),
                timeout(fields, "query_timeout", defaults.queryTimeout()));
    }

    private static Duration timeout(Fields fields, String key, Duration fallback) {
        return fields.duration(key, fallback, Duration.ofMillis(1), MAX_TIMEOUT);
    }

    private static @Nullable String unlessBlank(@Nullable String text) {
        return text == null || text.isBlank() ? null : text;
    }

    boolean readsTheLog() {
        return from.equals(BROKER);
    }

    /** Another system's messages are all wanted unless something in particular is. */
    boolean wantsMessages() {
        return !topics.isEmpty() || (!readsTheLog() && events.isEmpty());
    }

    Predicate<String> wantedTopics() {
        if (topics.isEmpty() && wantsMessages()) {
            return TopicSelector.parse(exclude, List.of()).negate();
        }
        return TopicSelector.parse(topics, exclude);
    }

    /** Whether both write to the same place, as the same user, and ask for the same guarantee. */
    boolean writesLike(IntegrationSettings other) {
        return Uris.redact(destination.uri()).equals(Uris.redact(other.destination.uri()))
                && Objects.equals(destination.username(), other.destination.username())
                && destination.delivery() == other.destination.delivery();
    }

    IntegrationSettings withDelivery(Delivery delivery) {
        SqlSettings to = destination.with(delivery);
        return new IntegrationSettings(
                name, enabled, from, topics, exclude, events, to, sql, eventsSql, table, metadata, start, errors);
    }

    /** Every field, secrets too, as {@link #read} takes them. */
    public ObjectNode toJson() {
        ObjectNode json = Json.MAPPER.createObjectNode();
        json.put("name", name).put("enabled", enabled).put("from", from);
        json.set("topics", Json.MAPPER.valueToTree(topics));
        json.set("exclude", Json.MAPPER.valueToTree(exclude));
        json.set("events", Json.MAPPER.valueToTree(events));
        json.put("to", destination.uri())
                .put("username", destination.username())
                .put("password", destination.password())
                .put("sql", sql)
                .put("events_sql", eventsSql)
                .put("table", table)
                .set("metadata", Json.MAPPER.valueToTree(metadata));
        return json.put("start", Units.show(start))
                .put("on_error", Units.show(errors.onError()))
                .put("retries", errors.retries())
                .put("retry_pause", Units.show(errors.retryPause()))
                .put("delivery", Units.show(destination.delivery()))
                .put("pool_size", destination.poolSize())
                .put("pool_timeout", Units.show(destination.poolTimeout()))
                .put("connect_timeout", Units.show(destination.connectTimeout()))
                .put("socket_timeout", Units.show(destination.socketTimeout()))
                .put("query_timeout", Units.show(destination.queryTimeout()));
    }

    ObjectNode toJsonWithoutSecrets() {
        return toJson().put("from", Uris.redact(from))
                .put("to", Uris.redact(destination.uri()))
                .without("password");
    }

    @Override
    public String toString() {
        return toJsonWithoutSecrets().toString();
    }
}
