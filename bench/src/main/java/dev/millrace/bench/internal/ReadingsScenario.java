package dev.millrace.bench.internal;

import dev.millrace.bench.internal.Landing.Destination;
import dev.millrace.bench.internal.Landing.Totals;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.load.Load;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.json.JsonMapper;

/**
 * Announced devices beside the same messages with discovery off. A node with devices has the default settings, so it
 * writes {@code messages} as well as {@code readings}, and both are waited for.
 */
final class ReadingsScenario {
    private static final List<String> ONE_SENSOR = List.of("seq");
    private static final List<String> THREE_SENSORS = List.of("seq", "temperature", "humidity");
    private static final int MANY = 5000;
    private static final int FEW = 500;

    private final int messages;

    ReadingsScenario(Setup setup) {
        messages = setup.size(500_000);
    }

    Scenario scenario() {
        return new Scenario(
                "readings",
                "First publish to last reading in the embedded database",
                Unit.MESSAGES,
                List.of(
                        new Entrant("5,000 devices", resources -> devices(resources, MANY, ONE_SENSOR)),
                        new Entrant("Plain history", this::history),
                        new Entrant("500 devices", resources -> devices(resources, FEW, ONE_SENSOR)),
                        new Entrant("5,000 with 3 sensors", resources -> devices(resources, MANY, THREE_SENSORS))));
    }

    Scenario rollup() {
        return new Scenario(
                "readings-rollup",
                "The same from 5,000 devices with 3 sensors, with the default rollup",
                Unit.MESSAGES,
                List.of(
                        new Entrant("With readings_1h", resources -> devices(resources, MANY, THREE_SENSORS)),
                        new Entrant("Without", resources -> devices(resources, MANY, THREE_SENSORS, "[]"))));
    }

    private Trial history(Resources resources) {
        MillraceProcess node = resources
                .own(MillraceProcess.create())
                .setting("broker.discovery", "false")
                .start();
        Destination destination = new Destination(
                node.process(),
                () -> node.api().number("SELECT count(*) FROM messages"),
                totals -> checkMessages(node, totals));
        return new Landing(node.mqttPort(), messages, destination).subtopics(MANY / Landing.PUBLISHERS);
    }

    private Trial devices(Resources resources, int devices, List<String> sensors) {
        return devices(resources, devices, sensors, "null");
    }

    private Trial devices(Resources resources, int devices, List<String> sensors, String rollups) {
        MillraceProcess node = resources
                .own(MillraceProcess.create())
                .config("history: {exclude: ['homeassistant/#'], rollups: " + rollups + "}")
                .start();
        int each = devices / Landing.PUBLISHERS;
        for (int index = 0; index < each; index++) {
            announce(node, index, sensors);
        }
        String committed =
                "SELECT least(count(*) // " + sensors.size() + ", (SELECT count(*) FROM messages)) FROM readings";
        Destination destination =
                new Destination(node.process(), () -> node.api().number(committed), totals -> {
                    checkMessages(node, totals);
                    totals.requireIn("readings WHERE entity = 'seq'", "value", node.api()::number);
                });
        return new Landing(node.mqttPort(), messages, destination).subtopics(each);
    }

    /** Gives each publisher one more device. */
    private static void announce(MillraceProcess node, int index, List<String> sensors) {
        Load.to(node.mqttPort())
                .publishers(Landing.PUBLISHERS)
                .messagesEach(1)
                .topics(publisher -> "homeassistant/device/" + publisher + "-" + index + "/config")
                .payloads((publisher, sequence) -> config(publisher, index, sensors))
                .run()
                .orFail();
    }

    private static byte[] config(int publisher, int index, List<String> sensors) {
        Map<String, Object> components = new LinkedHashMap<>();
        sensors.forEach(field -> components.put(
                field, Map.of("platform", "sensor", "value_template", "{{ value_json." + field + " }}")));
        return JsonMapper.shared()
                .writeValueAsBytes(Map.of(
                        "device",
                        Map.of("identifiers", publisher + "-" + index),
                        "state_topic",
                        "load/" + publisher + "/state/" + index,
                        "components",
                        components));
    }

    private static void checkMessages(MillraceProcess node, Totals totals) {
        totals.requireIn("messages", Landing.SEQUENCE_IN_PAYLOAD, node.api()::number);
    }
}
