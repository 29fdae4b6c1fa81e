package dev.millrace.sql.internal.history;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Collections.nCopies;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.destination.Keep;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties.UserProperty;
import dev.millrace.core.internal.payload.PayloadText;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.sql.internal.Entries;
import dev.millrace.sql.internal.TestDestination;
import dev.millrace.sql.internal.TestedDatabase;
import dev.millrace.sql.internal.rollup.Upkeep;
import dev.millrace.sql.internal.schema.BuiltInTables;
import dev.millrace.testkit.DeviceSamples;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

public abstract class HistoryContract {
    private final TestedDatabase tested;

    @AutoClose
    private TestDestination target;

    private final Map<DataRecord, Integer> added = new LinkedHashMap<>();

    protected HistoryContract(TestedDatabase tested) {
        this.tested = tested;
    }

    @BeforeEach
    void open() {
        target = tested.open();
    }

    @Test
    void givesEveryPayloadBackByteForByte() {
        byte[] noise = new byte[3 << 20];
        new Random(1).nextBytes(noise);
        List<byte[]> payloads = new ArrayList<>(List.of(noise, new byte[] {(byte) 0xff, 'a'}));
        for (String text : List.of("", "\uFEFFa", "a\0b", "\\N", "\\.\r\n\t\\", "\uD83D\uDE00", "é".repeat(2 << 20))) {
            payloads.add(text.getBytes(UTF_8));
        }
        DeviceSamples.all().forEach(sample -> payloads.add(sample.payload()));
        List<Entry> entries = new ArrayList<>();
        payloads.forEach(payload -> entries.add(Entries.message(entries.size(), payload)));

        assertThat(target.commit(new MessageRows(), entries)).isEmpty();

        List<byte[]> stored = target.destination()
                .transaction(session -> session.query(
                        target.spelled("SELECT payload, is_base64 FROM messages ORDER BY \"time\""),
                        row -> new PayloadText(row.getString(1), row.getBoolean(2)).bytes()));
        assertThat(stored).hasSameSizeAs(payloads);
        for (int i = 0; i < stored.size(); i++) {
            assertThat(stored.get(i)).as("payload %d", i).isEqualTo(payloads.get(i));
        }
    }

    @Test
    void aNumberThatEndsInANulHasItsValueAndKeepsEveryByte() {
        target.commit(new MessageRows(), Entries.messages("21.5\0", "5\0\0\0"));
        assertThat(target.rows("SELECT value, payload FROM messages WHERE is_base64 ORDER BY \"time\""))
                .containsExactly("21.5|MjEuNQA=", "null|NQAAAA==");
    }

    @Test
    void fillsEachColumn() {
        Message message = Entries.message(
                7, "\"21.5\"", new UserProperty("a", "1"), new UserProperty("b", "2"), new UserProperty("b", "3"));
        Event event = new Event(
                "8", 8000, "node", Entries.CLIENT, Event.Type.CLIENT_CONNECTED, "s1", "::1", "{\"keepAlive\":60}");
        target.commit(new MessageRows(), List.of(message, event));
        target.commit(new EventRows(), List.of(message, event));

        assertThat(target.rows("SELECT id, topic, value, qos, client_id, username, props->>'a', props->'b'->>1"
                        + " FROM messages WHERE NOT retain AND \"time\" = '1970-01-01T00:00:07.000Z'"))
                .containsExactly("7|tele/plug/SENSOR|21.5|1|plug-1|ann|1|3");
        assertThat(target.rows("SELECT id, event_type, client_id, session_id, ip_address, username,"
                        + " details->>'keepAlive' FROM client_events"))
                .containsExactly("8|CLIENT_CONNECTED|plug-1|s1|::1|ann|60");
    }

    @Test
    void valueIsSetOnlyForAFiniteNumber() {
        target.commit(
                new MessageRows(), Entries.messages("-1.5", "\"2.5\"", "nan", "None", "ON", "1e999", "", "{\"a\":1}"));
        assertThat(target.rows("SELECT payload, value FROM messages WHERE value IS NOT NULL ORDER BY id"))
                .containsExactly("-1.5|-1.5", "\"2.5\"|2.5");
    }

    @Test
    void aReplayAddsOnlyWhatIsMissing() {
        target.commit(new MessageRows(), Entries.numbered(2, 4));
        target.commit(new MessageRows().forReplay(added::put), Entries.numbered(0, 5));
        assertThat(added.values()).containsExactly(1, 1, 0, 0, 1);
        assertThat(target.rows("SELECT id FROM messages ORDER BY id")).containsExactly("0", "1", "2", "3", "4");
    }

    /** A reading for each word of the payload, all of one millisecond. */
    private static HistoryRows readings() {
        return new HistoryRows(BuiltInTables.READINGS, (record, rows) -> rows.addAll(readingsOf(record)));
    }

    private static List<Object[]> readingsOf(DataRecord record) {
        List<Object[]> rows = new ArrayList<>();
        for (String word : new String(((Message) record.entry()).payload(), UTF_8).split(" ", -1)) {
            boolean text = word.startsWith("o");
            Double value = text ? null : Double.valueOf(word);
            rows.add(new Object[] {Instant.ofEpochMilli(1500), "d", "D", "e", value, text ? word : null, null});
        }
        return rows;
    }

    private static final class RanksInOrderOfAsking implements ReadingRanks {
        private final Map<UUID, Integer> met = new HashMap<>();

        @Override
        public List<Ranked> of(DataRecord record) {
            return readingsOf(record).stream()
                    .map(row -> new Ranked(row, met.merge(MissingReadings.key(row), 1, Integer::sum)))
                    .toList();
        }

        @Override
        public void close() {}
    }

    @Test
    void aReplayAddsOnlyTheReadingsThatAreMissingThoughSomeAreEqual() {
        List<Entry> all = Entries.messages("0.1 -0.0 on", "7", "1e300 off", "7 7", "on");
        target.commit(readings(), all.subList(0, 2));

        for (int replays = 0; replays < 2; replays++) {
            try (Sink sink =
                    target.destination().sink("replay", new MissingReadings(new RanksInOrderOfAsking(), added::put))) {
                sink.claim("log");
                TestDestination.commit(sink, all.subList(0, 3));
                TestDestination.commit(sink, all.subList(3, 5));
            }
            assertThat(target.rows("SELECT count(*) FROM readings GROUP BY value, text ORDER BY 1"))
                    .containsExactly("1", "1", "1", "1", "2", "3");
            assertThat(added.values()).containsExactlyElementsOf(replays == 0 ? List.of(0, 0, 2, 2, 1) : nCopies(5, 0));
        }
    }

    @Test
    void prunesOldRowsFromItsOwnTablesOnly() {
        target.execute("CREATE TABLE readings (\"time\" timestamptz)", "INSERT INTO readings VALUES ('1970-01-01')");
        target.commit(new MessageRows(), Entries.numbered(0, 5));
        Keep keep = new Keep(Duration.ofSeconds(1));
        Upkeep upkeep = new Upkeep(List.of(
                HistoryUpkeep.of(BuiltInTables.MESSAGES, keep), HistoryUpkeep.ofReadings(keep, List.of(), false)));
        assertThat(upkeep.finish(target.destination(), Instant.ofEpochSecond(4)))
                .isEqualTo(3);
        assertThat(target.rows("SELECT id FROM messages ORDER BY id")).containsExactly("3", "4");
        assertThat(target.rows("SELECT * FROM readings")).hasSize(1);
    }
}
