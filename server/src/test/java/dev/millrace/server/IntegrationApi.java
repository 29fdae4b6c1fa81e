package dev.millrace.server;

import dev.millrace.server.internal.Json;
import dev.millrace.testkit.Database;
import dev.millrace.testkit.MillraceProcess;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One integration, as a client of the API sees it. */
public record IntegrationApi(MillraceProcess node, String name) {
    static final String ALL = "/api/integrations";

    /** Its topic is its name, unless the fields say otherwise. They alternate keys and values. */
    public static IntegrationApi create(MillraceProcess node, String name, Object... fields) {
        node.api().post(ALL, body(name, fields)).orFail();
        return new IntegrationApi(node, name);
    }

    /** With a new table of its name, whose one column takes each payload. The table has no key. */
    public static IntegrationApi withTable(
            MillraceProcess node, Database database, String name, String type, Object... fields) {
        database.execute("CREATE TABLE " + name + " (v " + type + ")");
        Stream<Object> usual = Stream.of("to", database.uri(), "sql", "INSERT INTO " + name + " VALUES (${payload})");
        return create(node, name, Stream.concat(usual, Stream.of(fields)).toArray());
    }

    public static String body(String name, Object... fields) {
        return object("name", name, "topics", List.of(name))
                .setAll(object(fields))
                .toString();
    }

    private static ObjectNode object(Object... fields) {
        ObjectNode json = Json.MAPPER.createObjectNode();
        for (int i = 0; i < fields.length; i += 2) {
            json.set((String) fields[i], Json.MAPPER.valueToTree(fields[i + 1]));
        }
        return json;
    }

    public String path() {
        return ALL + "/" + name;
    }

    public void publish(String... payloads) {
        Publishing.publish(node, name, payloads);
    }

    public void edit(Object... fields) {
        node.api().put(path(), object(fields).toString()).orFail();
    }

    public JsonNode read() {
        return node.api().get(path()).orFail();
    }

    public JsonNode status() {
        return read().get("status");
    }

    public List<JsonNode> events() {
        return items("/events");
    }

    /** Newest first. */
    public List<String> eventTypes() {
        return events().stream().map(event -> event.get("type").asString()).toList();
    }

    public List<JsonNode> deadLetters() {
        return items("/dead-letters");
    }

    private List<JsonNode> items(String list) {
        return node.api().get(path() + list).orFail().get("items").valueStream().toList();
    }

    public JsonNode await(String what, Predicate<JsonNode> condition) {
        AtomicReference<JsonNode> last = new AtomicReference<>();
        node.process().awaitUntil(name + " to be " + what, () -> condition.test(last.updateAndGet(old -> status())));
        return last.get();
    }

    public JsonNode awaitState(String state) {
        return await(state, status -> status.get("state").asString().equals(state));
    }

    /** Until everything that was acknowledged is behind it, and no replay or retry is left. */
    public JsonNode awaitCaughtUp() {
        return await(
                "caught up",
                status -> status.get("state").asString().equals("running")
                        && status.get("lag").asLong(-1) == 0
                        && status.get("replays").asInt() == 0
                        && !status.get("retrying").asBoolean());
    }

    /** The first column of the table of its name, once it has caught up. */
    public List<String> awaitValues(Database database) {
        awaitCaughtUp();
        return database.column("TABLE " + name);
    }

    public JsonNode retry() {
        node.api().post(path() + "/dead-letters/retry", "").orFail();
        return awaitCaughtUp();
    }

    public void replay(Instant since) {
        node.api()
                .post(path() + "/replay", object("since", since.toString()).toString())
                .orFail();
    }
}
