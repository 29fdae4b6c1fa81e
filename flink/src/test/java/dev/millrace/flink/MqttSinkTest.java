package dev.millrace.flink;

import static dev.millrace.flink.FlinkJob.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testkit.ChildProcess;
import dev.millrace.testkit.Mosquitto;
import dev.millrace.testkit.MosquittoClients;
import dev.millrace.testkit.MosquittoClients.Subscriber;
import dev.millrace.testkit.Ports;
import dev.millrace.testkit.Scratch;
import dev.millrace.testkit.TcpProxy;
import java.util.List;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

@ExtendWith(Rig.Shared.class)
class MqttSinkTest {
    private static final String TIMED_OUT = "within ack_timeout_ms, 100 ms";

    private final String input = UUID.randomUUID().toString();
    private final String output = UUID.randomUUID().toString();
    private Seen passed;

    private MqttSink.Builder<String> sink(int port) {
        return MqttSink.builder().host(Ports.HOST).port(port).topic(output).clientId(output);
    }

    /** A job that gives the sink whatever is {@link #feed fed} to it. */
    private FlinkJob relay(MqttSink.Builder<String> sink, int restarts) {
        var environment = FlinkJob.environment(1, restarts);
        var records = FlinkJob.read(
                environment,
                BrokerUnderTest.MILLRACE.aim(MqttSource.builder(), input).build());
        records.sinkTo(sink.build());
        passed = Seen.in(records);
        return FlinkJob.start(environment);
    }

    private void feed(List<String> records) {
        BrokerUnderTest.MILLRACE.publish(input, 1, records);
    }

    static Stream<Named<UnaryOperator<MqttSink.Builder<String>>>> thresholds() {
        return Stream.of(
                Named.of("batch_records", sink -> sink.batchRecords(10)),
                Named.of("max_bytes", sink -> sink.maxBytes(10)),
                Named.of("linger_ms", sink -> sink.lingerMs(10)));
    }

    @ParameterizedTest
    @MethodSource("thresholds")
    void eachThresholdStartsAFlushThatFailsTheTaskIfItTimesOut(UnaryOperator<MqttSink.Builder<String>> threshold) {
        try (TcpProxy link = TcpProxy.to(BrokerUnderTest.MOSQUITTO.port());
                FlinkJob job = relay(threshold.apply(sink(link.port()).ackTimeoutMs(100)), 0)) {
            link.freeze();

            feed(numbers(0, 10));

            assertThat(job.failure()).contains(TIMED_OUT);
        }
    }

    @Test
    void belowItsThresholdsItWaitsOnlyAtACheckpointWhichThenDoesNotComplete() {
        try (TcpProxy link = TcpProxy.to(BrokerUnderTest.MOSQUITTO.port());
                FlinkJob job = relay(
                        sink(link.port()).ackTimeoutMs(100).batchRecords(11).maxBytes(11), 0)) {
            link.freeze();
            feed(numbers(0, 10));
            passed.await(10);

            assertThat(job.checkpoint()).failsWithin(ChildProcess.PATIENCE);
            assertThat(job.failure()).contains(TIMED_OUT);
        }
    }

    @ParameterizedTest
    @CsvSource({"MOSQUITTO, 1, true", "MOSQUITTO, 2, false", "MILLRACE, 1, false", "MILLRACE, 2, true"})
    void aFlushThatIsCutOffFailsTheTaskWhichSendsEverythingAgain(
            BrokerUnderTest broker, int qos, boolean cleanSession) {
        try (Subscriber subscriber = broker.subscribe(output);
                TcpProxy link = TcpProxy.to(broker.port());
                FlinkJob job = relay(
                        sink(link.port()).qos(qos).cleanSession(cleanSession).batchRecords(10), 1)) {
            var cut = link.cutBefore("halfway");
            List<String> records = Stream.of(numbers(0, 55), List.of("halfway"), numbers(55, 100))
                    .flatMap(List::stream)
                    .toList();

            feed(records);

            FlinkJob.awaitUntil(() -> subscriber.messages().contains(output + " 99"));
            assertThat(cut).isDone();
            assertThat(subscriber.messages())
                    .endsWith(records.stream()
                            .map(record -> output + ' ' + record)
                            .toArray(String[]::new));
        }
    }

    @Test
    void aRefusalInAPubackFailsTheTask() {
        try (Scratch files = Scratch.create("acl");
                Mosquitto strict = Mosquitto.start("acl_file " + files.write("acl", "topic read #\n"));
                FlinkJob job = relay(sink(strict.port()).batchRecords(0), 0)) {
            feed(List.of("x"));

            assertThat(job.failure()).contains(output, "not authorized (0x87)");
        }
    }

    @Test
    void aRecordTooLargeEndsTheJobWithoutARestartUnlessItMayBeSkipped() {
        try (Mosquitto small = Mosquitto.start("max_packet_size 1024")) {
            try (FlinkJob job = relay(sink(small.port()).batchRecords(1), Integer.MAX_VALUE)) {
                feed(List.of("x".repeat(2000), "after"));

                assertThat(job.failure()).contains("maximum packet size is 1024", "on_error");
            }
            try (Subscriber subscriber = MosquittoClients.subscribe(small.port(), "-t", output);
                    FlinkJob job = relay(sink(small.port()).batchRecords(1).onError("skip"), 0)) {
                assertThat(subscriber.awaitMessages(1)).containsExactly(output + " after");
            }
        }
    }

    @Test
    void aRecordWhoseOwnTopicHasAWildcardEndsTheJobWithoutARestart() {
        try (FlinkJob job =
                relay(sink(BrokerUnderTest.MOSQUITTO.port()).topicPerRecord(record -> record), Integer.MAX_VALUE)) {
            feed(List.of("a/+"));

            assertThat(job.failure()).contains("can never be published", "a/+");
        }
    }
}
