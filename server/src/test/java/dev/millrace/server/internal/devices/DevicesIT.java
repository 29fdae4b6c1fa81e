package dev.millrace.server.internal.devices;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testkit.Api;
import dev.millrace.testkit.DeviceSamples;
import dev.millrace.testkit.DeviceSamples.Sample;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.MosquittoClients;
import dev.millrace.testkit.MosquittoClients.Subscriber;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class DevicesIT {
    private static MillraceProcess node;
    private static Sender anyone;

    @BeforeAll
    static void start() {
        node = MillraceProcess.create()
                .setting("broker.sparkplug_rebirth", "true")
                .start();
        anyone = Sender.withNewLogin(node, "anyone", "full");
    }

    @AfterAll
    static void stop() {
        anyone.close();
        node.close();
    }

    /** Waits for that many. */
    private static List<String> readings(String where, int count) {
        node.awaitNumber("SELECT count(*) FROM readings WHERE " + where, count);
        return node.api()
                .column("SELECT concat_ws(' | ', device, entity, value, text, unit) FROM readings WHERE " + where);
    }

    private static JsonNode device(String name, Predicate<JsonNode> ready) {
        String path = "/api/devices/homeassistant:" + name;
        node.process().awaitUntil(path, () -> {
            Api.Reply reply = node.api().get(path);
            return reply.status() == 200 && ready.test(reply.json());
        });
        return node.api().get(path).json();
    }

    private static Api.Reply post(String name, String action) {
        return node.api().post("/api/devices/homeassistant:" + name + "/" + action, "");
    }

    @Test
    void theSamplesBecomeReadingsUnderTheirOwnProfiles() {
        Map<String, Sender> senders = new HashMap<>();
        // Zigbee2MQTT's samples have their config last, so it is sent first too.
        Stream.concat(
                        DeviceSamples.of("zigbee2mqtt").stream()
                                .filter(sample -> sample.topic().endsWith("/config")),
                        DeviceSamples.all().stream())
                .forEach(sample -> senderOf(sample, senders).publish(sample.topic(), sample.payload()));
        senders.values().forEach(Sender::close);

        List<String> found = readings("device NOT LIKE 'tank%'", 52);
        assertThat(found)
                .hasSize(52)
                .contains(
                        "shelly1pm-7A11C0DE42F0 | relay 0 | 1.0 | on",
                        "shelly1pm-7A11C0DE42F0 | relay 0 energy | " + 48211 / 60.0 + " | Wh",
                        "shellyplus1pm-0a1b2c3d4e5f | switch:0 voltage | 229.4 | V",
                        "shellyplusht-0a1b2c99aa01 | humidity:0 | 48.3 | %",
                        "tasmota_2CA001 | ENERGY Power 1 | 18.0 | W",
                        "tasmota_D18B20 | DS18B20-1 Temperature | 54.1 | °C",
                        "Shed | Air temperature | 21.5 | °C",
                        "Hall sensor | temperature | 21.37 | °C",
                        "press-2 | Offset | -7.0",
                        "press-2 | Offset | -9.0",
                        "press-2 | Cycles | 1.8446744073709552e+19 | 18446744073709551615");
        assertThat(node.api()
                        .column("SELECT DISTINCT device FROM readings WHERE time < (SELECT min(time) FROM messages)"))
                .as("only Sparkplug's own times are used")
                .containsExactly("press-2");
        assertThat(node.api()
                        .get("/api/devices")
                        .orFail()
                        .get("items")
                        .valueStream()
                        .map(device -> device.get("name").asString() + " by "
                                + device.get("announced_by").asString()))
                .contains(
                        "Freezer by tasmota_5C0FFE",
                        "Shed by shed-node",
                        "Hall sensor by zigbee2mqtt",
                        "press-2 by edge-1");
    }

    private static Sender senderOf(Sample sample, Map<String, Sender> senders) {
        String topic = sample.topic();
        String[] levels = topic.split("/", -1);
        String login = switch (sample.device()) {
            case "shelly-gen1" -> "shelly1pm-7A11C0DE42F0";
            case "shelly-gen2" -> topic.equals("shellies/announce") ? "shellyplus1pm-0a1b2c3d4e5f" : levels[0];
            case "tasmota" -> levels[0].equals("tasmota") ? "tasmota_5C0FFE" : levels[1];
            case "esphome" -> "shed-node";
            case "zigbee2mqtt" -> "zigbee2mqtt";
            case "sparkplug-b" -> "edge-1";
            default -> "";
        };
        String profile = sample.device().replace("-gen1", "_gen1").replaceAll("-gen2|-b$", "");
        return login.isEmpty() || topic.startsWith("cmnd/")
                ? anyone
                : senders.computeIfAbsent(login, name -> Sender.withNewLogin(node, name, profile));
    }

    @ParameterizedTest
    @CsvSource({"tank-a, apply, 3000.0 | mm, anyone", "tank-b, reject, 3.0 | m, tank-b"})
    void anImpostorIsHeldWhileReadingsGoOn(String tank, String decision, String afterwards, String owner) {
        try (Sender sender = Sender.withNewLogin(node, tank, "esphome")) {
            sender.announce(tank, "value", "m");
            assertThat(post(tank, "accept").orFail().get("state").asString()).isEqualTo("accepted");
            anyone.announce(tank, "value | float * 1000", "mm");
            sender.publish(tank + "/state", "2");

            JsonNode held =
                    device(tank, device -> device.at("/entities/0/value").isNumber());
            assertThat(held.at("/entities/0/value").asDouble()).isEqualTo(2);
            assertThat(held.get("client_id").asString()).isEqualTo("client-of-" + tank);
            assertThat(held.at("/review/login").asString()).isEqualTo("anyone");
            assertThat(held.at("/review/changes/0/current").asString()).contains("\"m\"");
            assertThat(held.at("/review/changes/0/proposed").asString()).contains("\"mm\"");
            assertThat(node.process().awaitLine(Sender.configTopic(tank)))
                    .contains("WARN")
                    .containsPattern("login .anyone.*login ." + tank);
            assertThat(node.api().get("/metrics").body()).contains("millrace_devices_reviews 1.0");
            assertThat(post(tank, "review/" + decision + "?revision=stale").status())
                    .isEqualTo(409);

            JsonNode decided = post(
                            tank,
                            "review/" + decision + "?revision="
                                    + held.at("/review/revision").asString())
                    .orFail();
            sender.publish(tank + "/state", "3");

            assertThat(decided.get("review").isNull()).isTrue();
            assertThat(decided.get("announced_by").asString()).isEqualTo(owner);
            assertThat(readings("device = '" + tank + "'", 2))
                    .containsExactly(tank + " | Level | 2.0 | m", tank + " | Level | " + afterwards);
            assertThat(post(tank, "review/" + decision).status()).isEqualTo(409);
        }
    }

    @Test
    void anIgnoredDeviceGivesNoReadingsAndAForgottenOneIsGone() {
        anyone.announce("tank-c", "value", "m");
        post("tank-c", "ignore").orFail();
        anyone.publish("tank-c/state", "1");
        post("tank-c", "accept").orFail();
        anyone.publishAtMostOnce("tank-c/state", "2");

        assertThat(readings("device = 'tank-c'", 1)).containsExactly("tank-c | Level | 2.0 | m");
        assertThat(node.api().delete("/api/devices/homeassistant:tank-c").status())
                .isEqualTo(204);
        assertThat(post("tank-c", "accept").status()).isEqualTo(404);
    }

    @Test
    void aBadConfigIsShownAgainstItsTopicAndItsDevice() {
        anyone.announce("tank-d", "value", "m");
        anyone.publish(Sender.configTopic("tank-d"), "{\"name\": ");

        JsonNode problem =
                device("tank-d", device -> !device.get("problems").isEmpty()).at("/problems/0");
        assertThat(problem.get("topic").asString()).isEqualTo(Sender.configTopic("tank-d"));
        assertThat(problem.get("reason").asString()).contains("JSON");
        assertThat(node.api().get("/api/devices/problems").orFail().get("items"))
                .containsExactly(problem);
        assertThat(node.api().delete("/api/devices/problems").status()).isEqualTo(204);
        assertThat(node.api()
                        .get("/api/devices/summary")
                        .orFail()
                        .get("problems")
                        .asInt())
                .isZero();
    }

    @Test
    void dataWithNoBirthAsksForOne() {
        byte[] data = DeviceSamples.of("sparkplug-b").get(2).payload();
        try (Subscriber commands = MosquittoClients.subscribe(node.mqttPort(), "-t", "spBv1.0/+/NCMD/#")) {
            anyone.publish("spBv1.0/plant-b/NDATA/unborn", data);

            commands.process()
                    .awaitUntil("a rebirth", () -> commands.process().stdout().contains("Node Control/Rebirth"));
            assertThat(commands.process().stdout()).contains("spBv1.0/plant-b/NCMD/unborn");
        }
        assertThat(node.api()
                        .get("/api/devices/sparkplug:plant-b:unborn")
                        .orFail()
                        .at("/counters/unknown_aliases")
                        .asInt())
                .isEqualTo(2);
    }
}
