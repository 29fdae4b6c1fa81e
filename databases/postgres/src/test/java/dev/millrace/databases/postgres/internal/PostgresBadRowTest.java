package dev.millrace.databases.postgres.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.DeadLetter;
import dev.millrace.core.internal.pipeline.OutageException;
import dev.millrace.core.internal.pipeline.RecordBatch;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.core.internal.pipeline.SmallerBatchException;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.shape.internal.PayloadDecoder;
import dev.millrace.sql.internal.Entries;
import dev.millrace.sql.internal.Rows;
import dev.millrace.sql.internal.TestDestination;
import dev.millrace.testkit.Database;
import dev.millrace.testkit.Postgres;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Errors whose SQLState does not say whether a row is to blame. */
class PostgresBadRowTest {
    private static final String INSERT = "INSERT INTO t (id, n) VALUES (${id}, ${payload})";

    @AutoClose
    private final Database database = Postgres.shared().createDatabase();

    @AutoClose
    private final TestDestination target = TestDestination.at(database.uri());

    @BeforeEach
    void createTable() {
        database.execute("CREATE TABLE t (id text UNIQUE, n integer); CREATE SEQUENCE attempts");
    }

    /** The trigger writes to a table that is not there. The sequence counts its calls, and is not rolled back. */
    private void failWhen(String condition) {
        database.execute("""
                CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$
                DECLARE attempt bigint := nextval('attempts');
                BEGIN IF %s THEN INSERT INTO missing VALUES (1); END IF; RETURN NEW; END$$;
                CREATE TRIGGER a BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION audit()""".formatted(condition));
    }

    private List<DeadLetter> commit(List<Entry> entries) {
        return target.commit(target.template(INSERT), entries);
    }

    private void assertOutage(Rows rows, List<Entry> entries) {
        long before = database.number("SELECT count(*) FROM t");
        try (Sink sink = target.destination().sink("test", rows)) {
            List<DataRecord> rejected = new ArrayList<>();
            assertThatThrownBy(() -> sink.commit(
                            RecordBatch.of(new Batch(entries, Map.of()), PayloadDecoder.JSON),
                            (record, why, code) -> rejected.add(record)))
                    .isInstanceOf(OutageException.class);
            assertThat(rejected).isEmpty();
        }
        assertThat(database.number("SELECT count(*) FROM t")).isEqualTo(before);
    }

    @ParameterizedTest
    @ValueSource(strings = {"nan", "Infinity"})
    void aNumberThatNoIntegerHoldsIsABadRowEvenAlone(String word) {
        String bad = "{\"n\":\"" + word + "\"}";
        Rows cast = target.template("INSERT INTO t (n) VALUES (${payload.n}::numeric)");
        assertThat(target.commit(cast, Entries.messages(bad)))
                .extracting(DeadLetter::code)
                .containsExactly("22P02");

        // A cast to text leaves a word to PostgreSQL, which refuses it.
        Rows rows = target.template("INSERT INTO t (n) VALUES (${payload.n}::text::numeric)");
        assertThat(target.commit(rows, Entries.messages(bad)))
                .extracting(DeadLetter::code)
                .containsExactly("0A000");
        assertThat(target.commit(rows, Entries.messages("{\"n\":1}", bad, "{\"n\":2}")))
                .hasSize(1);
        assertThat(database.column("SELECT n FROM t")).containsExactly("1", "2");
    }

    @Test
    void aCastToTextLeavesWordsToTheDatabaseAndStillRoundsNothing() {
        database.execute("ALTER TABLE t ADD until timestamptz");
        Rows rows = target.template(
                "INSERT INTO t (n, until) VALUES (${payload.n}::text::numeric, ${payload.until}::text::timestamptz)");

        assertThat(target.commit(rows, Entries.messages("{\"n\":21,\"until\":\"infinity\"}", "{\"n\":21.5}")))
                .extracting(DeadLetter::code)
                .containsExactly("22P02");
        assertThat(database.column("SELECT n || ' ' || until FROM t")).containsExactly("21 infinity");
    }

    @Test
    void whatOnlySomeRowsMeetIsTheirFault() {
        failWhen("NEW.n IN (0, 1, 2, 3, 4, 77, 199)");
        assertThat(commit(Entries.numbered(0, 200)))
                .allMatch(letter -> "42P01".equals(letter.code()))
                .extracting(letter -> letter.entry().id())
                .containsExactly("0", "1", "2", "3", "4", "77", "199");
        assertThat(database.column("SELECT n FROM t")).hasSize(193).doesNotHaveDuplicates();
    }

    @Test
    void aLongRunOfThemIsPassedInSmallerBatches() {
        failWhen("NEW.n < 150");
        assertThatThrownBy(() -> commit(Entries.numbered(0, 200))).isInstanceOf(SmallerBatchException.class);
        assertThat(commit(Entries.numbered(0, 100))).hasSize(100);
        assertThat(database.number("SELECT count(*) FROM t")).isZero();
    }

    @Test
    void aRowThatComesAloneWaitsForAWitness() {
        failWhen("NEW.n % 2 = 0");
        assertOutage(target.template(INSERT), Entries.numbered(0, 1));
        assertThat(commit(Entries.numbered(0, 2))).hasSize(1);

        assertThat(commit(Entries.numbered(3, 4))).isEmpty();
        assertThat(commit(Entries.numbered(4, 5)))
                .extracting(letter -> letter.entry().id(), DeadLetter::code)
                .containsExactly(tuple("4", "42P01"));
        assertThat(database.column("SELECT id || ' ' || n FROM t")).containsExactly("1 1", "3 3");
    }

    @Test
    void aRowThatIsTriedAgainAloneIsStillToBlame() {
        failWhen("NEW.n = 0");
        // So that the good message cannot be written a second time.
        database.execute("ALTER TABLE t ADD UNIQUE (n)");
        assertThat(commit(Entries.numbered(0, 2))).hasSize(1);
        assertThat(commit(Entries.numbered(0, 1))).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 5000})
    void whatEveryRowMeetsIsAnOutageAndIsNotSearchedToItsEnd(int size) {
        commit(Entries.numbered(-1, 0));
        failWhen("true");
        assertOutage(target.template(INSERT), Entries.numbered(0, size));
        assertThat(database.number("SELECT last_value FROM attempts")).isLessThan(50);
    }

    @ParameterizedTest
    @ValueSource(strings = {"NEW.n = 3 AND attempt <= 8 OR attempt > 10", "attempt <= 4"})
    void anOutageThatBeginsOrEndsDuringTheSearchBlamesNobody(String condition) {
        failWhen(condition);
        assertOutage(target.template(INSERT), Entries.numbered(0, 4));
    }

    @Test
    void aMessageThatMakesNoRowIsNoWitness() {
        failWhen("true");
        assertOutage(
                target.template("INSERT INTO t (n) SELECT ${ts} WHERE ${payload}::integer > 1"),
                Entries.numbered(0, 4));
    }

    @Test
    void messagesAreNoWitnessesForTheStatementOfEvents() {
        failWhen("NEW.n IS NULL");
        List<Entry> entries = new ArrayList<>(Entries.numbered(0, 4));
        entries.add(2, new Event("e", 0, "node", Entries.CLIENT, Event.Type.CLIENT_CONNECTED, null, null, "{}"));
        assertOutage(target.template(INSERT, "INSERT INTO t (id) VALUES (${id})"), entries);
    }

    @Test
    void aSequenceAtItsEndIsAnOutage() {
        database.execute("ALTER TABLE t ADD number integer GENERATED ALWAYS AS IDENTITY (MAXVALUE 2)");
        assertOutage(target.template(INSERT), Entries.numbered(0, 4));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 60})
    void jsonbTakesEveryEscapeAndTextKeepsThem(int count) {
        database.execute("CREATE DOMAIN document AS jsonb;"
                + " CREATE TABLE docs (whole jsonb, named document, part jsonb, parts jsonb[], sent text)");
        String payload = "{\"a\\u0000\":[\"x\\u0000\",\"\\\\u0000\",\"\\ud83d\\ude00\"],\"b\":\"\\ud800\"}";
        Rows rows = target.template(
                "INSERT INTO docs VALUES (${payload}, ${payload}, ${payload.list}, ${payload.list}, ${payload})");
        payload = payload.replace("\"b\"", "\"list\":[{\"k\":\"\\u0000\"}],\"b\"");

        assertThat(target.commit(
                        rows,
                        Entries.messages(Collections.nCopies(count, payload).toArray(String[]::new))))
                .isEmpty();

        String list = "[{\"k\": \"\uFFFD\"}]";
        assertThat(target.rows("SELECT whole, whole = named, part, to_jsonb(parts), sent FROM docs"))
                .hasSize(count)
                .containsOnly(
                        "{\"b\": \"\uFFFD\", \"a\uFFFD\": [\"x\uFFFD\", \"\\\\u0000\", \"\uD83D\uDE00\"], \"list\": "
                                + list + "}|t|" + list + "|" + list + "|" + payload);
    }
}
