package dev.millrace.server.internal.console;

import dev.millrace.broker.internal.BrokerNode;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.connector.RunOptions;
import dev.millrace.core.internal.destination.DestinationSettings;
import dev.millrace.core.internal.destination.Destinations;
import dev.millrace.core.internal.destination.HostNode;
import dev.millrace.core.internal.destination.InvalidSettingException;
import dev.millrace.core.internal.destination.Setting;
import dev.millrace.core.internal.destination.TargetRequest;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.TopicFilter;
import dev.millrace.core.internal.payload.PayloadText;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.record.Payload;
import dev.millrace.core.internal.record.RecordDecoder;
import dev.millrace.core.internal.record.ShapeSettings;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.core.internal.template.Placeholder;
import dev.millrace.core.internal.template.Placeholders;
import dev.millrace.core.internal.template.TopicSelector;
import dev.millrace.core.internal.value.Values;
import dev.millrace.server.internal.http.Allow;
import dev.millrace.server.internal.http.ChangeLog;
import dev.millrace.server.internal.http.Requests;
import dev.millrace.server.internal.http.Routes;
import dev.millrace.server.internal.integrations.Planner;
import dev.millrace.server.internal.integrations.ShapingPreview;
import dev.millrace.shape.internal.RecordDecoders;
import dev.millrace.shape.internal.series.SeriesSteps;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.SqlWriter;
import dev.millrace.sql.internal.database.Dialect;
import dev.millrace.sql.internal.schema.SqlType;
import dev.millrace.sql.internal.syntax.Statement;
import dev.millrace.sql.internal.syntax.Token;
import dev.millrace.sql.internal.template.TemplateRows;
import io.javalin.config.RoutesConfig;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Shows the records that a message or event would make, and what a template's placeholders would be bound to. It runs no SQL, and sends nothing. */
final class PreviewRoutes implements Routes {
    private static final String BODY = "body";
    private static final int RECALL_SECONDS = 5;
    private static final int MAX_RECORDS = 200;
    private static final int MAX_BINDINGS = 200;
    private static final int MAX_VALUE_CHARACTERS = 500;

    private final TopicWatch watch;
    private final BrokerNode broker;
    private final String node;

    /**
     * @param placeholders the names that the template may use, beside those of the payload and the properties
     * @param records what becomes of the first few, of which {@code bindings} are for the first that is kept
     * @param recent newest first
     * @param problem why the template would be refused
     */
    record Preview(
            List<String> placeholders,
            @Nullable MessageView message,
            @Nullable EventView event,
            List<ShapingPreview.Outcome> records,
            List<Sample> recent,
            List<String> notes,
            List<Binding> bindings,
            Map<String, String> columnTypes,
            @Nullable String problem) {}

    /** What becomes of one message. */
    record Sample(String topic, Instant time, List<ShapingPreview.Outcome> records) {}

    record EventView(
            Instant time, Event.Type eventType, @Nullable String clientId) {}

    record Binding(String name, String type, @Nullable String value) {}

    PreviewRoutes(TopicWatch watch, BrokerNode broker, String node) {
        this.watch = watch;
        this.broker = broker;
        this.node = node;
    }

    @Override
    public void addTo(RoutesConfig routes) {
        routes.post(
                "/api/templates/preview",
                request -> request.json(preview(Requests.fields(request))),
                Allow.ADMIN,
                ChangeLog.NO_CHANGE);
    }

    private Preview preview(Fields fields) {
        String uri = fields.text("to", SqlSettings.EMBEDDED);
        DestinationSettings webhook = takesBody(uri) ? DestinationSettings.read(fields) : null;
        if (webhook == null && fields.has(BODY)) {
            throw fields.invalid(BODY, "needs a webhook's URL in to");
        }
        SqlSettings to = SqlSettings.of(webhook == null ? uri : SqlSettings.EMBEDDED);
        Dialect dialect = fields.blaming("to", () -> SqlWriter.validate(to));
        List<String> topics = fields.texts("topics", List.of(TopicFilter.ANY_LEVELS));
        List<String> exclude = fields.texts("exclude", List.of());
        TopicSelector selector = fields.blaming("topics", () -> TopicSelector.parse(topics, exclude));
        String name = fields.text("name", "");
        Map<String, String> metadata = fields.textMap("metadata");
        ShapeSettings shape = ShapeSettings.read(fields);
        String latest = fields.text(Setting.LATEST.name(), "");
        Message given = given(fields);
        List<String> events = fields.texts("events", List.of());
        String preferred = fields.text("prefer_topic", "");
        int recent = fields.integer("recent", 0, 0, RecentMessages.MAX_MESSAGES);
        String sql = fields.verbatim("sql");
        String eventsSql = fields.verbatim("events_sql");
        fields.rejectUnknown();
        if ((sql != null && eventsSql != null)
                || (sql == null
                        && eventsSql == null
                        && given == null
                        && recent == 0
                        && !shape.shapes()
                        && webhook == null)) {
            throw fields.invalid(
                    "sql", "is required unless there is shaping to show, or else events_sql, but not both");
        }
        boolean ofEvents =
                eventsSql != null || (sql == null && given == null && !events.isEmpty() && !fields.has("topics"));
        TargetRequest request = new TargetRequest(
                name,
                webhook != null
                        ? webhook
                        : DestinationSettings.of(SqlSettings.EMBEDDED, Map.of(Setting.LATEST.name(), latest)),
                TargetRequest.Intake.LOG,
                true,
                ofEvents || !events.isEmpty(),
                selector,
                metadata,
                shape,
                new HostNode(node, Planner.TRIAL));
        Placeholders placeholders = request.placeholders();
        RecordDecoder decoder = RecordDecoders.of(request, RunOptions.Format.JSON, fields);
        Optional<Function<DataRecord, String>> bodies = bodiesFor(request, fields);
        LastValue.Snapshot message = ofEvents || given != null ? null : newestMessage(selector, preferred);
        Event event = ofEvents ? newestEvent(events) : null;
        Entry entry = ofEvents ? event : message == null ? given : message.message();
        Function<Entry, ShapingPreview> shaping =
                each -> ShapingPreview.of(each, selector, new SeriesSteps(request, decoder), bodies);
        ShapingPreview made = entry == null ? new ShapingPreview(List.of(), List.of(), null) : shaping.apply(entry);
        List<Binding> bindings = List.of();
        String problem = null;
        try {
            TemplateRows.parse(to, sql, eventsSql, placeholders);
            String template = ofEvents ? eventsSql : sql;
            if (template != null) {
                bindings = bind(
                        Statement.scan(template, dialect.syntax()),
                        ofEvents ? placeholders::forEvents : placeholders::forMessages,
                        made.first());
            }
        } catch (InvalidInputException e) {
            problem = String.valueOf(e.getMessage()).replaceFirst("^(events_)?sql, ", "");
        }
        return new Preview(
                ofEvents ? placeholders.eventNames() : placeholders.messageNames(),
                message == null ? null : MessageView.of(message),
                event == null
                        ? null
                        : new EventView(
                                Instant.ofEpochMilli(event.time()),
                                event.type(),
                                event.client().id()),
                made.outcomes().stream().limit(MAX_RECORDS).toList(),
                message == null || recent == 0
                        ? List.of()
                        : samples(recentMessages(topics, exclude, recent, message), shaping),
                made.notes(),
                bindings,
                Map.of(
                        "number",
                        dialect.typeName(SqlType.DOUBLE),
                        "time",
                        dialect.typeName(SqlType.TIME),
                        "bytes",
                        dialect.typeName(SqlType.BYTES)),
                problem);
    }

    private static boolean takesBody(String uri) {
        return Destinations.find(uri).stream()
                .flatMap(destination -> destination.spec().settings().stream())
                .anyMatch(setting -> setting.name().equals(BODY));
    }

    private static Optional<Function<DataRecord, String>> bodiesFor(TargetRequest request, Fields fields) {
        try {
            return ShapingPreview.bodiesFor(request);
        } catch (InvalidSettingException e) {
            throw fields.invalid(e.setting(), String.valueOf(e.getMessage()));
        }
    }

    /** A message that the request brings itself. */
    private @Nullable Message given(Fields fields) {
        String topic = fields.verbatim("topic");
        String payload = fields.verbatim("payload");
        boolean base64 = fields.bool("is_base64", false);
        if (topic == null && payload == null) {
            return null;
        }
        if (topic == null || !TopicFilter.isTopic(topic) || payload == null) {
            throw fields.invalid("topic", "must be a message's topic, and come with its payload");
        }
        try {
            return ShapingPreview.sample(topic, new PayloadText(payload, base64).bytes(), node);
        } catch (IllegalArgumentException e) {
            throw fields.invalid("payload", "is not Base64");
        }
    }

    private LastValue.@Nullable Snapshot newestMessage(TopicSelector selector, String preferred) {
        TopicWatch.Session session = watch.renew();
        session.recalled()
                .copy()
                .completeOnTimeout(null, RECALL_SECONDS, TimeUnit.SECONDS)
                .join();
        return Optional.ofNullable(session.values().get(preferred))
                .filter(value -> selector.test(value.topic()))
                .or(() -> session.values().newest(selector))
                .map(value -> value.snapshot(LastValue.MAX_PAYLOAD_BYTES, node))
                .orElse(null);
    }

    /** Newest first. A quiet topic on a busy node has only its last value, which is of no use if it was cut short. */
    private List<Message> recentMessages(List<String> topics, List<String> exclude, int most, LastValue.Snapshot last) {
        List<Message> found = watch.lastLogged(topics, exclude).stream()
                .limit(most)
                .map(logged -> logged.toMessage("example", null, node))
                .toList();
        return found.isEmpty() && last.size() == last.message().payload().length ? List.of(last.message()) : found;
    }

    private static List<Sample> samples(List<Message> messages, Function<Entry, ShapingPreview> shaping) {
        List<Sample> samples = new ArrayList<>();
        int room = MAX_RECORDS;
        for (int i = 0; i < messages.size() && room > 0; i++) {
            Message message = messages.get(i);
            List<ShapingPreview.Outcome> records =
                    shaping.apply(message).outcomes().stream().limit(room).toList();
            samples.add(new Sample(message.topic(), Instant.ofEpochMilli(message.time()), records));
            room -= records.size();
        }
        return samples;
    }

    private @Nullable Event newestEvent(List<String> types) {
        return broker.recentEvents().stream()
                .filter(event -> types.contains(event.type().name()))
                .findFirst()
                .orElse(null);
    }

    private static List<Binding> bind(
            Statement statement, Function<String, Placeholder> names, @Nullable DataRecord record) {
        Payload payload = record == null ? null : record.payload();
        return statement.tokens().stream()
                .filter(token -> token.kind() == Token.Kind.PLACEHOLDER)
                .map(Token::text)
                .distinct()
                .limit(MAX_BINDINGS)
                .map(names)
                .map(placeholder -> binding(
                        placeholder, record == null || payload == null ? null : placeholder.value(record, payload)))
                .toList();
    }

    private static Binding binding(Placeholder placeholder, @Nullable Object value) {
        String type = Units.show(placeholder.type());
        if (placeholder.type() == Placeholder.Type.PAYLOAD_FIELD && value != null) {
            type = value instanceof Number ? "number" : value instanceof Boolean ? "boolean" : "text";
        }
        String text = value == null ? null : Values.text(value);
        if (text != null && text.codePointCount(0, text.length()) > MAX_VALUE_CHARACTERS) {
            text = text.substring(0, text.offsetByCodePoints(0, MAX_VALUE_CHARACTERS)) + "...";
        }
        return new Binding(placeholder.name(), type, text);
    }
}
