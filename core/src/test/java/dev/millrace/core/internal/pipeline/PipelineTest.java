package dev.millrace.core.internal.pipeline;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.pipeline.PipelineSettings.OnError;
import dev.millrace.core.internal.pipeline.PipelineStatus.State;
import dev.millrace.core.internal.pipeline.Step.Outcome;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class PipelineTest {
    private final FakeSystems world = new FakeSystems();
    private final List<PipelineEvent> events = new ArrayList<>();

    private Pipeline pipeline(OnError onError, int retries) {
        PipelineSettings settings = PipelineSettings.DEFAULTS.withErrors(onError, retries, ofSeconds(1));
        return new Pipeline(
                world::source, world::decode, world::sink, settings, world, events::add, () -> Instant.EPOCH);
    }

    private Pipeline pipeline() {
        return pipeline(OnError.DEAD_LETTER, 0);
    }

    private static Step step(Pipeline pipeline) {
        return pipeline.step(Integer.MAX_VALUE, ZERO);
    }

    private static List<Step> drain(Pipeline pipeline) {
        return Stream.generate(() -> step(pipeline))
                .limit(10_000)
                .takeWhile(step -> step.outcome() != Outcome.IDLE)
                .toList();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void acknowledgesNothingUntilAnOutageEnds(boolean seekable) {
        world.seekable = seekable;
        world.publish(5);
        world.failures = 9;
        Pipeline pipeline = pipeline();

        List<Duration> pauses =
                Stream.generate(() -> step(pipeline).pause()).limit(9).toList();

        assertThat(pauses).isSorted().startsWith(ofMillis(100)).endsWith(ofSeconds(5), ofSeconds(5));
        assertThat(world.acknowledged).isZero();
        assertThat(pipeline.status().state()).isEqualTo(State.WAITING);
        assertThat(pipeline.status().reason()).isEqualTo("down");
        assertThat(pipeline.status().lag()).hasValue(5);
        drain(pipeline);
        assertThat(world.rows).containsExactly(0, 1, 2, 3, 4);
        assertThat(world.acknowledged).isEqualTo(5);
        assertThat(events)
                .extracting(PipelineEvent::type)
                .containsExactly(PipelineEvent.Type.STARTED, PipelineEvent.Type.FAILED, PipelineEvent.Type.RESUMED);
    }

    @ParameterizedTest
    @EnumSource(names = {"DEAD_LETTER", "RETRY"})
    void aBadRecordDoesNotTakeTheOthersOfItsEntry(OnError onError) {
        world.parts = 3;
        world.bad.addAll(List.of(10, 12));
        world.publish(3);
        Pipeline pipeline = pipeline(onError, 2);
        drain(pipeline);
        assertThat(world.rows).containsExactly(0, 1, 2, 11, 20, 21, 22);
        assertThat(world.letters).containsOnlyKeys("1.0", "1.2");
        assertThat(pipeline.status().processed()).isEqualTo(7);
        assertThat(pipeline.status().errors()).isEqualTo(2);
    }

    @Test
    void aRecordThatIsADeadLetterIsPassedOverWhenItsEntryComesAgain() {
        world.parts = 2;
        world.bad.add(1);
        world.failures = 1;
        world.publish(1);
        Pipeline pipeline = pipeline();
        step(pipeline);
        world.bad.clear();
        drain(pipeline);
        assertThat(world.rows).containsExactly(0);
        assertThat(world.letters).containsOnlyKeys("0.1");
    }

    @Test
    void aSmallerBatchEndsBetweenEntries() {
        world.parts = 3;
        world.mostRecords = 7;
        world.publish(4);
        drain(pipeline());
        assertThat(world.offered).startsWith(12, 6);
        assertThat(world.rows).hasSize(12).isSorted().doesNotHaveDuplicates();
    }

    @Test
    void doesNotRepeatACommitWhoseAnswerWasLost() {
        world.publish(3);
        world.lostAnswers = 1;
        drain(pipeline());
        assertThat(world.rows).containsExactly(0, 1, 2);
    }

    @Test
    void goesBackWhenTheDestinationComesBackWithAnOlderCursor() {
        Pipeline pipeline = pipeline();
        world.publish(4);
        drain(pipeline);
        world.rows.subList(2, 4).clear();
        world.cursor = "2";
        world.failures = 1;
        world.publish(1);
        drain(pipeline);
        assertThat(world.rows).containsExactly(0, 1, 2, 3, 4);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void halvesTheBatchUntilItStopsTimingOut(boolean seekable) {
        world.seekable = seekable;
        world.timesOutAbove = 30;
        world.publish(200);
        drain(pipeline());
        assertThat(world.offered).startsWith(200, 200, 100, 50, 25);
        assertThat(world.rows).hasSize(200).isSorted().doesNotHaveDuplicates();
        assertThat(world.acknowledged).isEqualTo(200);
    }

    @Test
    void gathersEntriesBetweenCommitsOnlyWithoutABacklog() {
        world.publish(3001);
        List<Step> steps = drain(pipeline());
        assertThat(steps).extracting(Step::entries).containsExactly(1000, 2000, 1);
        assertThat(steps).extracting(Step::pause).containsExactly(ZERO, ZERO, ofMillis(100));
    }

    @Test
    void keepsARefusedEntryAndCommitsTheRest() {
        world.publish(4);
        world.bad.add(1);
        Pipeline pipeline = pipeline();
        drain(pipeline);
        assertThat(world.rows).containsExactly(0, 2, 3);
        assertThat(world.letters.get("1").code()).isEqualTo("22000");
        assertThat(pipeline.status().processed()).isEqualTo(3);
        assertThat(pipeline.status().errors()).isEqualTo(1);
    }

    @Test
    void countsWhatItSkips() {
        world.publish(2);
        world.bad.add(0);
        Pipeline pipeline = pipeline(OnError.SKIP, 0);
        drain(pipeline);
        assertThat(world.letters).isEmpty();
        assertThat(pipeline.status().errors()).isEqualTo(1);
        assertThat(events).extracting(PipelineEvent::type).contains(PipelineEvent.Type.REJECTED);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void retriesAnEntryAsOftenAsAskedAndThenKeepsIt(boolean seekable) {
        world.seekable = seekable;
        world.publish(6);
        world.bad.addAll(List.of(2, 4));
        List<Step> steps = drain(pipeline(OnError.RETRY, 3));
        assertThat(steps).filteredOn(step -> step.pause().equals(ofSeconds(1))).hasSize(6);
        assertThat(world.rows).containsExactly(0, 1, 3, 5);
        assertThat(world.letters).containsOnlyKeys("2", "4");
    }

    @Test
    void retryingWithoutLimitHoldsUpOnlyLaterEntries() {
        world.publish(4);
        world.bad.add(2);
        Pipeline pipeline = pipeline(OnError.RETRY, 0);
        drain(pipeline);
        assertThat(world.rows).containsExactly(0, 1);
        world.bad.clear();
        drain(pipeline);
        assertThat(world.rows).containsExactly(0, 1, 2, 3);
        assertThat(world.letters).isEmpty();
    }

    @Test
    void pausesWhileTheDeadLetterStoreIsFull() {
        world.publish(2);
        world.bad.add(1);
        world.lettersFull = true;
        Pipeline pipeline = pipeline();
        step(pipeline);
        assertThat(pipeline.status().state()).isEqualTo(State.PAUSED);
        assertThat(world.cursor).isNull();
        world.lettersFull = false;
        drain(pipeline);
        assertThat(world.rows).containsExactly(0);
        assertThat(world.letters).containsOnlyKeys("1");
    }

    @Test
    void neverWritesAnEntryThatBecameADeadLetterBeforeAFailedCommit() {
        world.publish(3);
        world.bad.add(1);
        world.failures = 1;
        step(pipeline());
        world.bad.clear();
        drain(pipeline());
        assertThat(world.rows).containsExactly(0, 2);
        assertThat(world.letters).containsOnlyKeys("1");
    }

    @Test
    void countsAndReportsOnceALetterWhoseBatchMetAnOutage() {
        world.publish(3);
        world.bad.add(1);
        world.failures = 2;
        Pipeline pipeline = pipeline();
        step(pipeline);
        step(pipeline);
        world.publish(1);
        drain(pipeline);
        assertThat(pipeline.status().processed()).isEqualTo(3);
        assertThat(pipeline.status().errors()).isEqualTo(1);
        assertThat(events)
                .filteredOn(event -> event.type() == PipelineEvent.Type.REJECTED)
                .extracting(PipelineEvent::message)
                .containsExactly("bad");
    }

    @Test
    void pausesAtAGapInTheSource() {
        world.publish(1);
        world.gap = true;
        Pipeline pipeline = pipeline();
        step(pipeline);
        assertThat(pipeline.status().state()).isEqualTo(State.PAUSED);
        assertThat(pipeline.status().reason()).isEqualTo("records are gone");
        assertThat(world.rows).isEmpty();
    }

    @Test
    void aStepThatIsAbandonedWhileItConnectsCommitsNothing() {
        world.publish(3);
        Pipeline[] pipeline = new Pipeline[1];
        pipeline[0] = new Pipeline(
                () -> {
                    pipeline[0].abandon();
                    return world.source();
                },
                world::decode,
                world::sink,
                PipelineSettings.DEFAULTS,
                world,
                events::add,
                () -> Instant.EPOCH);

        assertThat(step(pipeline[0]).outcome()).isEqualTo(Outcome.IDLE);
        assertThat(world.rows).isEmpty();
    }

    @Test
    void drainsWhenItsThreadIsStopped() throws Exception {
        world.publish(10);
        Pipeline pipeline = pipeline();
        PipelineThread thread = PipelineThread.start("test", pipeline);
        thread.close();
        thread.done().get(1, TimeUnit.MINUTES);
        assertThat(world.rows).hasSize(10);
        assertThat(pipeline.status().state()).isEqualTo(State.STOPPED);
    }
}
