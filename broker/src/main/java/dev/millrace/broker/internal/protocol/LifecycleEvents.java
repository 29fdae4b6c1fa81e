package dev.millrace.broker.internal.protocol;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.broker.internal.access.Access.Refusal;
import dev.millrace.broker.internal.access.Permissions;
import dev.millrace.broker.internal.codec.Packet.Connect;
import dev.millrace.broker.internal.codec.Packet.Filter;
import dev.millrace.broker.internal.codec.Packet.Request;
import dev.millrace.broker.internal.codec.ProtocolVersion;
import dev.millrace.broker.internal.codec.Reason;
import dev.millrace.broker.internal.journal.BrokerJournal;
import dev.millrace.broker.internal.journal.StateChange.Occurred;
import dev.millrace.broker.internal.state.Drop;
import dev.millrace.broker.internal.state.Drops;
import dev.millrace.core.internal.Printable;
import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.Event;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * Writes lifecycle events to the log, and tells the operator of those that are failures. Anyone can cause a failure,
 * so those are throttled and their text is cut short.
 */
final class LifecycleEvents {
    private static final Logger LOG = LoggerFactory.getLogger(LifecycleEvents.class);
    private static final int MAX_FAILURE_CHARACTERS = 256;
    private static final int RECENT_PER_TYPE = 100;

    enum Action {
        PUBLISH,
        SUBSCRIBE
    }

    private final BrokerJournal journal;
    private final Drops drops;
    private final InstantSource clock;
    private final ReportThrottle authentication = new ReportThrottle();
    private final ReportThrottle authorization = new ReportThrottle();
    private final ReportThrottle connection = new ReportThrottle();
    private final ReportThrottle warnings = new ReportThrottle();
    private final List<ReportThrottle> throttles = List.of(authentication, authorization, connection, warnings);
    private final Map<Event.Type, Deque<Occurred>> recent = new EnumMap<>(Event.Type.class);

    LifecycleEvents(BrokerJournal journal, Drops drops, InstantSource clock) {
        this.journal = journal;
        this.drops = drops;
        this.clock = clock;
    }

    void connected(EventSubject peer, Connect connect) {
        ObjectNode details = details()
                .put("cleanStart", connect.cleanStart())
                .put("keepAlive", connect.keepAliveSeconds())
                .put("protocolVersion", connect.version().level())
                .put("sessionExpiryInterval", connect.sessionExpirySeconds());
        write(clock.millis(), Event.Type.CLIENT_CONNECTED, peer, details);
    }

    void disconnected(EventSubject peer, String reason) {
        write(clock.millis(), Event.Type.CLIENT_DISCONNECTED, peer, details().put("disconnectReason", reason));
    }

    void subscribed(EventSubject peer, List<Request> requests) {
        ObjectNode details = details();
        ArrayNode subscriptions = details.putArray("subscriptions");
        for (Request request : requests) {
            ObjectNode subscription = describe(subscriptions, request.filter()).put("qos", request.qos());
            if (request.identifier() != 0) {
                subscription.put("subscriptionId", request.identifier());
            }
            subscription
                    .putObject("options")
                    .put("noLocal", request.noLocal())
                    .put("retainAsPublish", request.retainAsPublished())
                    .put("retainHandling", request.retainHandling().name());
        }
        write(clock.millis(), Event.Type.CLIENT_SUBSCRIBED, peer, details);
    }

    void unsubscribed(EventSubject peer, List<Filter> filters) {
        ObjectNode details = details();
        ArrayNode subscriptions = details.putArray("subscriptions");
        filters.forEach(filter -> describe(subscriptions, filter));
        write(clock.millis(), Event.Type.CLIENT_UNSUBSCRIBED, peer, details);
    }

    /** The version is null for one who does not speak MQTT. */
    void authenticationFailed(EventSubject peer, @Nullable ProtocolVersion version, Refusal refusal) {
        ObjectNode details = version == null ? details() : details().put("protocolVersion", version.level());
        details.put("reason", refusal.name());
        fail(
                authentication,
                Event.Type.CLIENT_AUTHENTICATION_FAILED,
                peer,
                details,
                () -> "Refused " + peer + ": " + refusal.explanation());
    }

    void authorizationFailed(EventSubject peer, Action action, String topic, Permissions permissions) {
        String verb = action.name().toLowerCase(Locale.ROOT);
        ObjectNode details = details().put("action", verb).put("topic", shortened(topic));
        fail(authorization, Event.Type.CLIENT_AUTHORIZATION_FAILED, peer, details, () -> {
            String why = action == Action.PUBLISH && SystemTopics.isReserved(topic)
                    ? "That topic is the broker's own"
                    : "Its rules: " + Printable.escape(permissions.toString());
            return "Did not let " + peer + " " + verb + " to " + quote(topic) + ". " + why;
        });
    }

    void connectionFailed(EventSubject peer, Reason reason, String explanation) {
        String code = reason == Reason.KEEP_ALIVE_TIMEOUT ? "CONNECT_TIMEOUT" : reason.name();
        ObjectNode details = details().put("reason", code).put("explanation", shortened(explanation));
        fail(
                connection,
                Event.Type.CLIENT_CONNECTION_FAILED,
                peer,
                details,
                () -> "Refused " + peer + ": " + explanation);
    }

    /** Only for the operator: the event is the disconnection that follows. */
    void cutOff(EventSubject peer, Reason reason, String explanation) {
        warnings.submit(leftOut -> warn("Disconnected " + peer + " (" + reason + "): " + explanation, leftOut));
    }

    /** Only for the operator. */
    void refusedSubscription(EventSubject peer, Filter filter, String explanation) {
        warnings.submit(leftOut -> warn(
                "Did not let " + peer + " subscribe to " + quote(filter.toString()) + ": " + explanation, leftOut));
    }

    /** Only for the operator. */
    void refusedPublish(EventSubject peer, String explanation) {
        warnings.submit(leftOut -> warn("Refused a message from " + peer + ": " + explanation, leftOut));
    }

    void tick(int millis) {
        throttles.forEach(throttle -> throttle.tick(millis));
    }

    void flush() {
        throttles.forEach(ReportThrottle::flush);
    }

    private void fail(
            ReportThrottle throttle, Event.Type type, EventSubject peer, ObjectNode details, Supplier<String> warning) {
        long time = clock.millis();
        throttle.submit(leftOut -> {
            if (leftOut > 0) {
                details.put("omitted", leftOut);
            }
            Client client = peer.client();
            Client brief = new Client(shortened(client.id()), shortened(client.username()), client.certificateCn());
            write(time, type, new EventSubject(brief, peer.sessionId(), peer.address()), details);
            warn(warning.get(), leftOut);
        });
    }

    private void write(long time, Event.Type type, EventSubject peer, ObjectNode details) {
        Occurred event = new Occurred(time, type, peer.client(), peer.sessionId(), peer.address(), details.toString());
        remember(event);
        if (journal.log().full()) {
            drops.count(Drop.LOG_FULL, 1, type.name());
        } else {
            journal.append(event);
        }
    }

    /** Only failures have their text cut short, so of the others one is kept. */
    private void remember(Occurred event) {
        Deque<Occurred> latest = recent.computeIfAbsent(event.type(), type -> new ArrayDeque<>());
        latest.addFirst(event);
        if (latest.size() > (event.type().isFailure() ? RECENT_PER_TYPE : 1)) {
            latest.removeLast();
        }
    }

    List<Occurred> recent() {
        return recent.values().stream()
                .flatMap(Deque::stream)
                .sorted(Comparator.comparingLong(Occurred::time).reversed())
                .toList();
    }

    /** The listeners' explanations are whole sentences, and the protocol's are not. */
    private static void warn(String text, long leftOut) {
        String sentence = text.endsWith(".") ? text : text + ".";
        LOG.warn("{}{}", sentence, leftOut == 0 ? "" : " (" + leftOut + " more like this were left out.)");
    }

    private static ObjectNode details() {
        return JsonNodeFactory.instance.objectNode();
    }

    private static ObjectNode describe(ArrayNode subscriptions, Filter filter) {
        ObjectNode subscription =
                subscriptions.addObject().put("topicFilter", filter.topics().toString());
        return filter.shareName() == null ? subscription : subscription.put("shareName", filter.shareName());
    }

    private static @Nullable String shortened(@Nullable String text) {
        if (text == null || text.codePointCount(0, text.length()) <= MAX_FAILURE_CHARACTERS) {
            return text;
        }
        return text.substring(0, text.offsetByCodePoints(0, MAX_FAILURE_CHARACTERS)) + "...";
    }
}
