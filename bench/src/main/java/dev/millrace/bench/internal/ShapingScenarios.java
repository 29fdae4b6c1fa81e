package dev.millrace.bench.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.testkit.Database;
import dev.millrace.testkit.MillraceProcess;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import tools.jackson.databind.json.JsonMapper;

/** What shaping costs, beside a template that stores each message as it is. */
final class ShapingScenarios {
    private static final int TAGS = 10;
    private static final int KEYS = 10_000;

    private static final Flow PLAIN = new Flow(
            "client_id text, topic text, qos integer, retain boolean, payload text, ts bigint",
            "${clientId}, ${topicName}, ${qos}, ${retain}, ${payload}, ${ts}",
            Map.of(),
            Landing.SEQUENCE_IN_PAYLOAD,
            1);

    /** Every reading passes, so that both sides write as many rows. */
    private static final Flow FILTERED = new Flow(
            "publisher integer, seq bigint, temperature double precision, humidity integer",
            "${columns.publisher}, ${columns.seq}, ${columns.temperature}, ${columns.humidity}",
            Map.of(
                    "where",
                    "payload.temperature > 10",
                    "columns",
                    Map.of(
                            "publisher",
                            "payload.pub",
                            "seq",
                            "payload.seq",
                            "temperature",
                            "payload.temperature",
                            "humidity",
                            "payload.humidity")),
            "seq",
            1);

    private static final Flow SPLIT = new Flow(
            "time timestamptz, tag text, value bigint",
            "${time}, ${item.id}, ${item.v}",
            Map.of("each", "payload.values", "where", "item.q", "time", "item.t"),
            "value",
            TAGS);

    /** Each topic is a key. */
    private static final Flow LATEST =
            new Flow(PLAIN.columns(), PLAIN.values(), Map.of("latest", "newest"), PLAIN.sequence(), 1);

    private final int rows;

    /** @param sequence SQL for the sequence number of a row's message */
    private record Flow(
            String columns, String values, Map<String, Object> shaping, String sequence, int rowsOfAMessage) {}

    ShapingScenarios(Setup setup) {
        rows = setup.size(1_000_000);
    }

    List<Scenario> all() {
        return Stream.of(true, false)
                .flatMap(postgres -> Stream.of(
                        scenario("where", "where with four columns", FILTERED, postgres),
                        scenario("each", "each over ten tags", SPLIT, postgres),
                        scenario("latest", "latest over 10,000 keys", LATEST, postgres)))
                .toList();
    }

    private Scenario scenario(String name, String title, Flow flow, boolean postgres) {
        return new Scenario(
                name + (postgres ? "-postgres" : "-duckdb"),
                "First publish to last row in " + (postgres ? "PostgreSQL" : "the embedded database") + ", by " + title,
                Unit.ROWS,
                List.of(
                        new Entrant("Shaped", resources -> landing(resources, flow, postgres)),
                        new Entrant("Plain template", resources -> landing(resources, PLAIN, postgres))));
    }

    private Landing landing(Resources resources, Flow flow, boolean postgres) {
        MillraceProcess node = Brokers.millrace(resources).start();
        String create = "CREATE TABLE landed (" + flow.columns() + ")";
        Map<String, Object> integration = new HashMap<>(flow.shaping());
        integration.putAll(Map.of(
                "name",
                "landed",
                "topics",
                List.of("load/#"),
                "to",
                "embedded",
                "sql",
                "INSERT INTO landed VALUES (" + flow.values() + ")"));
        Database database = postgres ? LandingPlaces.postgres(resources) : null;
        if (database == null) {
            node.api()
                    .post("/api/sql/write", JsonMapper.shared().writeValueAsString(Map.of("sql", create)))
                    .orFail();
        } else {
            database.execute(create);
            integration.put("to", database.uri());
        }
        node.api()
                .post("/api/integrations", JsonMapper.shared().writeValueAsString(integration))
                .orFail();
        ToLongFunction<String> query = database == null ? node.api()::number : database::number;
        Landing landing = new Landing(
                node.mqttPort(),
                rows / flow.rowsOfAMessage(),
                new Landing.Destination(
                        node.process(),
                        () -> node.api()
                                        .get("/api/integrations/landed")
                                        .orFail()
                                        .at("/status/processed")
                                        .asLong()
                                / flow.rowsOfAMessage(),
                        totals -> {
                            totals.requireIn("landed", flow.sequence(), query);
                            if (flow.equals(LATEST)) {
                                requireNewest(query);
                            }
                        }));
        if (flow.equals(LATEST)) {
            return landing.subtopics(KEYS / Landing.PUBLISHERS);
        }
        return flow.rowsOfAMessage() == 1 ? landing : landing.splitting((publisher, sequence) -> batch(sequence), TAGS);
    }

    private static void requireNewest(ToLongFunction<String> query) {
        long wrong = query.applyAsLong(
                "SELECT count(*) FROM (SELECT topic, max(" + PLAIN.sequence()
                        + ") AS seq FROM landed GROUP BY topic) AS sent"
                        + " FULL JOIN newest ON _topic = topic AND newest.seq = sent.seq WHERE _topic IS NULL OR topic IS NULL");
        if (wrong > 0) {
            throw new IllegalStateException(wrong + " rows of newest are missing, or are not the last of their topic");
        }
    }

    private static byte[] batch(long sequence) {
        StringBuilder json = new StringBuilder("{\"values\":[");
        long now = System.currentTimeMillis();
        for (int tag = 0; tag < TAGS; tag++) {
            json.append(tag == 0 ? "" : ",")
                    .append("{\"id\":\"Line.Tag")
                    .append(tag)
                    .append("\",\"v\":")
                    .append(sequence)
                    .append(",\"q\":true,\"t\":")
                    .append(now)
                    .append('}');
        }
        return json.append("]}").toString().getBytes(UTF_8);
    }
}
