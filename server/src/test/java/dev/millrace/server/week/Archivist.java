package dev.millrace.server.week;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.hivemq.client.mqtt.datatypes.MqttQos;
import com.hivemq.client.mqtt.mqtt5.Mqtt5BlockingClient;
import com.hivemq.client.mqtt.mqtt5.Mqtt5Client;
import com.hivemq.client.mqtt.mqtt5.exceptions.Mqtt5PubAckException;
import dev.millrace.server.IntegrationApi;
import dev.millrace.testkit.Api;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.Ports;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Imports, renames, recomputes and erases, and knows what that must leave. It has a boiler of its own, under a prefix that the
 * other tables' checks leave out. Each task is only started, so that the week's next steps meet it half done, and is asked for
 * again until the node says that it is done.
 */
final class Archivist {
    static final String BOILER = "homeassistant:boiler";

    private static final String STATE = "homeassistant/boiler/state";
    private static final String CUSTOMER = "homeassistant/customer/letter";
    private static final int IMPORTED_ROWS = 20_000;

    private final MillraceProcess node;

    /** What the boiler has sent, and has not lost to an erasure. Each is read as itself times the factor. */
    private final List<Long> sent = new ArrayList<>();

    private final List<Long> imported = new ArrayList<>();
    private final List<Long> letters = new ArrayList<>();
    private long numbers;
    private long factor = 1;
    private String name = "boiler";
    private BooleanSupplier task = () -> true;
    private CompletableFuture<Boolean> attempt = CompletableFuture.completedFuture(true);

    Archivist(MillraceProcess node) {
        this.node = node;
        announce();
    }

    private void announce() {
        publish("homeassistant/sensor/boiler/config", """
                {"name": "Heat", "stat_t": "%s", "val_tpl": "{{ value | int * %d }}", "unit_of_meas": "J",
                 "dev": {"ids": "boiler", "name": "boiler"}}""".formatted(STATE, factor));
    }

    /** A full log refuses it for a while. */
    private void publish(String topic, String payload) {
        Mqtt5BlockingClient client = Mqtt5Client.builder()
                .serverHost(Ports.HOST)
                .serverPort(node.mqttPort())
                .buildBlocking();
        client.connect();
        node.process().awaitUntil("room for a message", () -> {
            try {
                client.publishWith()
                        .topic(topic)
                        .payload(payload.getBytes(UTF_8))
                        .qos(MqttQos.AT_LEAST_ONCE)
                        .retain(true)
                        .send();
                return true;
            } catch (Mqtt5PubAckException refused) {
                return false;
            }
        });
        client.disconnect();
    }

    private void settleAndSend() {
        if (!attempt.join()) {
            node.process().awaitUntil("a repair to be done", task);
        }
        publish(STATE, Long.toString(++numbers));
        sent.add(numbers);
        publish(CUSTOMER, Long.toString(numbers));
        letters.add(numbers);
    }

    private void start(BooleanSupplier next) {
        task = next;
        attempt = CompletableFuture.supplyAsync(next::getAsBoolean, work -> new Thread(work).start())
                .exceptionally(nodeWentDown -> false);
    }

    /** It may have to wait for another repair, or be cut short by a stop. */
    private static boolean isDone(Api.Reply reply) {
        assertThat(reply.status()).as(reply.body()).isIn(200, 202, 409, 503);
        return reply.status() == 200;
    }

    void importAFile() {
        settleAndSend();
        long yesterday = Instant.now().minus(Duration.ofDays(1)).getEpochSecond();
        StringBuilder file = new StringBuilder("time,device_id,device,entity,value,unit\n");
        for (int row = 0; row < IMPORTED_ROWS; row++) {
            imported.add(- ++numbers);
            file.append("%d,%s,%s,Heat,%d,J\n".formatted(yesterday - row, BOILER, name, -numbers));
        }
        start(() -> {
            Api.Reply reply = node.api().post("/api/import?table=readings", file.toString());
            return isDone(reply) || reply.body().contains("was already imported");
        });
    }

    void rename() {
        settleAndSend();
        name = "Boiler " + numbers;
        String body = PlantSite.json(Map.of("name", name));
        start(() -> isDone(node.api().put("/api/devices/" + BOILER, body)));
    }

    /** The plant's meter too, whose readings must come out the same while more of them land. */
    void recompute() {
        settleAndSend();
        factor++;
        announce();
        start(() -> node.api()
                .get("/api/devices")
                .orFail()
                .get("items")
                .valueStream()
                .allMatch(device -> isDone(
                        node.api().post("/api/devices/" + device.get("id").asString() + "/recompute", "{}"))));
    }

    void erase() {
        settleAndSend();
        Instant cut = Instant.now().truncatedTo(ChronoUnit.MILLIS).plusMillis(1);
        node.process().awaitUntil("the next millisecond", () -> Instant.now().isAfter(cut));
        List.of(sent, imported, letters).forEach(List::clear);
        settleAndSend();
        start(() -> Stream.of(Map.entry("device", BOILER), Map.entry("topic", "homeassistant/customer/#"))
                .allMatch(what -> isDone(node.api()
                        .post(
                                "/api/erase",
                                PlantSite.json(Map.ofEntries(what, Map.entry("before", cut.toString())))))));
    }

    /** First it replays history, which must bring back nothing that was erased or replaced. */
    void check() {
        settleAndSend();
        for (String table : List.of("messages", "readings")) {
            IntegrationApi history = new IntegrationApi(node, table);
            history.awaitCaughtUp();
            history.replay(Instant.EPOCH);
            history.awaitCaughtUp();
        }
        LongSummaryStatistics all = Stream.concat(
                        imported.stream(), sent.stream().map(number -> number * factor))
                .collect(Collectors.summarizingLong(number -> number));
        String figures = "%d %d %d %d".formatted(all.getCount(), all.getMin(), all.getMax(), all.getSum());
        String ofBoiler = " WHERE device_id = '" + BOILER + "'";
        assertThat(node.api()
                        .column("SELECT concat_ws(' ', device, count(*), min(value)::bigint, max(value)::bigint,"
                                + " sum(value)::bigint) FROM readings" + ofBoiler + " GROUP BY device"))
                .containsExactly(name + " " + figures);
        assertThat(node.api()
                        .column("SELECT concat_ws(' ', sum(value_count), min(value_min)::bigint,"
                                + " max(value_max)::bigint, sum(value_sum)::bigint) FROM readings_1h" + ofBoiler))
                .containsExactly(figures);
        assertThat(node.api().column("SELECT device || ' ' || value::bigint FROM latest_readings" + ofBoiler))
                .containsExactly(name + " " + numbers * factor);
        assertThat(payloads(STATE)).isEqualTo(sent);
        assertThat(payloads(CUSTOMER)).isEqualTo(letters);
    }

    private List<Long> payloads(String topic) {
        return node
                .api()
                .column("SELECT payload::bigint FROM messages WHERE topic = '" + topic + "' ORDER BY 1")
                .stream()
                .map(Long::valueOf)
                .toList();
    }
}
