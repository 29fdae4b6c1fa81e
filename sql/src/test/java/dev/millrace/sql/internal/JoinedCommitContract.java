package dev.millrace.sql.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.OutageException;
import dev.millrace.core.internal.pipeline.RecordBatch;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.shape.internal.PayloadDecoder;
import dev.millrace.sql.internal.history.MessageRows;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Several batches in one transaction, where a bulk load stays open from one to the next. */
public abstract class JoinedCommitContract {
    private static final String INSERT = "INSERT INTO t (n) VALUES (${payload})";
    private static final List<List<Entry>> THREE_BATCHES =
            List.of(Entries.numbered(0, 100), Entries.numbered(100, 101), Entries.numbered(101, 200));

    private final TestedDatabase tested;

    @AutoClose
    private TestDestination target;

    protected JoinedCommitContract(TestedDatabase tested) {
        this.tested = tested;
    }

    @BeforeEach
    void open() {
        target = tested.open();
        target.execute("CREATE TABLE t (n integer UNIQUE)");
    }

    private Sink claimed(Rows rows) {
        Sink sink = target.destination().sink("test", rows);
        sink.claim("log");
        return sink;
    }

    private String cursor() {
        return target.destination().sink("test", target.template(INSERT)).claim("log");
    }

    private static Sink.Batches batches(List<List<Entry>> parts, Runnable atTheEnd) {
        Iterator<List<Entry>> rest = parts.iterator();
        return () -> {
            if (!rest.hasNext()) {
                atTheEnd.run();
                return RecordBatch.EMPTY;
            }
            List<Entry> entries = rest.next();
            return RecordBatch.of(
                    new Batch(
                            entries,
                            Map.of("log", entries.get(entries.size() - 1).id())),
                    PayloadDecoder.JSON);
        };
    }

    private static Sink.Batches batches(List<List<Entry>> parts) {
        return batches(parts, () -> {});
    }

    @Test
    void storesEveryBatchWithTheLastPosition() {
        Sink sink = claimed(target.template(INSERT));
        assertThat(sink.commitJoined(batches(THREE_BATCHES))).isTrue();
        assertThat(target.rows("SELECT count(*), max(n) FROM t")).containsExactly("200|199");

        TestDestination.commit(sink, Entries.numbered(200, 201));
        assertThat(cursor()).isEqualTo("200");
    }

    @Test
    void onlyABulkLoadIsWorthJoiningAndForAFractionOfTheTimeout() {
        Sink loading = claimed(new MessageRows());
        assertThat(loading.joinsFor()).isZero();
        TestDestination.commit(loading, Entries.numbered(0, 100));
        assertThat(loading.joinsFor())
                .isEqualTo(target.dialect().loadsInBulk() ? Duration.ofSeconds(2) : Duration.ZERO);

        Sink computing = claimed(target.template("INSERT INTO t (n) VALUES (1 + CAST(${payload} AS integer))"));
        TestDestination.commit(computing, Entries.numbered(100, 200));
        assertThat(computing.joinsFor()).isZero();
    }

    @Test
    void entriesThatMakeNoRowsAreWorthJoiningToo() {
        Sink sink = claimed(new MessageRows());
        TestDestination.commit(sink, List.of(event(0)));
        assertThat(sink.joinsFor()).isPositive();
    }

    private static Event event(int number) {
        return new Event("e" + number, number, "node", Entries.CLIENT, Event.Type.CLIENT_CONNECTED, null, null, "{}");
    }

    @Test
    void aBadRowInAnyBatchStoresNothing() {
        target.execute("INSERT INTO t VALUES (5)");
        Sink sink = claimed(target.template(INSERT));
        assertThat(sink.commitJoined(batches(THREE_BATCHES))).isFalse();
        assertThat(target.rows("SELECT n FROM t")).containsExactly("5");

        assertThat(TestDestination.commit(sink, Entries.numbered(0, 200))).hasSize(1);
        assertThat(cursor()).isEqualTo("199");
    }

    @Test
    void aSourceThatFailsDuringALoadLeavesNoRowsAndAWorkingDestination() {
        Sink sink = claimed(new MessageRows());
        Sink.Batches failing = batches(THREE_BATCHES, () -> {
            throw new IllegalStateException("unreadable");
        });
        assertThatThrownBy(() -> sink.commitJoined(failing)).hasMessage("unreadable");
        assertThat(target.rows("SELECT count(*) FROM messages")).containsExactly("0");

        assertThat(sink.commitJoined(batches(THREE_BATCHES))).isTrue();
        assertThat(target.rows("SELECT count(*), count(DISTINCT id) FROM messages"))
                .containsExactly("200|200");
    }

    @Test
    void aWriterThatWasFencedOffStoresNothing() {
        Sink old = claimed(new MessageRows());
        assertThat(cursor()).isNull();
        assertThatThrownBy(() -> old.commitJoined(batches(THREE_BATCHES))).isInstanceOf(OutageException.class);
        assertThat(target.rows("SELECT count(*) FROM messages")).containsExactly("0");
    }

    @Test
    void loadsIntoTwoTablesTakeTurns() {
        target.execute("CREATE TABLE e (id text)");
        List<Entry> events = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            events.add(event(i));
        }
        Sink sink = claimed(target.template(INSERT, "INSERT INTO e VALUES (${id})"));

        assertThat(sink.commitJoined(batches(List.of(Entries.numbered(0, 100), events, Entries.numbered(100, 200)))))
                .isTrue();
        assertThat(target.rows("SELECT (SELECT count(*) FROM t), (SELECT count(*) FROM e)"))
                .containsExactly("200|100");
    }
}
