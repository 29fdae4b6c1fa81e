package dev.millrace.connectors.contract.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.destination.CheckResult;
import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.core.internal.destination.DestinationSettings;
import dev.millrace.core.internal.destination.DestinationSpec;
import dev.millrace.core.internal.destination.Destinations;
import dev.millrace.core.internal.destination.JobRules;
import dev.millrace.core.internal.destination.Target;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.EntryPosition;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.Receipts;
import dev.millrace.core.internal.pipeline.RecordBatch;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.core.internal.pipeline.Step;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.shape.internal.PayloadDecoder;
import dev.millrace.testkit.ChildProcess;
import dev.millrace.testkit.Command;
import dev.millrace.testkit.Ports;
import dev.millrace.testkit.Scratch;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/**
 * What holds for every destination. How much more holds follows from what it declares. {@code -Dmillrace.kills=40} kills the
 * writer and the server that often, in turns.
 */
public abstract class DestinationContract {
    protected static final String PASSWORD = "hunter2";

    private static final String NO_SERVER = "it has no server";

    protected abstract Receiver newReceiver();

    /** Its URI at a loopback port, with {@link #PASSWORD} where it takes a secret. Null if it has no server. */
    protected @Nullable String uriAt(int port) {
        return null;
    }

    /** The writer is killed first, so one kill spares a server that is slow to start. */
    protected int usualKills() {
        return uriAt(1) == null ? 1 : 2;
    }

    /** Whether a record that is written again, as in a replay, is still there only once. */
    protected boolean resendsChangeNothing() {
        return false;
    }

    /** Whether it lives and dies with the process that writes to it. */
    protected boolean isInProcess(Receiver receiver) {
        return spec(receiver).builtIn();
    }

    private static DestinationSpec spec(Receiver receiver) {
        return Destinations.require(receiver.uri()).spec();
    }

    private static boolean isExactlyOnce(Receiver receiver) {
        return spec(receiver).guarantee() == Delivery.EXACTLY_ONCE;
    }

    private static Target target(Receiver receiver) {
        return NumberWriter.target(receiver.uri(), receiver.settings(), receiver.node());
    }

    private static NumberWriter writer(Target target, int acknowledged) {
        return new NumberWriter(target.sinks(NumberWriter.CURSOR), acknowledged, Receiver::message);
    }

    /** As one run of a node. */
    private static void write(Receiver receiver, int acknowledged, int count) {
        try (Target target = target(receiver);
                NumberWriter writer = writer(target, acknowledged)) {
            writer.writeUpTo(count);
            assertThat(writer.letters()).isEmpty();
            assertThat(target.delivery()).isEqualTo(spec(receiver).guarantee());
        }
    }

    private static List<Integer> numbers(int count) {
        return IntStream.range(0, count).boxed().toList();
    }

    /** Nothing is lost or out of order, and only at least once allows a repeat. */
    private void assertGuarantee(Receiver receiver, int count) {
        List<Integer> landed = receiver.landed();
        assertThat(
                        isExactlyOnce(receiver) || resendsChangeNothing()
                                ? landed
                                : landed.stream().distinct().toList())
                .isEqualTo(numbers(count));
    }

    @Test
    protected void aCheckPassesAndWritesNothingAndThenRecordsLandInOrder() {
        try (Receiver receiver = newReceiver()) {
            try (Target target = target(receiver)) {
                assertThat(target.check())
                        .isEqualTo(new CheckResult(true, spec(receiver).guarantee(), List.of()));
            }
            assertThat(receiver.landed()).isEmpty();

            write(receiver, 0, 170);
            assertThat(receiver.landed()).isEqualTo(numbers(170));
            assertThat(Destinations.require(spec(receiver).example()).spec()).isEqualTo(spec(receiver));
        }
    }

    @Test
    protected void aClosedPortFailsTheCheckInOurWordsAndWithoutTheSecret() {
        int port = Ports.free();
        String uri = uriAt(port);
        assumeTrue(uri != null, NO_SERVER);
        try (Receiver receiver = newReceiver();
                Target target =
                        NumberWriter.target(Objects.requireNonNull(uri), receiver.settings(), receiver.node())) {
            CheckResult check = target.check();

            assertThat(check.ok()).isFalse();
            assertThat(check.problems())
                    .singleElement()
                    .asString()
                    .contains(String.valueOf(port), "nothing listens")
                    .doesNotContain(PASSWORD);
            assertThat(DestinationSettings.of(uri).toString()).doesNotContain(PASSWORD);
        }
    }

    @Test
    protected void aBadRecordIsADeadLetterAndItsNeighboursLand() {
        List<Integer> bad = List.of(0, 17, 18, 59);
        try (Receiver receiver = newReceiver()) {
            IntFunction<Entry> log = number -> bad.contains(number) ? receiver.bad(number) : Receiver.message(number);
            try (Target target = target(receiver);
                    NumberWriter writer = new NumberWriter(target.sinks(NumberWriter.CURSOR), 0, log)) {
                writer.writeUpTo(60);

                assertThat(writer.letters())
                        .allSatisfy(letter -> assertThat(letter.reason()).isNotBlank());
                assertThat(writer.letters().stream()
                                .map(letter -> letter.entry().id())
                                .distinct())
                        .containsExactlyInAnyOrderElementsOf(
                                bad.stream().map(log::apply).map(Entry::id).toList());
            }
            List<Integer> landed = receiver.landed();
            assertThat(
                            isExactlyOnce(receiver)
                                    ? landed.stream()
                                    : landed.stream().distinct())
                    .containsExactlyElementsOf(numbers(60).stream()
                            .filter(number -> !bad.contains(number))
                            .toList());
        }
    }

    @Test
    protected void anOutageBlamesNoRecordAndIsWaitedOut() {
        try (Receiver receiver = newReceiver()) {
            write(receiver, 0, 30);
            receiver.breakDown();
            try (Target target = target(receiver);
                    NumberWriter writer = writer(target, 30)) {
                try {
                    assertThat(writer.step(90).outcome()).isEqualTo(Step.Outcome.FAILED);
                    assertThat(writer.acknowledged()).isEqualTo(30);
                } finally {
                    receiver.recover();
                }
                writer.writeUpTo(90);
                assertThat(writer.letters()).isEmpty();
            }
            assertGuarantee(receiver, 90);
        }
    }

    @Test
    protected void commitsThatTheNodeForgotAreNotDoubledWhereThatIsPromised() {
        try (Receiver receiver = newReceiver()) {
            write(receiver, 0, 100);
            write(receiver, 40, 120);

            assertGuarantee(receiver, 120);
        }
    }

    @Test
    protected void aWriterThatWasTakenOverCommitsNothingMore() {
        try (Receiver receiver = newReceiver()) {
            assumeTrue(isExactlyOnce(receiver), "it keeps no cursors");
            try (Target target = target(receiver);
                    Sink stale = target.sinks(NumberWriter.CURSOR).get();
                    NumberWriter successor = writer(target, 0)) {
                stale.claim(NumberWriter.PARTITION);
                successor.writeUpTo(10);
                Batch first = new Batch(List.of(Receiver.message(0)), Map.of(NumberWriter.PARTITION, "1"));

                assertThatThrownBy(() ->
                                stale.commit(RecordBatch.of(first, PayloadDecoder.JSON), (record, reason, code) -> {}))
                        .isInstanceOf(MillraceException.class);
            }
            assertGuarantee(receiver, 10);
        }
    }

    @Test
    protected void aReplayLandsWhatItsRulesAdmitAndLeavesTheLiveCursorAlone() {
        try (Receiver receiver = newReceiver()) {
            write(receiver, 0, 10);
            boolean asksRules;
            try (Target target = target(receiver)) {
                Function<JobRules, Sink> sinks = target.jobSinks("contract", "replay", Target.Pass.REPLAY);
                try (NumberWriter replay = new NumberWriter(() -> sinks.apply(new EvenOnly()), 0, Receiver::message)) {
                    replay.writeUpTo(4);
                }
                asksRules = target.keepsReceipts();
                assertThat(asksRules).isEqualTo(isExactlyOnce(receiver));
                Map<String, String> kept = target.receipts(receipts -> receipts.find("replay", List.of("taken")));
                assertThat(kept).isEqualTo(asksRules ? Map.of("taken", "4") : Map.of());
            }
            write(receiver, 10, 12);

            List<Integer> again = resendsChangeNothing() ? List.of() : asksRules ? List.of(0, 2) : numbers(4);
            assertThat(receiver.landed())
                    .containsExactlyElementsOf(Stream.of(numbers(10), again, List.of(10, 11))
                            .flatMap(List::stream)
                            .toList());
        }
    }

    @Test
    protected void killsOfEitherSideUnderLoadKeepTheGuarantee() {
        try (Receiver receiver = newReceiver();
                Scratch leftBehind = Scratch.create("writer")) {
            assumeFalse(isInProcess(receiver), "it is killed with a whole node, in the server's tests");
            int kills = Integer.getInteger("millrace.kills", usualKills());
            boolean hasServer = uriAt(1) != null;
            Random random = new Random(kills);
            int acknowledged = 0;
            for (int kill = 0; kill < kills; ) {
                try (ChildProcess writer = writerProcess(receiver, acknowledged, leftBehind)) {
                    awaitProgress(writer, random);
                    if (kill > 0 && hasServer) {
                        receiver.breakDown();
                        receiver.recover();
                        awaitProgress(writer, random);
                        kill++;
                    }
                    writer.kill();
                    kill++;
                    acknowledged = acknowledgedBy(writer);
                }
            }
            // Beyond whatever the last writer committed and could no longer tell of.
            int count = acknowledged + 200;
            write(receiver, acknowledged, count);

            assertGuarantee(receiver, count);
        }
    }

    private static ChildProcess writerProcess(Receiver receiver, int acknowledged, Scratch temporary) {
        return Command.java("-Xmx256m", "-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path"))
                .arguments("-Djava.io.tmpdir=" + temporary.path(), "-Dmillrace.start=" + Receiver.START)
                .arguments(NumberWriter.class.getName(), Integer.toString(acknowledged), receiver.uri())
                .arguments(receiver.settings().entrySet().stream()
                        .map(setting -> setting.getKey() + "=" + setting.getValue())
                        .toArray(String[]::new))
                .start();
    }

    private static void awaitProgress(ChildProcess writer, Random random) {
        writer.awaitLine(NumberWriter.ACKNOWLEDGED);
        int goal = acknowledgedBy(writer) + 100 + random.nextInt(400);
        writer.awaitUntil(goal + " to be acknowledged", () -> acknowledgedBy(writer) >= goal);
    }

    /** By the last whole line. */
    private static int acknowledgedBy(ChildProcess writer) {
        return Pattern.compile(NumberWriter.ACKNOWLEDGED + "(\\d+)\\R")
                .matcher(writer.stdout())
                .results()
                .mapToInt(line -> Integer.parseInt(line.group(1)))
                .max()
                .orElse(0);
    }

    private static final class EvenOnly implements JobRules {
        @Override
        public List<DataRecord> admit(List<DataRecord> records, Receipts receipts) {
            return records.stream()
                    .filter(record -> EntryPosition.offsetOf(record.entry()) % 2 == 0)
                    .toList();
        }

        @Override
        public void added(DataRecord record, int rows) {}

        @Override
        public void committing(List<DataRecord> taken, Receipts receipts) {
            receipts.put("replay", Map.of("taken", Integer.toString(taken.size())));
        }
    }
}
