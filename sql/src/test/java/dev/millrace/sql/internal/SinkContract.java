package dev.millrace.sql.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.millrace.core.internal.destination.CheckResult;
import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.Cursors;
import dev.millrace.core.internal.pipeline.DeadLetter;
import dev.millrace.core.internal.pipeline.OutageException;
import dev.millrace.core.internal.pipeline.PausedException;
import dev.millrace.core.internal.pipeline.RecordBatch;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.shape.internal.PayloadDecoder;
import dev.millrace.sql.internal.history.MessageRows;
import dev.millrace.testkit.Unchecked;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What holds in every dialect. */
public abstract class SinkContract {
    private final TestedDatabase tested;

    @AutoClose
    private TestDestination target;

    private Rows rows;

    protected SinkContract(TestedDatabase tested) {
        this.tested = tested;
    }

    @BeforeEach
    void open() {
        target = tested.open();
        target.execute("CREATE TABLE t (n integer UNIQUE CHECK (n >= 0))");
        rows = target.template("INSERT INTO t (n) VALUES (${payload})");
    }

    private Sink sink() {
        return target.destination().sink("test", rows);
    }

    private List<String> stored() {
        return target.rows("SELECT n FROM t ORDER BY n");
    }

    @Test
    void commitsThePositionWithTheRows() {
        Sink sink = sink();
        assertThat(sink.claim("log")).isNull();
        TestDestination.commit(sink, Entries.numbered(0, 2));
        TestDestination.commit(sink, Entries.numbered(2, 3));
        assertThat(stored()).containsExactly("0", "1", "2");
        assertThat(sink().claim("log")).isEqualTo("2");
        assertThat(sink().claim("other")).isNull();
        assertThat(target.destination().sink("replay", rows).claim("log")).isNull();
        assertThat(target.destination().delivery()).isEqualTo(Delivery.EXACTLY_ONCE);

        target.destination().forget("test");
        assertThat(sink().claim("log")).isNull();
    }

    @Test
    void eachBranchHasAWriterOfItsOwn() {
        Sink first = sink();
        first.claim("log");
        first.claim("logs");
        TestDestination.commit(first, Entries.numbered(0, 2));
        Sink second = sink();
        String position = second.claimBranch("log", found -> {
            assertThat(found).containsExactly(new Cursors.Stored("log", "1", 1));
            return new Cursors.Branch("log/b", "0");
        });
        assertThat(position).isEqualTo("0");

        TestDestination.commit(second, Entries.numbered(10, 12));
        TestDestination.commit(first, Entries.numbered(2, 3));
        assertThat(sink().claim("log/b")).isEqualTo("11");
        assertThatThrownBy(() -> TestDestination.commit(second, Entries.numbered(12, 13)))
                .hasMessageContaining("taken over");
        assertThat(stored()).containsExactly("0", "1", "2", "10", "11");
    }

    @Test
    void aBranchThatMovesWhileItIsChosenIsChosenAgain() {
        assumeTrue(
                tested.has(TestedDatabase.Trait.CONCURRENT_WRITERS),
                "elsewhere such a commit waits, or fails the claim");
        Sink writer = sink();
        writer.claim("log");
        TestDestination.commit(writer, Entries.numbered(0, 1));

        String position = sink().claimBranch("log", found -> {
            if ("0".equals(found.get(0).position())) {
                TestDestination.commit(writer, Entries.numbered(1, 3));
            }
            return new Cursors.Branch("log", found.get(0).position());
        });

        assertThat(position).isEqualTo("2");
    }

    @Test
    void aNewOwnerFencesOffTheOldOneWithoutBlamingItsRows() {
        Sink old = sink();
        old.claim("log");
        Sink owner = sink();
        owner.claim("log");
        assertThatThrownBy(() -> TestDestination.commit(old, Entries.numbered(0, 1)))
                .hasMessageContaining("taken over");
        assertThat(stored()).isEmpty();

        TestDestination.commit(owner, Entries.numbered(0, 1));
        List<DataRecord> blamed = new ArrayList<>();
        RecordBatch same = RecordBatch.of(new Batch(Entries.numbered(0, 1), Map.of("log", "0")), PayloadDecoder.JSON);
        assertThatThrownBy(() -> old.commit(same, (record, reason, code) -> blamed.add(record)))
                .hasMessageContaining("taken over");
        assertThat(blamed).isEmpty();
    }

    @Test
    void writersThatStartTogetherDoNotTripOverCreatingOurTables() {
        CyclicBarrier together = new CyclicBarrier(4);
        List<CompletableFuture<Void>> writers = IntStream.range(0, 4)
                .mapToObj(i -> CompletableFuture.runAsync(
                        () -> {
                            Unchecked.run(together::await);
                            target.destination()
                                    .sink("writer " + i, new MessageRows())
                                    .claim("log");
                        },
                        task -> new Thread(task).start()))
                .toList();
        writers.forEach(CompletableFuture::join);
        assertThat(target.rows("SELECT count(*) FROM millrace_cursors")).containsExactly("4");
    }

    @Test
    void aValueOfTheWrongKindForAnExpressionIsItsRowsFault() {
        List<DeadLetter> refused = target.commit(
                target.template("INSERT INTO t (n) VALUES (${payload.n} - 2)"),
                Entries.messages("{\"n\":3}", "{\"n\":true}", "{\"n\":4}"));
        assertThat(refused).extracting(letter -> letter.entry().id()).containsExactly("1");
        assertThat(stored()).containsExactly("1", "2");
        assertThatThrownBy(() -> target.commit(
                        target.template("INSERT INTO t (n) VALUES (${payload.n} - typo)"),
                        Entries.messages("{\"n\":9}")))
                .isInstanceOf(OutageException.class);
    }

    @Test
    void noticesThatTheDatabaseLostACommit() {
        Sink sink = sink();
        sink.claim("log");
        TestDestination.commit(sink, Entries.numbered(0, 2));
        target.execute("UPDATE millrace_cursors SET source_position = '0'", "DELETE FROM t WHERE n = 1");
        assertThatThrownBy(() -> TestDestination.commit(sink, Entries.numbered(2, 3)))
                .isInstanceOf(OutageException.class);
        assertThat(sink().claim("log")).isEqualTo("0");
    }

    @Test
    void leavesANewerFormatsCursorUntouched() {
        target.commit(rows, Entries.numbered(0, 1));
        target.execute("UPDATE millrace_cursors SET format = 2");
        assertThatThrownBy(() -> sink().claim("log")).isInstanceOf(PausedException.class);
        assertThat(target.rows("SELECT token FROM millrace_cursors")).containsExactly("1");
    }

    @Test
    void commitsNothingUnlessTheDeadLetterIsSafe() {
        Sink sink = sink();
        sink.claim("log");
        RecordBatch batch =
                RecordBatch.of(new Batch(Entries.messages("1", "-1"), Map.of("log", "1")), PayloadDecoder.JSON);
        assertThatThrownBy(() -> sink.commit(batch, (record, reason, code) -> {
                    throw new PausedException("full");
                }))
                .hasMessage("full");
        assertThat(stored()).isEmpty();
        assertThat(sink().claim("log")).isNull();
    }

    @Test
    void eachBadRowBecomesOneDeadLetterAndTheRestCommit() {
        target.execute(
                !target.dialect().enforcesTypes()
                        ? "CREATE TABLE typed (k integer PRIMARY KEY, n integer, doc text CHECK (json(doc) > '')) STRICT"
                        : "CREATE TABLE typed (k integer PRIMARY KEY, n integer, doc json)");
        List<Entry> entries = new ArrayList<>();
        for (int i = 0; i < 300; i++) {
            String payload = switch (i) {
                case 0 -> "{\"k\":0,\"n\":\"word\"}";
                case 70 -> "{\"k\":69}";
                case 71 -> "{\"k\":71,\"n\":99999999999999999999}";
                case 200 -> "{\"k\":200,\"doc\":\"{no\"}";
                case 299 -> "{\"k\":";
                default -> "{\"k\":" + i + ",\"n\":1,\"doc\":[]}";
            };
            entries.add(Entries.message(i, payload));
        }

        List<DeadLetter> refused = target.commit(
                target.template("INSERT INTO typed (k, n, doc) VALUES (${payload.k}, ${payload.n}, ${payload.doc})"),
                entries);

        assertThat(refused).extracting(letter -> letter.entry().id()).containsExactly("0", "70", "71", "200", "299");
        assertThat(refused.get(1).reason()).containsAnyOf("uplicate key", "Duplicate entry", "UNIQUE");
        assertThat(refused.get(1).code()).isIn("23505", "Constraint", "SQLITE_CONSTRAINT_PRIMARYKEY");
        assertThat(target.rows("SELECT count(*), sum(n) FROM typed")).containsExactly("295|295");
        assertThat(sink().claim("log")).isEqualTo("299");
    }

    @Test
    void findsARowThatFailsOnlyAtCommit() {
        assumeTrue(tested.has(TestedDatabase.Trait.DEFERRED_CONSTRAINTS));
        target.execute(
                "CREATE TABLE child (n integer CHECK (n < 9) REFERENCES t (n) DEFERRABLE INITIALLY DEFERRED)",
                "INSERT INTO t VALUES (0), (2)");
        List<DeadLetter> refused = target.commit(
                target.template("INSERT INTO child (n) VALUES (${payload})"), Entries.messages("0", "1", "9", "2"));
        assertThat(refused).extracting(letter -> letter.entry().id()).containsExactlyInAnyOrder("1", "2");
        assertThat(target.rows("SELECT n FROM child ORDER BY n")).containsExactly("0", "2");
    }

    @Test
    void aRenamedTableIsAnOutageAndNoRowsFault() {
        target.execute("CREATE TABLE plain (n integer)", "ALTER TABLE plain RENAME TO renamed");
        Rows intoPlain = target.template("INSERT INTO plain (n) VALUES (${payload})");
        assertThatThrownBy(() -> target.commit(intoPlain, Entries.numbered(0, 100)))
                .isInstanceOf(OutageException.class)
                .hasMessageContaining("plain");
        target.execute("ALTER TABLE renamed RENAME TO plain");
        assertThat(target.commit(intoPlain, Entries.numbered(0, 100))).isEmpty();
        assertThat(target.rows("SELECT count(*) FROM plain")).containsExactly("100");
    }

    @Test
    void aCheckPassesOnTheServersWordsAndWritesNothing() {
        assertThat(target.destination().check(rows)).isEqualTo(new CheckResult(true, Delivery.EXACTLY_ONCE, List.of()));

        CheckResult wrong = target.destination().check(target.template("INSERT INTO t (typo) VALUES (${time})"));
        assertThat(wrong.ok()).isFalse();
        assertThat(wrong.problems()).singleElement().asString().contains("typo");
        assertThat(stored()).isEmpty();
        assertThatThrownBy(() -> target.rows("SELECT * FROM millrace_cursors"))
                .hasMessageContaining("millrace_cursors");
    }
}
