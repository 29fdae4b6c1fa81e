package dev.millrace.databases.postgres.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.core.internal.connector.SourceRequest;
import dev.millrace.core.internal.destination.RollupSettings;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Provenance;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.RecordBatch;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.shape.internal.PayloadDecoder;
import dev.millrace.sql.internal.Entries;
import dev.millrace.sql.internal.TestDestination;
import dev.millrace.sql.internal.automatic.Landed;
import dev.millrace.sql.internal.automatic.Origin;
import dev.millrace.sql.internal.history.MessageRows;
import dev.millrace.sql.internal.history.SummedReadings;
import dev.millrace.sql.internal.rollup.ReadingSummariesContract.Spelled;
import dev.millrace.sql.internal.rollup.Retention;
import dev.millrace.sql.internal.rollup.UpkeepTable;
import dev.millrace.sql.internal.schema.TableName;
import dev.millrace.testkit.Database;
import dev.millrace.testkit.Postgres;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables as administrators make them: partitioned, inherited from as a hypertable is, and published. */
class PostgresTablesTest {
    private static final SourceRequest REQUEST = new SourceRequest("orders", "test", "node", true);
    private static final String PUBLISH = "CREATE PUBLICATION everything FOR ALL TABLES";
    private static final String COUNT = "SELECT count(*), count(DISTINCT n) FROM t";
    private static final String MESSAGES = """
            CREATE TABLE messages (id text, time timestamptz, topic text, payload text, is_base64 boolean,
              value double precision, qos integer, retain boolean, client_id text, username text, props jsonb)""";

    @AutoClose
    private final Database database = Postgres.shared().createDatabase();

    @AutoClose
    private final TestDestination target = TestDestination.at(database.uri());

    /** Two payloads share each id. A message that is delivered again gets another time. */
    private static List<Entry> delivered(int from, int to, String time) {
        return IntStream.range(from, to)
                .<Entry>mapToObj(i -> REQUEST.message(
                        "orders",
                        ("{\"n\":" + i + "}").getBytes(UTF_8),
                        Instant.parse(time).toEpochMilli(),
                        new Provenance("queue", "" + i / 2, Map.of())))
                .toList();
    }

    private static void deliverWithRepeats(TestDestination to) {
        assertThat(to.commit(Landed.rows(Origin.SOURCE), delivered(0, 200, "2025-12-31T23:59:59Z")))
                .isEmpty();
        assertThat(to.commit(Landed.rows(Origin.SOURCE), delivered(101, 300, "2026-01-01T00:00:01Z")))
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"""
            CREATE TABLE t (_time timestamptz NOT NULL) PARTITION BY RANGE (_time);
            CREATE TABLE t_old PARTITION OF t FOR VALUES FROM (MINVALUE) TO ('2026-01-01Z');
            CREATE TABLE t_new PARTITION OF t FOR VALUES FROM ('2026-01-01Z') TO (MAXVALUE)""", """
            CREATE TABLE t (_time timestamptz, _mqb_id text, _mqb_source text, _mqb_index bigint,
              n bigint, UNIQUE (_mqb_id, _mqb_source, _mqb_index, n, _time)) PARTITION BY HASH (_time);
            CREATE TABLE t_0 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
            CREATE TABLE t_1 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1)""", """
            CREATE TABLE t (_mqb_id text, _mqb_source text, _mqb_digest text, UNIQUE (_mqb_id, _mqb_digest));
            CREATE TABLE chunk () INHERITS (t);
            CREATE FUNCTION route() RETURNS trigger LANGUAGE plpgsql
              AS $$BEGIN INSERT INTO chunk VALUES (NEW.*); RETURN NULL; END$$;
            CREATE TRIGGER route BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION route()""", """
            CREATE TABLE t (_mqb_id text NOT NULL, _mqb_source text NOT NULL, _mqb_index bigint NOT NULL);
            CREATE UNIQUE INDEX released ON t (_mqb_id, _mqb_source, _mqb_index);
            ALTER TABLE t REPLICA IDENTITY USING INDEX released""", "SELECT 'no table yet'"})
    void aPublishedTableGetsEachMessageOnce(String definition) {
        database.execute(definition + "; " + PUBLISH);
        deliverWithRepeats(target);
        assertThat(target.rows(COUNT)).containsExactly("300|300");
        assertThat(target.rows("SELECT count(*) FROM pg_indexes WHERE tablename = 't' AND indexdef ~ '\\(_mqb_id'"))
                .containsExactly("1");
    }

    @Test
    void writersOfTheSameMessagesKeepApartWithoutAUniqueIndex() {
        database.execute("CREATE TABLE t (n bigint)");
        List<Sink> writers = IntStream.range(0, 3)
                .mapToObj(i -> target.destination().sink("writer " + i, Landed.rows(Origin.SOURCE)))
                .toList();
        for (int from = 0; from < 1000; from += 100) {
            List<Entry> batch = delivered(from, from + 100, "2026-01-01T00:00:00Z");
            writers.stream()
                    .map(writer -> CompletableFuture.supplyAsync(
                            () -> Landed.commit(writer, batch), task -> new Thread(task).start()))
                    .toList()
                    .forEach(refused -> assertThat(refused.join()).isEmpty());
        }
        assertThat(target.rows(COUNT)).containsExactly("1000|1000");
    }

    @Test
    void anIndexThatIsDroppedUnderARunningWriterLetsNoRepeatIn() {
        Sink writer = target.destination().sink("test", Landed.rows(Origin.SOURCE));
        Landed.commit(writer, delivered(0, 100, "2026-01-01T00:00:00Z"));
        database.execute("DROP INDEX "
                + database.column("SELECT indexrelid::regclass FROM pg_index"
                                + " WHERE indrelid = 't'::regclass AND indisunique")
                        .get(0));
        Landed.commit(writer, delivered(50, 150, "2026-01-01T00:00:01Z"));
        assertThat(target.rows(COUNT)).containsExactly("150|150");
    }

    @Test
    void rejectsArePublishedToo() {
        database.execute("CREATE TABLE t (n bigint CHECK (n > 1)); " + PUBLISH);
        for (int run = 0; run < 2; run++) {
            assertThat(target.commit(Landed.rows(Origin.DRAIN), delivered(0, 4, "2026-01-01T00:00:00Z")))
                    .hasSize(2);
        }
        assertThat(database.column("SELECT payload FROM t_rejects")).containsExactly("{\"n\":0}", "{\"n\":1}");
    }

    @Test
    void pruningAPublishedPartitionedTableTakesJustTheOldRows() {
        database.execute(MESSAGES + """
                 PARTITION BY RANGE (time);
                CREATE TABLE early PARTITION OF messages FOR VALUES FROM (MINVALUE) TO ('1970-01-01 10:00Z');
                CREATE TABLE late PARTITION OF messages DEFAULT;
                INSERT INTO messages (time) SELECT to_timestamp(n) FROM generate_series(0, 69999) AS n;
                """ + PUBLISH);
        assertThat(Retention.of(TableName.of("messages"), "time")
                        .prune(target.destination(), Instant.ofEpochSecond(60_000)))
                .isEqualTo(60_000);
        assertThat(target.rows("SELECT count(*), extract(epoch FROM min(time))::bigint FROM messages"))
                .containsExactly("10000|60000");
    }

    @Test
    void aWriterOfReadingsThatStallsWithinItsCopyHoldsUpNoOther() {
        List<RollupSettings> hours = List.of(RollupSettings.every("1h"));
        Sink stalling = target.destination().sink("stalling", new SummedReadings(new Spelled(), hours));
        Sink other = target.destination().sink("other", new SummedReadings(new Spelled(), hours));
        List<Entry> many = Entries.messages(Collections.nCopies(100, "0 d t 1").toArray(String[]::new));
        AtomicBoolean begun = new AtomicBoolean();

        boolean committed = stalling.commitJoined(() -> {
            if (!begun.getAndSet(true)) {
                return RecordBatch.of(new Batch(many, Map.of()), PayloadDecoder.JSON);
            }
            Landed.commit(other, Entries.messages("1 d t 5"));
            return RecordBatch.EMPTY;
        });

        assertThat(committed).isTrue();
        assertThat(target.rows("SELECT value_count, value_sum FROM readings_1h"))
                .containsExactly("101|105");
    }

    @Test
    void aSubscriberGetsTheRowsThePruningAndTheCursors() {
        try (Postgres logical = Postgres.durable("fsync=off", "wal_level=logical")) {
            Database publisher = logical.createDatabase();
            Database subscriber = logical.createDatabase();
            publisher.execute(PUBLISH);
            try (TestDestination published = TestDestination.at(publisher.uri());
                    TestDestination copy = TestDestination.at(subscriber.uri())) {
                for (TestDestination each : List.of(published, copy)) {
                    each.destination().sink("test", new MessageRows());
                }
                // A subscriber needs every published table, and pruning keeps its mark in one of its own.
                copy.destination().transaction(session -> {
                    UpkeepTable upkeep = new UpkeepTable(session, TableName.of("messages"));
                    upkeep.create();
                    return upkeep;
                });
                publisher.execute("SELECT pg_create_logical_replication_slot('copy', 'pgoutput')");
                subscriber.execute("CREATE SUBSCRIPTION copy CONNECTION '" + publisher.uri()
                        + "' PUBLICATION everything WITH (create_slot = false, copy_data = false)");

                published.commit(new MessageRows(), Entries.numbered(0, 100));
                assertThat(Retention.of(TableName.of("messages"), "time")
                                .prune(published.destination(), Instant.ofEpochSecond(40)))
                        .isEqualTo(40);

                String state =
                        "SELECT count(*), min(value), (SELECT source_position FROM millrace_cursors) FROM messages";
                await().untilAsserted(() -> assertThat(copy.rows(state)).containsExactly("60|40|99"));
            }
        }
    }
}
