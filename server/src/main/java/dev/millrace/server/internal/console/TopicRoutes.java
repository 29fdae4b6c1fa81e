package dev.millrace.server.internal.console;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.broker.internal.BrokerNode;
import dev.millrace.broker.internal.codec.Content;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.message.TopicFilter;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.server.internal.Failures;
import dev.millrace.server.internal.NotFoundException;
import dev.millrace.server.internal.http.Allow;
import dev.millrace.server.internal.http.Requests;
import dev.millrace.server.internal.http.Routes;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The topic tree, last values and retained messages. */
final class TopicRoutes implements Routes {
    private static final int MAX_ROWS = 500;
    private static final int MAX_OPEN = 10_000;
    private static final int PREVIEW_BYTES = 160;
    private static final int CLEAR_SECONDS = 30;

    private final TopicWatch watch;
    private final BrokerNode broker;
    private final String node;

    record Row(
            String topic,
            String name,
            int depth,
            int children,
            int topics,
            long messages,
            boolean retained,
            @Nullable Preview last) {}

    record Preview(Instant time, String payload, boolean isBase64, int size) {}

    record Tree(int topics, int total, int offset, List<Row> rows, boolean loading, boolean full, int found) {}

    record Detail(
            long messages,
            @Nullable MessageView last,
            @Nullable MessageView retained) {}

    TopicRoutes(TopicWatch watch, BrokerNode broker, String node) {
        this.watch = watch;
        this.broker = broker;
        this.node = node;
    }

    @Override
    public void addTo(RoutesConfig routes) {
        routes.post("/api/topics/tree", request -> request.json(tree(Requests.fields(request))), Allow.VIEWER);
        routes.get("/api/topics/last", request -> request.json(detail(topic(request))), Allow.VIEWER);
        routes.delete(
                "/api/topics/retained",
                request -> {
                    clear(topic(request));
                    request.status(HttpStatus.NO_CONTENT);
                },
                Allow.ADMIN);
    }

    private static String topic(Context request) {
        return QueryParameters.topic(QueryParameters.of(request));
    }

    private Tree tree(Fields fields) {
        List<String> open = fields.texts("open", List.of());
        String search = fields.text("search", "");
        String find = fields.verbatim("find");
        int offset = fields.integer("offset", 0, 0, Integer.MAX_VALUE);
        int limit = fields.integer("limit", 100, 1, MAX_ROWS);
        fields.rejectUnknown();
        if (open.size() > MAX_OPEN) {
            throw fields.invalid("open", "must hold at most " + MAX_OPEN + " branches");
        }
        TopicWatch.Session session = watch.renew();
        boolean loading = !session.recalled().isDone();
        TopicTree.Window window = fields.blaming("search", () -> session.tree().window(open, search, offset, limit));
        Set<String> retained = broker.retainedAmong(
                window.lines().stream().map(TopicTree.Line::topic).toList());
        List<Row> rows = window.lines().stream()
                .map(line -> row(line, retained.contains(line.topic())))
                .toList();
        int found = find == null ? -1 : session.tree().placeOf(find, open, search);
        return new Tree(window.topics(), window.total(), offset, rows, loading, window.full(), found);
    }

    private Row row(TopicTree.Line line, boolean retained) {
        Preview preview = null;
        if (line.value() != null) {
            MessageView last = MessageView.of(line.value().snapshot(PREVIEW_BYTES, node));
            preview = new Preview(last.time(), last.payload(), last.isBase64(), last.size());
        }
        return new Row(
                line.topic(),
                line.name(),
                line.depth(),
                line.children(),
                line.topics(),
                line.messages(),
                retained,
                preview);
    }

    private Detail detail(String topic) {
        LastValue value = watch.renew().values().get(topic);
        LastValue.Snapshot last = value == null ? null : value.snapshot(LastValue.MAX_PAYLOAD_BYTES, node);
        MessageView retained = broker.retained(TopicFilter.parse(topic), "").stream()
                .map(message -> MessageView.of(message, message.payload().length))
                .findFirst()
                .orElse(null);
        return last == null
                ? new Detail(0, retained, retained)
                : new Detail(last.count(), MessageView.of(last), retained);
    }

    /** As any client would, so that subscribers and integrations learn of it. */
    private void clear(String topic) {
        if (broker.retainedAmong(List.of(topic)).isEmpty()) {
            throw new NotFoundException("The topic " + quote(topic) + " retains no message.");
        }
        Client operator = new Client(null, OperatorAccess.NAME, null);
        Message empty =
                new Message("", 0, node, operator, topic, Content.NO_BYTES, 1, true, MessageProperties.NONE, null);
        try {
            broker.publish(empty).orTimeout(CLEAR_SECONDS, TimeUnit.SECONDS).join();
        } catch (CompletionException e) {
            throw new MillraceException("The retained message may not have been cleared: " + Failures.reason(e), e);
        }
    }
}
