package dev.millrace.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.hivemq.client.mqtt.datatypes.MqttQos;
import com.hivemq.client.mqtt.mqtt5.Mqtt5BlockingClient;
import com.hivemq.client.mqtt.mqtt5.Mqtt5Client;
import com.hivemq.client.mqtt.mqtt5.exceptions.Mqtt5PubAckException;
import com.hivemq.client.mqtt.mqtt5.exceptions.Mqtt5SubAckException;
import com.hivemq.client.mqtt.mqtt5.message.publish.puback.Mqtt5PubAckReasonCode;
import dev.millrace.testkit.DeviceSamples;
import dev.millrace.testkit.DeviceSamples.Sample;
import dev.millrace.testkit.Finished;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.Mosquitto;
import dev.millrace.testkit.MosquittoClients;
import dev.millrace.testkit.Ports;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each profile, with a real client on the real jar. */
class ProfilesIT {
    /** Other devices of the same kinds, and the two lines that a device sends outside its profile. */
    private static final Pattern NOT_ITS_OWN =
            Pattern.compile("(cmnd|panel-7|shellyplusht.*|tele/(tasmota_2CA001|tasmota_D18B20|sonoff_old))/.*");

    private static final Map<String, String> FORBIDDEN = Map.of(
            "command", "cmnd/boiler/POWER",
            "neighbour", "boiler/status",
            "shelly", "shellies/boiler/relay/0/command",
            "tasmota", "tele/boiler/SENSOR",
            "config", "homeassistant/sensor/boiler/temperature/config",
            "sparkplug", "spBv1.0/plant-a/DDATA/edge-2/boiler");

    @AutoClose
    private static final MillraceProcess NODE = MillraceProcess.create().setting("broker.allow_anonymous", "false");

    @BeforeAll
    static void start() {
        NODE.start();
    }

    @ParameterizedTest
    @CsvSource({
        "shelly,      shellyplus1pm-0a1b2c3d4e5f, shelly-gen2, shellyplus1pm-0a1b2c3d4e5f/rpc, ''",
        "shelly_gen1, shelly1pm-7A11C0DE42F0,     shelly-gen1, shellies/shelly1pm-7A11C0DE42F0/relay/0/command, ''",
        "esphome,     shed-node,                  esphome,     esphome/ping/shed-node, ''",
        "tasmota,     tasmota_5C0FFE,             tasmota,     cmnd/tasmota_5C0FFE/#, ''",
        "zigbee2mqtt, zigbee2mqtt,                zigbee2mqtt, homeassistant/#, config",
        "sparkplug,   edge-1,                     sparkplug-b, spBv1.0/plant-a/NCMD/edge-1, ''",
        "device,      rtl_433,                    rtl_433,     rtl_433/#, ''",
        "integration, grafana,                    '',          '#', ''",
        "full,        admin,                      home-assistant, '#', .*"
    })
    void aDeviceReportsAsItselfAndDoesNothingElse(
            String profile, String name, String kind, String ownFilter, String alsoGranted) {
        NODE.api()
                .post(
                        "/api/broker/logins",
                        "{\"name\": \"%s\", \"password\": \"secret\", \"profile\": \"%s\"}".formatted(name, profile))
                .orFail();
        Mqtt5BlockingClient client = Mqtt5Client.builder()
                .serverHost(Ports.HOST)
                .serverPort(NODE.mqttPort())
                .simpleAuth()
                .username(name)
                .password("secret".getBytes(UTF_8))
                .applySimpleAuth()
                .buildBlocking();
        client.connect();
        List<String> taken = new ArrayList<>();
        BiConsumer<Sample, Boolean> expect = (sample, allowed) -> {
            assertThat(publish(client, sample)).as(sample.topic()).isEqualTo(allowed);
            if (allowed) {
                taken.add(sample.topic());
            }
        };

        List<Sample> samples = kind.isEmpty() ? List.of() : DeviceSamples.of(kind);
        samples.forEach(sample ->
                expect.accept(sample, !NOT_ITS_OWN.matcher(sample.topic()).matches()));
        FORBIDDEN.forEach((what, topic) -> expect.accept(probe(topic), what.matches(alsoGranted)));
        for (String lookalike : List.of("%sx/a", "tele/%sx/a", "shellies/%sx/a", "spBv1.0/plant-a/NDATA/%sx")) {
            expect.accept(probe(lookalike.formatted(name)), profile.equals("full"));
        }
        assertThat(subscribe(client, ownFilter)).isTrue();
        for (String filter : List.of("#", "+/#", "cmnd/boiler/#", "spBv1.0/#", "$share/group/#", name + "x/#")) {
            assertThat(subscribe(client, filter)).as(filter).isEqualTo(ownFilter.equals("#"));
        }
        client.disconnect();

        new IntegrationApi(NODE, "messages").awaitCaughtUp();
        assertThat(NODE.api().column("SELECT topic FROM messages WHERE username = '" + name + "'"))
                .containsExactlyInAnyOrderElementsOf(taken);
    }

    @Test
    void theUsersOfAFileFromMosquittoConnectWithTheirOldPasswords(@TempDir Path directory) {
        Path passwords = Mosquitto.passwordFile(directory, "pump", "old: password");
        NODE.cli("login", "import", passwords.toString(), "--profile", "device")
                .run()
                .orFail();
        Function<String, Finished> publish = password -> MosquittoClients.publish(
                NODE.mqttPort(), "-u", "pump", "-P", password, "-t", "pump/flow", "-m", "3", "-q", "1");

        assertThat(publish.apply("guess").status()).isNotZero();
        publish.apply("old: password").orFail();

        assertThat(NODE.awaitNumber("SELECT count(*) FROM messages WHERE username = 'pump'", 1))
                .isEqualTo(1);
    }

    private static Sample probe(String topic) {
        return new Sample("", topic, "{}".getBytes(UTF_8), false);
    }

    private static boolean publish(Mqtt5BlockingClient client, Sample sample) {
        try {
            client.publishWith()
                    .topic(sample.topic())
                    .payload(sample.payload())
                    .qos(MqttQos.AT_LEAST_ONCE)
                    .send();
            return true;
        } catch (Mqtt5PubAckException refused) {
            assertThat(refused.getMqttMessage().getReasonCode()).isEqualTo(Mqtt5PubAckReasonCode.NOT_AUTHORIZED);
            return false;
        }
    }

    private static boolean subscribe(Mqtt5BlockingClient client, String filter) {
        try {
            client.subscribeWith().topicFilter(filter).send();
            return true;
        } catch (Mqtt5SubAckException refused) {
            return false;
        }
    }
}
