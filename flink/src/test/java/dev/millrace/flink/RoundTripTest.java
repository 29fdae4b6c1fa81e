package dev.millrace.flink;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testkit.Authority;
import dev.millrace.testkit.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** From the sink, through a broker, to the source. */
@ExtendWith(Rig.Shared.class)
class RoundTripTest {
    private final String topic = UUID.randomUUID().toString();

    private List<String> roundTrip(
            MqttSink.Builder<String> sink, MqttSource.Builder<String> source, List<String> sent) {
        var reading = FlinkJob.environment(1, 0);
        Seen seen = Seen.in(FlinkJob.read(reading, source.build()));
        try (FlinkJob reader = FlinkJob.start(reading)) {
            assertThat(write(sink, sent)).isEmpty();
            return seen.await(sent.size());
        }
    }

    private String write(MqttSink.Builder<String> sink, List<String> records) {
        var writing = FlinkJob.withoutCheckpoints(1, 0);
        writing.fromData(records).sinkTo(sink.clientId(topic + "-sink").build());
        return FlinkJob.submit(writing).failure();
    }

    @ParameterizedTest
    @CsvSource({
        "MOSQUITTO, v5, 1", "MOSQUITTO, v3, 2", "MOSQUITTO, v5, 0",
        "MILLRACE, v5, 1", "MILLRACE, v5, 2", "MILLRACE, v3, 0"
    })
    void textArrivesVerbatimAndInOrder(BrokerUnderTest broker, String protocol, int qos) {
        List<String> sent = List.of("{\"a\": 1}", "", " two\r\nlines\0 ", "21.5 °C 🌡", "x".repeat(200_000));

        assertThat(roundTrip(
                        broker.aim(MqttSink.builder(), topic).protocol(protocol).qos(qos),
                        broker.aim(MqttSource.builder(), topic)
                                .protocol(protocol)
                                .qos(qos),
                        sent))
                .isEqualTo(sent);
    }

    @ParameterizedTest
    @EnumSource
    void aSchemaOfTheJobsChoiceCarriesAnyBytes(BrokerUnderTest broker) {
        var latin = new SimpleStringSchema(ISO_8859_1);
        List<String> everyByte =
                List.of(IntStream.range(0, 256).mapToObj(Character::toString).collect(Collectors.joining()));

        assertThat(roundTrip(
                        broker.aim(MqttSink.builder(latin), topic),
                        broker.aim(MqttSource.builder(latin), topic),
                        everyByte))
                .isEqualTo(everyByte);
    }

    @ParameterizedTest
    @EnumSource
    void theEnvelopeNamesEachRecordsOwnTopic(BrokerUnderTest broker) {
        String base = topic;
        var sink = broker.aim(MqttSink.builder(new SimpleStringSchema(ISO_8859_1)), topic)
                .topicPerRecord(record -> record.startsWith("{") ? base + "/\"json\"" : null);
        var source = broker.aim(MqttSource.builder(), topic).topic(topic + "/#").includeTopic(true);

        assertThat(roundTrip(sink, source, List.of("{\"a\":\n1}", "ÿ")))
                .containsExactly(
                        "{\"topic\":\"" + topic + "/\\\"json\\\"\",\"payload\":\"{\\\"a\\\":\\n1}\"}",
                        "{\"topic\":\"" + topic + "\",\"payload\":\"/w==\",\"is_base64\":true}");
    }

    @ParameterizedTest
    @EnumSource
    void aSourceThatStartsLaterGetsTheRetainedMessage(BrokerUnderTest broker) {
        assertThat(write(broker.aim(MqttSink.builder(), topic).retain(true), List.of("old", "new")))
                .isEmpty();

        var environment = FlinkJob.environment(1, 0);
        Seen seen = Seen.in(FlinkJob.read(
                environment, broker.aim(MqttSource.builder(), topic).build()));
        try (FlinkJob job = FlinkJob.start(environment)) {
            assertThat(seen.await(1)).containsExactly("new");
        }
    }

    @ParameterizedTest
    @EnumSource
    void bothEndsSpeakMutualTls(BrokerUnderTest broker, @TempDir Path authorities) throws IOException {
        Path authority = Rig.get().authority.certificate();
        Files.copy(authority, authorities.resolve("5ed36f99.0"));
        Files.writeString(authorities.resolve("README"), "Not a certificate.");

        assertThat(roundTrip(
                        certified(broker, MqttSink.builder()).tlsCa(authority.toString()),
                        certified(broker, MqttSource.builder()).tlsCapath(authorities.toString()),
                        List.of("secret")))
                .containsExactly("secret");
    }

    @ParameterizedTest
    @EnumSource
    void aClientWithoutACertificateIsTurnedAway(BrokerUnderTest broker) {
        var sink = broker.aim(MqttSink.builder(), topic)
                .port(Rig.get().tlsPort(broker))
                .tlsCa(Rig.get().authority.certificate().toString());

        assertThat(write(sink, List.of("x"))).contains("could not connect to the MQTT broker at " + Ports.HOST);
    }

    @Test
    void aBrokerOfAnotherAuthorityIsTrustedOnlyWithoutVerification(@TempDir Path directory) {
        var sink = certified(BrokerUnderTest.MOSQUITTO, MqttSink.builder())
                .tlsCa(Authority.create(directory, "other").certificate().toString());

        assertThat(write(sink, List.of("x"))).contains("could not connect", "no trusted authority");
        assertThat(write(sink.tlsVerify(false), List.of("x"))).isEmpty();
    }

    @Test
    void aWrongPasswordFailsTheJobWithoutBeingShown() {
        var sink = BrokerUnderTest.MILLRACE.aim(MqttSink.builder(), topic).username("job");

        assertThat(write(sink.password("s3cret"), List.of("x"))).isEmpty();
        assertThat(write(sink.password("gu3ss"), List.of("x")))
                .contains("(0x86)")
                .doesNotContain("gu3ss");
    }

    private <B extends MqttBuilder<B>> B certified(BrokerUnderTest broker, B builder) {
        return broker.aim(builder, topic)
                .port(Rig.get().tlsPort(broker))
                .tls(true)
                .tlsCert(Rig.get().client.certificate().toString())
                .tlsKey(Rig.get().client.key().toString());
    }
}
