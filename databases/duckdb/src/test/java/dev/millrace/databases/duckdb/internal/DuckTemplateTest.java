package dev.millrace.databases.duckdb.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.pipeline.DeadLetter;
import dev.millrace.sql.internal.Entries;
import dev.millrace.sql.internal.TestDestination;
import dev.millrace.sql.internal.database.Fault;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DuckTemplateTest {
    @AutoClose
    private final TestDestination target = TestDestination.inFile("duckdb");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO t SELECT ${clientId}, unnest(${payload}::json::integer[]), ${ts} ON CONFLICT (c, k) DO UPDATE SET n = excluded.n",
                "INSERT OR REPLACE INTO main.t (k, c, n) SELECT *, ${clientId}, ${ts} FROM unnest(${payload}::json::integer[])",
                "WITH m AS (SELECT unnest(${payload}::json::integer[]) AS k) INSERT INTO t BY NAME SELECT k, 'c' AS c, ${ts} AS n FROM m"
                        + " ON CONFLICT DO UPDATE SET n = excluded.n WHERE excluded.n > ${qos} RETURNING k"
            })
    void aMessageThatRepeatsAKeyIsABadRow(String template) {
        for (String table : List.of(
                "CREATE TABLE t (c text, k integer, g AS (k + 1), n bigint, UNIQUE (c, k))",
                "CREATE TABLE t (c text, k integer, n bigint); CREATE UNIQUE INDEX i ON t (c, k)")) {
            target.execute("DROP TABLE IF EXISTS t", table);
            assertThat(target.commit(
                            target.template(template),
                            Entries.messages("[1, 2]", "[3, 4, 3, 3]", "[2, 1]", "[null, null]")))
                    .singleElement()
                    .satisfies(letter -> assertThat(letter.reason()).contains("the key (", ", 3\" more than once"));
            assertThat(target.rows("SELECT k, n FROM t WHERE k IS NOT NULL ORDER BY k"))
                    .containsExactly("1|2000", "2|2000");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO t BY NAME SELECT n FROM (SELECT ${payload} AS n)",
                "INSERT INTO t BY NAME FROM (SELECT 'a' AS s, ${payload} AS n)",
                "WITH m AS MATERIALIZED (SELECT 'a', ${payload}) INSERT INTO t FROM m",
                "INSERT INTO t (n) SELECT v FROM (VALUES (${payload})) AS m (v)",
                "WITH m AS (SELECT ${payload} AS v) MERGE INTO t USING m ON false WHEN NOT MATCHED THEN INSERT (n) VALUES (m.v)"
            })
    void aFractionIsFollowedThroughItsOwnFormsOfSubquery(String template) {
        target.execute("CREATE TABLE t (s text, n integer)");
        assertThat(target.commit(target.template(template), Entries.messages("2", "2.5")))
                .extracting(DeadLetter::reason)
                .containsExactly("${payload} is \"2.5\", but the column \"n\" takes a whole number");
        assertThat(target.rows("SELECT n FROM t")).containsExactly("2");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "repeat('x', ${payload.n})",
                "lpad(${payload.s}, ${payload.n}::integer, '0')",
                "range(${payload.n})",
                "generate_series(1, ${payload.n})",
                "list_resize([1], ${payload.n})",
                "printf('%' || ${payload.n} || 's', ${payload.s})"
            })
    void aMessageThatAsksForAHugeValueIsABadRow(String call) {
        target.execute("CREATE TABLE t (n bigint)");
        assertThat(target.commit(
                        target.template("INSERT INTO t VALUES (length(" + call + "))"),
                        Entries.messages(
                                "{\"s\":\"a\",\"n\":3}", "{\"s\":\"a\",\"n\":300000000}", "{\"s\":\"a\",\"n\":\"4\"}")))
                .extracting(DeadLetter::reason)
                .containsExactly(
                        call.substring(0, call.indexOf('('))
                                + "() would build a value of more than 64 MiB, which is an eighth of the database's memory limit");
        assertThat(target.rows("SELECT n FROM t ORDER BY n")).containsExactly("3", "4");
    }

    @Test
    void anInterruptIsToldInOurWords() {
        assertThat(DuckFaults.of(new SQLException("INTERRUPT Error: Interrupted!")))
                .isEqualTo(new Fault(
                        Fault.Kind.TIMEOUT,
                        "the statement was ended because it took more time or memory than it may",
                        "INTERRUPT"));
    }

    @Test
    void aCheckBuildsNoHugeValueEither() {
        target.execute("CREATE TABLE t (n bigint)");
        assertThat(target.destination()
                        .check(target.template("INSERT INTO t VALUES (length(repeat('x', 300000000)))"))
                        .problems())
                .singleElement()
                .asString()
                .contains("repeat() would build");
    }

    @Test
    void anArrayOfIntegersTakesNoFraction() {
        target.execute("CREATE TABLE t (v integer[])");
        assertThat(target.commit(
                        target.template("INSERT INTO t VALUES (${payload})"),
                        Entries.messages("[1, 2.0, null]", "[1, 2.5]")))
                .extracting(DeadLetter::reason)
                .containsExactly("${payload}[] is \"2.5\", but the column \"v\" takes a whole number");
    }
}
