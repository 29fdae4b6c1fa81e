package dev.millrace.flink;

import static dev.millrace.flink.FlinkJob.numbers;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.flink.Seen.Sighting;
import dev.millrace.testkit.TcpProxy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

@ExtendWith(Rig.Shared.class)
class MqttSourceTest {
    private final String topic = UUID.randomUUID().toString();

    private record Reading(FlinkJob job, Seen seen) implements AutoCloseable {
        static Reading start(StreamExecutionEnvironment environment, MqttSource.Builder<String> source) {
            Seen seen = Seen.in(FlinkJob.read(environment, source.build()));
            return new Reading(FlinkJob.start(environment), seen);
        }

        void checkpoint() {
            seen.checkpoint(job);
        }

        /** Waits until the task's second attempt has seen this, and gives all that it has seen. */
        List<String> afterRestartUpTo(String last) {
            FlinkJob.awaitUntil(() -> seen.sightings().contains(new Sighting(last, 0, 1)));
            return seen.sightings().stream()
                    .filter(each -> each.attempt() == 1)
                    .map(Sighting::value)
                    .toList();
        }

        @Override
        public void close() {
            job.close();
        }
    }

    private MqttSource.Builder<String> source(BrokerUnderTest broker) {
        return broker.aim(MqttSource.builder(), topic);
    }

    @ParameterizedTest
    @CsvSource({"MOSQUITTO, 1", "MOSQUITTO, 2", "MILLRACE, 1", "MILLRACE, 2"})
    void aTaskThatFailsBetweenCheckpointsGetsAgainExactlyWhatNoCheckpointCovers(BrokerUnderTest broker, int qos) {
        try (Reading reading =
                Reading.start(FlinkJob.environment(1, 1), source(broker).qos(qos))) {
            broker.publish(topic, qos, numbers(0, 300));
            reading.seen.await(300);
            reading.checkpoint();
            broker.publish(topic, qos, numbers(300, 600));
            reading.seen.await(600);

            broker.publish(topic, qos, List.of(Seen.FAIL_ONCE));

            assertThat(reading.afterRestartUpTo(Seen.FAIL_ONCE)).hasSize(301).containsSequence(numbers(300, 600));
        }
    }

    @ParameterizedTest
    @EnumSource
    void aLostConnectionRestartsTheTaskAndLosesNothing(BrokerUnderTest broker) {
        try (TcpProxy link = TcpProxy.to(broker.port());
                Reading reading =
                        Reading.start(FlinkJob.environment(1, 1), source(broker).port(link.port()))) {
            broker.publish(topic, 1, numbers(0, 50));
            reading.seen.await(50);

            link.cut();
            broker.publish(topic, 1, numbers(50, 100));

            assertThat(reading.afterRestartUpTo("99")).isEqualTo(numbers(0, 100));
        }
    }

    @ParameterizedTest
    @EnumSource
    void withCheckpointingOffItWarnsAndAcknowledgesAsItEmits(BrokerUnderTest broker) {
        try (Warnings warnings = new Warnings();
                Reading reading = Reading.start(FlinkJob.withoutCheckpoints(1, 1), source(broker))) {
            broker.publish(topic, 1, numbers(0, 50));
            reading.seen.await(50);

            broker.publish(topic, 1, List.of(Seen.FAIL_ONCE));

            assertThat(reading.afterRestartUpTo(Seen.FAIL_ONCE)).containsExactly(Seen.FAIL_ONCE);
            assertThat(warnings.text()).contains("Checkpointing is off");
        }
    }

    @ParameterizedTest
    @EnumSource
    void threeSubtasksOfASharedGroupDivideTheMessages(BrokerUnderTest broker) {
        try (Reading reading =
                Reading.start(FlinkJob.environment(3, 0), source(broker).sharedGroup("jobs"))) {
            broker.publish(topic, 1, numbers(0, 300));

            assertThat(reading.seen.await(300)).containsExactlyInAnyOrderElementsOf(numbers(0, 300));
            assertThat(reading.seen.sightings()).extracting(Sighting::subtask).containsOnly(0, 1, 2);
        }
    }

    @ParameterizedTest
    @CsvSource({"MOSQUITTO, 1", "MOSQUITTO, 2", "MILLRACE, 1", "MILLRACE, 2"})
    void scalingDownFromFourStrandsNothing(BrokerUnderTest broker, int parallelism) {
        var source = source(broker).sharedGroup("jobs");
        try (Reading wide = Reading.start(FlinkJob.environment(4, 0), source)) {
            broker.publish(topic, 1, numbers(0, 100));
            wide.seen.await(100);
        }
        broker.publish(topic, 1, numbers(100, 200));

        try (Reading narrow = Reading.start(FlinkJob.environment(parallelism, 0), source)) {
            broker.publish(topic, 1, numbers(200, 300));

            assertThat(narrow.seen.await(300)).containsExactlyInAnyOrderElementsOf(numbers(0, 300));
        }
    }

    @Test
    void withoutAGroupOneSubtaskReadsAndTheOthersDoNotHoldBackEventTime() {
        var environment = FlinkJob.environment(3, 0);
        environment.getConfig().setAutoWatermarkInterval(20);
        var times = WatermarkStrategy.<String>forMonotonousTimestamps()
                .withTimestampAssigner((record, previous) -> Long.parseLong(record));
        Seen windows = Seen.in(environment
                .fromSource(source(BrokerUnderTest.MILLRACE).build(), times, "mqtt")
                .windowAll(TumblingEventTimeWindows.of(Duration.ofMillis(10)))
                .reduce((left, right) -> left + ' ' + right));

        try (FlinkJob job = FlinkJob.start(environment)) {
            BrokerUnderTest.MILLRACE.publish(topic, 1, List.of("1", "2", "3", "50"));

            assertThat(windows.await(1)).containsExactly("1 2 3");
        }
    }

    @ParameterizedTest
    @EnumSource
    void thousandsOfMessagesArriveWithinOneCheckpoint(BrokerUnderTest broker) {
        try (Reading reading = Reading.start(FlinkJob.environment(1, 0), source(broker))) {
            broker.publish(topic, 1, numbers(0, 5000));

            assertThat(reading.seen.await(5000)).isEqualTo(numbers(0, 5000));
        }
    }

    @Test
    void aWindowThatLimitsTheJobIsNamedInAWarning(@TempDir Path directory) {
        try (Warnings warnings = new Warnings();
                Millrace narrow = Millrace.start(directory, 20)) {
            int port = narrow.listen(null);
            try (Reading reading = Reading.start(
                    FlinkJob.environment(1, 0).enableCheckpointing(200),
                    source(BrokerUnderTest.MILLRACE).port(port))) {
                BrokerUnderTest.publish(port, topic, 1, numbers(0, 5000));

                FlinkJob.awaitUntil(() -> warnings.text().contains("in-flight window"));
            }
            assertThat(warnings.text()).contains("20 messages", "max_inflight_messages", "broker.max_inflight");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aJobWhoseTopicChangedIgnoresWhatItsSessionStillSubscribesTo(BrokerUnderTest broker) {
        Reading.start(FlinkJob.environment(1, 0), source(broker)).close();

        try (Reading reading =
                Reading.start(FlinkJob.environment(1, 0), source(broker).topic(topic + "/new"))) {
            broker.publish(topic, 1, List.of("old"));
            broker.publish(topic + "/new", 1, List.of("new"));

            assertThat(reading.seen.await(1)).containsExactly("new");
        }
    }
}
