package dev.millrace.databases.postgres.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.core.internal.destination.CheckResult;
import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.core.internal.pipeline.DeadLetter;
import dev.millrace.core.internal.pipeline.OutageException;
import dev.millrace.core.internal.pipeline.PausedException;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.sql.internal.Entries;
import dev.millrace.sql.internal.Rows;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.TestDestination;
import dev.millrace.sql.internal.history.MessageRows;
import dev.millrace.testkit.Database;
import dev.millrace.testkit.Postgres;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Roles, checks and what counts as an outage, as a role that may do little. */
class PostgresTest {
    private static final String INSERT = "INSERT INTO t (n) VALUES (${payload})";

    @AutoClose
    private final Database admin = Postgres.shared().createDatabase();

    private final String role = admin.name() + "_writer";

    @AutoClose
    private final TestDestination target = target(Delivery.AUTO, "");

    private TestDestination target(Delivery delivery, String options) {
        Duration wait = Duration.ofSeconds(25);
        // The login beside the URI beats the superuser's in it.
        return new TestDestination(
                new SqlSettings(admin.uri() + options, role, "p@ss/word", delivery, 5, wait, wait, wait, wait),
                () -> {});
    }

    @BeforeEach
    void createRoleAndTable() {
        admin.execute("CREATE ROLE " + role + " LOGIN PASSWORD 'p@ss/word'; REVOKE CREATE ON SCHEMA public FROM PUBLIC;"
                + " CREATE TABLE t (id serial, n integer)");
        grant("INSERT ON t");
        grant("USAGE ON t_id_seq");
    }

    private void grant(String what) {
        admin.execute("GRANT " + what + " TO " + role);
    }

    private void revoke(String what) {
        admin.execute("REVOKE " + what + " FROM " + role);
    }

    private List<DeadLetter> commit(int count) {
        return target.commit(target.template(INSERT), Entries.numbered(0, count));
    }

    @Test
    void autoFallsBackToAtLeastOnceAndItsAdviceRestoresExactlyOnce() {
        CheckResult check = target.destination().check(target.template(INSERT));
        assertThat(check.ok()).isTrue();
        assertThat(check.delivery()).isEqualTo(Delivery.AT_LEAST_ONCE);

        assertThat(commit(100)).isEmpty();
        assertThat(admin.number("SELECT count(*) FROM t")).isEqualTo(100);
        assertThat(target.destination().delivery()).isEqualTo(Delivery.AT_LEAST_ONCE);
        String notice = target.destination().notice();
        assertThat(check.problems()).containsExactly(notice);

        admin.execute(notice.substring(notice.indexOf("CREATE TABLE")));
        commit(1);
        assertThat(target.destination().delivery()).isEqualTo(Delivery.EXACTLY_ONCE);
        assertThat(target.destination().notice()).isNull();
        assertThat(admin.column("SELECT source_position FROM millrace_cursors")).containsExactly("0");
    }

    @Test
    void exactlyOnceIsRefusedWhereItCannotHold() {
        try (TestDestination strict = target(Delivery.EXACTLY_ONCE, "")) {
            assertThat(strict.destination().check(strict.template(INSERT)).ok()).isFalse();
            assertThatThrownBy(() -> strict.commit(strict.template(INSERT), Entries.numbered(0, 1)))
                    .isInstanceOf(PausedException.class)
                    .hasMessageContaining("have an administrator run");
        }
    }

    @Test
    void atLeastOnceCreatesNothing() {
        grant("CREATE ON SCHEMA public");
        try (TestDestination plain = target(Delivery.AT_LEAST_ONCE, "")) {
            plain.commit(plain.template(INSERT), Entries.numbered(0, 1));
        }
        assertThat(tables("public")).containsExactly("t");
    }

    @Test
    void losingTheCursorsPausesRatherThanPromisingLess() {
        grant("CREATE ON SCHEMA public");
        commit(1);
        revoke("ALL ON millrace_cursors");
        assertThatThrownBy(() -> commit(1)).isInstanceOf(PausedException.class);
        assertThat(target.destination().delivery()).isEqualTo(Delivery.EXACTLY_ONCE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"INSERT ON t", "USAGE ON t_id_seq"})
    void aRevokedGrantIsAnOutageAndNoRowsFault(String right) {
        revoke(right);
        for (int count : List.of(1, 100)) {
            assertThatThrownBy(() -> commit(count))
                    .isInstanceOfSatisfying(
                            OutageException.class, e -> assertThat(e.code()).isEqualTo("42501"))
                    .hasMessageContaining("permission denied");
        }
        grant(right);
        assertThat(commit(100)).isEmpty();
    }

    @Test
    void aPolicyAddedWhileItRunsRefusesJustItsRows() {
        Sink sink = target.destination().sink("test", target.template(INSERT));
        TestDestination.commit(sink, Entries.numbered(0, 100));
        admin.execute("ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t WITH CHECK (n % 40 <> 0)");

        assertThat(TestDestination.commit(sink, Entries.numbered(100, 200)))
                .extracting(letter -> letter.entry().id(), DeadLetter::code)
                .containsExactly(tuple("120", "42501"), tuple("160", "42501"));
        assertThat(admin.number("SELECT count(*) FROM t")).isEqualTo(198);
    }

    @Test
    void aTriggerThatRaisesRefusesItsRowInItsOwnWords() {
        admin.execute("""
                CREATE FUNCTION picky() RETURNS trigger LANGUAGE plpgsql
                  AS $$BEGIN IF NEW.n = 2 THEN RAISE 'not two'; END IF; RETURN NEW; END$$;
                CREATE TRIGGER a BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION picky()""");
        assertThat(commit(4))
                .extracting(DeadLetter::reason, DeadLetter::code)
                .containsExactly(tuple("not two", "P0001"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"45000", "U0001", "0A000", "42501", "55000", "42P01", "XX000"})
    void aTriggerRefusesItsRowWithACodeOfItsOwn(String code) {
        raiseForTwo(code);
        assertThat(commit(4)).extracting(DeadLetter::code).containsExactly(code);
        assertThat(admin.number("SELECT count(*) FROM t")).isEqualTo(3);
    }

    @ParameterizedTest
    @ValueSource(strings = {"40001", "53100", "57P01", "58030"})
    void aTriggerThatReportsOnTheServerCausesAnOutage(String code) {
        raiseForTwo(code);
        assertThatThrownBy(() -> commit(4)).isInstanceOf(OutageException.class);
    }

    private void raiseForTwo(String code) {
        admin.execute("""
                CREATE FUNCTION picky() RETURNS trigger LANGUAGE plpgsql
                  AS $$BEGIN IF NEW.n = 2 THEN RAISE SQLSTATE '%s'; END IF; RETURN NEW; END$$;
                CREATE TRIGGER a BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION picky()""".formatted(code));
    }

    @ParameterizedTest
    @CsvSource({"ltree, a.b, a..b", "hstore, a=>b, a=>", "tsvector, a, a:x", "tsquery, a, a b", "jsonpath, $.a, $["})
    void aValueThatItsTypeCallsASyntaxErrorIsABadRow(String type, String good, String bad) {
        admin.execute("CREATE EXTENSION ltree; CREATE EXTENSION hstore; ALTER TABLE t ADD v " + type);
        // Enough rows for COPY, which the search for the bad one leaves for single statements.
        List<String> payloads = new ArrayList<>(Collections.nCopies(60, good));
        payloads.add(30, bad);

        List<DeadLetter> refused = target.commit(
                target.template("INSERT INTO t (v) VALUES (${payload})"),
                Entries.messages(payloads.toArray(String[]::new)));

        assertThat(refused).extracting(letter -> letter.entry().id()).containsExactly("30");
        assertThat(admin.number("SELECT count(*) FROM t")).isEqualTo(60);
        assertThatThrownBy(() -> target.commit(
                        target.template("INSERT INTO t (v) VALUES ('" + bad + "')"), Entries.messages(good)))
                .isInstanceOf(OutageException.class);
    }

    @Test
    void theUriMayNameTheApplicationAndInsistOnChannelBinding() {
        try (TestDestination named = target(Delivery.AUTO, "?application_name=plant&channel_binding=prefer");
                TestDestination bound = target(Delivery.AUTO, "?sslmode=disable&channel_binding=require")) {
            assertThat(named.rows("SHOW application_name")).containsExactly("plant");
            assertThatThrownBy(() -> bound.rows("SELECT 1")).hasMessageMatching("(?is).*channel binding.*");
        }
    }

    @Test
    void aCheckFiresNoTriggerTakesNoNumberAndCreatesNoTable() {
        grant("CREATE ON SCHEMA public");
        admin.execute("""
                CREATE FUNCTION never() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE 'fired'; END$$;
                CREATE TRIGGER a BEFORE INSERT ON t EXECUTE FUNCTION never();
                CREATE DOMAIN required AS integer NOT NULL;
                ALTER TABLE t ALTER n TYPE required""");
        CheckResult passed = new CheckResult(true, Delivery.EXACTLY_ONCE, List.of());

        assertThat(target.destination().check(target.template(INSERT))).isEqualTo(passed);
        assertThat(target.destination().check(new MessageRows())).isEqualTo(passed);

        assertThat(admin.number("SELECT nextval('t_id_seq')")).isEqualTo(1);
        assertThat(tables("public")).containsExactly("t");
    }

    @Test
    void aCheckFindsMissingGrantsAndWrongTypesInEitherTemplate() {
        assertThat(problem(target.template(INSERT, "UPDATE t SET n = ${keepAlive}")))
                .isEqualTo("permission denied for table t (42501)");
        assertThat(problem(target.template("INSERT INTO t (n) VALUES (${time})")))
                .contains("is of type integer but expression is of type timestamp with time zone");
        assertThat(problem(new MessageRows())).contains("may not create messages");
    }

    @Test
    void aCheckFindsADatabaseThatTakesNoWrites() {
        admin.execute("ALTER ROLE " + role + " SET default_transaction_read_only = on");
        assertThat(problem(target.template(INSERT))).contains("read-only");
    }

    @Test
    void aWrongPasswordIsNamedButNotShown() {
        admin.execute("ALTER ROLE " + role + " PASSWORD 'another'");
        assertThat(problem(target.template(INSERT)))
                .contains("password authentication failed", "28P01")
                .doesNotContain("p@ss");
    }

    private String problem(Rows rows) {
        CheckResult check = target.destination().check(rows);
        assertThat(check.ok()).isFalse();
        return check.problems().get(0);
    }

    @Test
    void historyAndCursorsGoToTheCurrentSchema() {
        admin.execute("CREATE SCHEMA iot AUTHORIZATION " + role);
        try (TestDestination iot = target(Delivery.AUTO, "?currentSchema=iot")) {
            iot.commit(new MessageRows(), Entries.numbered(0, 100));
        }
        assertThat(tables("iot")).containsExactly("messages", "millrace_cursors");
        assertThat(admin.number("SELECT sum(value)::bigint FROM iot.messages")).isEqualTo(4950);
    }

    @Test
    void commitsSynchronouslyWhateverTheRolesDefault() {
        admin.execute("ALTER ROLE " + role + " SET synchronous_commit = off");
        assertThat(target.rows("SHOW synchronous_commit")).containsExactly("on");
    }

    private List<String> tables(String schema) {
        return admin.column("SELECT tablename FROM pg_tables WHERE schemaname = '" + schema + "' ORDER BY 1");
    }
}
