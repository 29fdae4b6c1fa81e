package dev.millrace.sql.internal.rollup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.destination.Keep;
import dev.millrace.core.internal.destination.RollupSettings;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.RecordBatch;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.shape.internal.PayloadDecoder;
import dev.millrace.sql.internal.Entries;
import dev.millrace.sql.internal.Rows;
import dev.millrace.sql.internal.TestDestination;
import dev.millrace.sql.internal.TestedDatabase;
import dev.millrace.sql.internal.database.RowQuery;
import dev.millrace.sql.internal.history.HistoryRows;
import dev.millrace.sql.internal.history.HistoryUpkeep;
import dev.millrace.sql.internal.history.MissingReadings;
import dev.millrace.sql.internal.history.ReadingChart;
import dev.millrace.sql.internal.history.ReadingRanks;
import dev.millrace.sql.internal.history.ReadingSummaries;
import dev.millrace.sql.internal.history.SummedReadings;
import dev.millrace.sql.internal.schema.BuiltInTables;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.ObjIntConsumer;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The rollups of {@code readings}, and {@code latest_readings}. */
public abstract class ReadingSummariesContract {
    private static final List<RollupSettings> MINUTES =
            List.of(new RollupSettings("1m", Duration.ofMinutes(1), Keep.FOREVER));

    private final TestedDatabase tested;

    @AutoClose
    private TestDestination target;

    private int sent;

    protected ReadingSummariesContract(TestedDatabase tested) {
        this.tested = tested;
    }

    @BeforeEach
    void open() {
        target = tested.open();
    }

    /** A message is a reading's second, its device, its entity, its value or text, and perhaps its unit. */
    public static final class Spelled extends HistoryRows {
        public Spelled() {
            super(BuiltInTables.READINGS, (record, rows) -> rows.add(rowOf(record)));
        }

        private static Object[] rowOf(DataRecord record) {
            String[] words = new String(((Message) record.entry()).payload(), UTF_8).split(" ", -1);
            boolean text = words[3].startsWith("o");
            return new Object[] {
                Instant.ofEpochSecond(Long.parseLong(words[0])),
                words[1],
                "Name of " + words[1],
                words[2],
                text ? null : Double.valueOf(words[3]),
                text ? words[3] : null,
                words.length > 4 ? words[4] : null
            };
        }

        @Override
        public HistoryRows forReplay(ObjIntConsumer<DataRecord> added) {
            return new MissingReadings(
                    new ReadingRanks() {
                        @Override
                        public List<Ranked> of(DataRecord record) {
                            return List.of(new Ranked(rowOf(record), 1));
                        }

                        @Override
                        public void close() {}
                    },
                    added);
        }
    }

    private RecordBatch batch(String... readings) {
        List<Entry> entries = new ArrayList<>();
        for (String reading : readings) {
            entries.add(Entries.message(sent++, reading));
        }
        return RecordBatch.of(new Batch(entries, Map.of()), PayloadDecoder.JSON);
    }

    private Sink writer(Rows rows) {
        return target.destination().sink("test", rows);
    }

    private static Rows summed() {
        return new SummedReadings(new Spelled(), MINUTES);
    }

    private void commit(Sink sink, String... readings) {
        sink.commit(batch(readings), (record, reason, code) -> {
            throw new AssertionError(reason);
        });
    }

    private void tend(Keep keep, long second) {
        new Upkeep(List.of(HistoryUpkeep.ofReadings(keep, MINUTES, true)))
                .finish(target.destination(), Instant.ofEpochSecond(second));
    }

    private void keepFrom(long second) {
        tend(new Keep(Duration.ofSeconds(1)), second + 1);
    }

    private List<String> minutes() {
        return StoredRows.of(
                target, "readings_1m", "device_id, entity, unit, value_count, value_min, value_max, value_avg");
    }

    private List<String> latest() {
        return StoredRows.of(target, "latest_readings", "device_id, entity, value, text, unit");
    }

    @Test
    void twoUnitsNeverShareABucketAndEachEntityHasItsNewestReading() {
        Sink sink = writer(summed());
        commit(sink, "0 d t 20 °C", "10 d t 68 °F", "20 d t 22 °C", "5 d n 1", "5 d s on", "5 d s off", "5 D n 5e-324");
        Iterator<RecordBatch> joined = List.of(
                        batch("1 d t 24 °C", "5 d n 2"),
                        batch("60 d N 3", "5 d n 6", "4 d s on", "5 D n 0", "70 d N 1e300"),
                        RecordBatch.EMPTY)
                .iterator();
        // A database may end a commit before it has taken all.
        for (int commits = 0; commits < 2 && joined.hasNext(); commits++) {
            assertThat(sink.commitJoined(joined::next)).isTrue();
        }

        assertThat(minutes())
                .filteredOn(bucket -> !bucket.startsWith("0|D|n|null|2|0|"))
                .containsExactly(
                        "0|d|n|null|3|1|6|3", "0|d|t|°C|3|20|24|22", "0|d|t|°F|1|68|68|68", "60|d|N|null|1|3|3|3");
        assertThat(latest())
                .containsExactly(
                        "20|d|t|22|null|°C",
                        "5|D|n|0|null|null",
                        "5|d|n|6|null|null",
                        "5|d|s|null|off|null",
                        "70|d|N|1E+300|null|null");
    }

    @Test
    void readingsFromBeforeTheTablesAreTakenInBeforeKeepDeletesThem() {
        commit(writer(new Spelled()), "-1 d t 7", "0 d t 1", "30 d t 3", "60 d t 5", "10 d s on");
        keepFrom(100);
        assertThat(target.rows("SELECT count(*) FROM readings")).containsExactly("5");

        commit(writer(summed()), "40 d t 5", "10 d s off");
        keepFrom(100);

        assertThat(target.rows("SELECT count(*) FROM readings")).containsExactly("0");
        assertThat(minutes()).containsExactly("-60|d|t|null|1|7|7|7", "0|d|t|null|3|1|5|3", "60|d|t|null|1|5|5|5");
        assertThat(latest()).containsExactly("10|d|s|null|off|null", "60|d|t|5|null|null");
    }

    @Test
    void aReplayRestoresNoReadingThatKeepRemovedAndCountsNoneTwice() {
        commit(writer(summed()), "0 d t 1", "70 d t 2", "80 d t 4", "130 d t 8");
        keepFrom(75);
        target.execute("DELETE FROM readings WHERE value = 8");

        for (int round = 0; round < 2; round++) {
            commit(
                    Replays.replay(target.destination(), summed()),
                    "0 d t 1",
                    "70 d t 2",
                    "80 d t 4",
                    "90 d t 6",
                    "130 d t 8",
                    "190 d t 9");
            assertThat(StoredRows.of(target, "readings", "value")).containsExactly("130|8", "190|9", "80|4", "90|6");
            assertThat(minutes())
                    .containsExactly(
                            "0|d|t|null|1|1|1|1",
                            "120|d|t|null|1|8|8|8",
                            "180|d|t|null|1|9|9|9",
                            "60|d|t|null|3|2|6|4");
            assertThat(latest()).containsExactly("190|d|t|9|null|null");
        }
    }

    private String chart(long since, long until, long stepSeconds) {
        ReadingChart chart = target.destination()
                .transaction(session -> new ReadingChart(
                        session,
                        "d",
                        "t",
                        Instant.ofEpochSecond(since),
                        Instant.ofEpochSecond(until),
                        stepSeconds * 1000));
        return chart.since().getEpochSecond() + ".." + chart.until().getEpochSecond() + " by "
                + chart.stepMillis() / 1000
                + " " + chart.units() + ":"
                + chart.steps("C").stream()
                        .map(step -> " %d=%d/%d/%d/%d"
                                .formatted(
                                        step.start() / 1000, step.count(), (long) step.sum(), (long) step.min(), (long)
                                                step.max()))
                        .collect(Collectors.joining());
    }

    @Test
    void aChartHasTheFiguresOfTheFinestTableThatCoversItsSpan() {
        commit(
                writer(new Spelled()),
                "-10 d t 1 C",
                "10 d t 2 C",
                "50 d t 4 C",
                "70 d t 8 C",
                "80 d t 99 F",
                "130 d t 16 C");
        commit(writer(summed()), "190 d t 32 C", "230 d t 64 C", "20 e t 5 C");
        String unaligned = "30..200 by 120 [C, F]: 0=2/12/4/8 120=2/48/16/32";
        assertThat(chart(30, 200, 100)).as("while the rollup is not filled").isEqualTo(unaligned);

        tend(Keep.FOREVER, 0);
        assertThat(chart(30, 200, 100)).isEqualTo(unaligned);
        assertThat(chart(-30, 90, 30)).isEqualTo("-30..90 by 30 [F, C]: -30=1/1/1/1 0=1/2/2/2 30=1/4/4/4 60=1/8/8/8");
        target.execute("UPDATE readings SET value = 0 WHERE value IN (8, 16)");
        assertThat(chart(30, 200, 100))
                .as("whole buckets are not read row by row")
                .isEqualTo(unaligned);

        keepFrom(135);
        assertThat(chart(140, 200, 10)).isEqualTo("140..200 by 10 [C]: 190=1/32/32/32");
        assertThat(chart(30, 200, 10))
                .isEqualTo("0..200 by 60 [C, F]: 0=2/6/2/4 60=1/8/8/8 120=1/16/16/16 180=1/32/32/32");
        assertThat(chart(15, 20, 1)).isEqualTo("0..60 by 60 [C]: 0=2/6/2/4");
    }

    @Test
    void aUsersTableOrViewOfTheSameNameIsLeftAlone() {
        commit(writer(new Spelled()), "0 d t 1");
        target.execute(
                "CREATE TABLE latest_readings AS SELECT * FROM readings", "CREATE VIEW readings_1m AS SELECT 1 AS n");
        Rows rows = summed();
        commit(writer(rows), "10 d t 2");
        keepFrom(5);

        assertThat(rows.notice()).contains("latest_readings is not kept", "readings_1m is not kept");
        assertThat(latest()).containsExactly("0|d|t|1|null|null");
        assertThat(StoredRows.of(target, "readings", "value")).containsExactly("10|2");
    }

    @Test
    void theyFollowReadingsThatAreAddedChangedOrErasedByAnotherWay() {
        commit(writer(summed()), "0 d t 1", "70 d t 2", "80 d t 4", "130 d t 8", "150 d t 10", "130 e t 1");
        keepFrom(75);
        commit(writer(new Spelled()), "10 d t 3", "200 e t 5 V", "200 e t 6 V");
        target.execute("UPDATE readings SET value = 2 * value WHERE value IN (4, 8, 10)");

        long left = target.destination().transaction(session -> {
            ReadingSummaries summaries = ReadingSummaries.lock(session);
            summaries.add(RowQuery.of("SELECT * FROM readings WHERE unit = ? OR value = 3", "V"));
            return summaries.rebuild("d", Instant.ofEpochSecond(75), Instant.MAX);
        });
        assertThat(left).isEqualTo(1);
        assertThat(minutes())
                .containsExactly(
                        "0|d|t|null|2|1|3|2",
                        "120|d|t|null|2|16|20|18",
                        "120|e|t|null|1|1|1|1",
                        "180|e|t|V|2|5|6|5.5",
                        "60|d|t|null|2|2|4|3");
        assertThat(latest()).containsExactly("150|d|t|20|null|null", "200|e|t|6|null|V");

        target.execute("DELETE FROM readings WHERE device_id = 'd' AND value < 20");
        ReadingSummaries.Erased erased = target.destination()
                .transaction(session -> ReadingSummaries.lock(session).erase("d", Instant.ofEpochSecond(140)));
        assertThat(erased).isEqualTo(new ReadingSummaries.Erased(3, 0));
        assertThat(minutes()).filteredOn(bucket -> bucket.contains("|d|")).containsExactly("120|d|t|null|1|20|20|20");
    }
}
