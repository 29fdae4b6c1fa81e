package dev.millrace.databases.duckdb.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.pipeline.DeadLetter;
import dev.millrace.sql.internal.Entries;
import dev.millrace.sql.internal.Rows;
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
                "printf('%*d', ${payload.n}::int, 1)",
                "printf('%' || ${payload.n} || 's', 'a')",
                "repeat('x', ${payload.n}::int * 2 - ${payload.n}::int)",
                "list_resize([1], ${payload.n})"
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
                                + "() could take more memory at once than a statement may, which is 256 MiB in all and 64 MiB for one value");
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
                .contains("repeat() could take more memory");
    }

    @ParameterizedTest
    @ValueSource(strings = {"json_serialize_sql(${payload})", "list_reduce(range(40), lambda a, b: a || a, 'x')"})
    void whatHasNoKnownBoundFailsTheCheckAndSaysWhatToDo(String call) {
        target.execute("CREATE TABLE t (n bigint)");
        assertThat(target.destination()
                        .check(target.template("INSERT INTO t VALUES (length(" + call + "))"))
                        .problems())
                .singleElement()
                .asString()
                .contains(call.substring(0, call.indexOf('(')) + "()", "columns");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO t SELECT len(list_transform(${payload.list}::JSON::INT[], x -> ${payload.s} || x))",
                "INSERT INTO t SELECT len([${payload.s} || x FOR x IN ${payload.list}::JSON::INT[]])",
                "INSERT INTO t SELECT len(list_reduce(${payload.list}::JSON::TEXT[], (a, x) -> a || ${payload.s}))",
                "INSERT INTO t SELECT len(array_to_string(${payload.list}::JSON::INT[], ${payload.s}))",
                "INSERT INTO t SELECT len(${payload.s} || value) FROM json_each(${payload.list})",
                "WITH j AS (SELECT ${payload}::JSON AS p) INSERT INTO t SELECT len((p->>'s') || unnest((p->'list')::INT[])) FROM j"
            })
    void aMessageThatMultipliesOneOfItsValuesByAListIsABadRow(String sql) {
        target.execute("CREATE TABLE t (n bigint)");
        String huge = "{\"s\":\"" + "x".repeat(1 << 20) + "\",\"list\":[" + "1,".repeat(3000) + "1]}";
        assertThat(target.commit(target.template(sql), Entries.messages("{\"s\":\"a\",\"list\":[1]}", huge)))
                .extracting(DeadLetter::reason)
                .singleElement()
                .asString()
                .contains("could take more memory");
        assertThat(target.rows("SELECT count(*) FROM t")).containsExactly("1");
    }

    @Test
    void aTemplateIsSizedAnewWhenAViewChanges() {
        target.execute("CREATE TABLE t (n bigint)", "CREATE VIEW v AS SELECT 1 AS n");
        Rows rows = target.template("INSERT INTO t SELECT n FROM v");
        assertThat(target.commit(rows, Entries.messages("1"))).isEmpty();
        target.execute("CREATE OR REPLACE VIEW v AS SELECT length(repeat('x', 100000000)) AS n");
        assertThatThrownBy(() -> target.commit(rows, Entries.messages("1")))
                .hasMessageContaining("repeat() could take more memory");
    }

    @Test
    void aLargePayloadMayGoToFewRowsOfALargeTableButNotToAll() {
        target.execute("CREATE TABLE t AS SELECT i AS id, '' AS s FROM range(5000) r(i)");
        String large = "x".repeat(1 << 20);
        assertThat(target.commit(
                        target.template("UPDATE t SET s = ${payload.s} WHERE id < ${payload.n}"),
                        Entries.messages(
                                "{\"n\":5000,\"s\":\"a\"}",
                                "{\"n\":4000,\"s\":\"" + large + "\"}",
                                "{\"n\":2,\"s\":\"" + large + "\"}")))
                .extracting(DeadLetter::reason)
                .singleElement()
                .asString()
                .startsWith("the rows that are stored could take more memory");
        assertThat(target.rows("SELECT count(*) FROM t GROUP BY length(s) ORDER BY 1"))
                .containsExactly("2", "4998");
    }

    @Test
    void aValueThatEachMessageMultipliesStopsAtTheLimit() {
        target.execute("CREATE TABLE t (id int PRIMARY KEY, s text)");
        assertThat(target.commit(
                        target.template(
                                "INSERT INTO t VALUES (1, ${payload}::text) ON CONFLICT DO UPDATE SET s = repeat(t.s, 3000)"),
                        Entries.messages("a", "b", "c", "d", "e", "f")))
                .extracting(DeadLetter::reason)
                .hasSize(3)
                .allMatch(reason -> reason.startsWith("repeat() could take more memory"));
        assertThat(target.rows("SELECT length(s) FROM t")).containsExactly("9000000");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO t VALUES (1, upper(trim(${payload}::JSON->>'s')) || '-' || strftime(${time}, '%Y'))",
                "INSERT INTO t VALUES ((SELECT max(id) FROM t), (SELECT s || '/' || id FROM t WHERE id = ${payload.n}))",
                "INSERT INTO t SELECT a.id, concat_ws('/', a.s, b.s) FROM t a JOIN t b ON a.id = b.id + 1 WHERE a.id = ${payload.n}",
                "INSERT INTO t SELECT 1, e->>'v' FROM unnest(from_json(${payload}::JSON->'list', '[\"JSON\"]')) u(e)",
                "INSERT INTO t SELECT key::int, value->>'v' FROM json_each(${payload}::JSON->'list')",
                "WITH j AS (SELECT ${payload}::JSON AS p) INSERT INTO t SELECT (p->>'n')::int, p->>'s' FROM j",
                "INSERT INTO t SELECT 1, ${payload} WHERE NOT EXISTS (SELECT 1 FROM t WHERE s = ${payload})",
                "INSERT INTO t VALUES (1, CASE ${payload.s} WHEN 'a' THEN printf('%05d', 7) ELSE nullif(split_part(${payload.s}, '/', 1), '') END)",
                "INSERT INTO t SELECT median(id), string_agg(s, ',') FROM t",
                "UPDATE t SET s = replace(s, 'e', 'ee') || ${payload.s}, id = id + 1 WHERE id BETWEEN 1 AND ${payload.n}"
            })
    void anOrdinaryTemplateIsAdmitted(String sql) {
        target.execute("CREATE TABLE t AS SELECT i::int AS id, 'device ' || i AS s FROM range(5000) r(i)");
        String payload = "{\"n\":3,\"s\":\"a\",\"list\":[{\"v\":1}],\"pad\":\"" + "x".repeat(2000) + "\"}";
        assertThat(target.commit(target.template(sql), Entries.messages(payload, payload, payload)))
                .isEmpty();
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
