package dev.millrace.databases.duckdb.internal.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.databases.duckdb.internal.ResidentMemory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class BoundedWritesTest {
    private EmbeddedDatabase database;

    @BeforeAll
    void open(@TempDir Path directory) {
        database = EmbeddedDatabase.open(directory, new EmbeddedSettings(128 << 20, 1, 0));
        database.write("CREATE TABLE t AS SELECT 300000000 AS n");
        database.write("CREATE VIEW huge AS SELECT length(repeat('x', n)) AS n FROM t");
        database.write("CREATE TABLE image AS SELECT repeat('x', 1000000) AS s");
        database.write("CREATE TABLE many AS SELECT i, '' AS s FROM range(5000) r(i)");
    }

    @AfterAll
    void close() {
        database.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "UPDATE t SET n = (FROM huge)",
                "UPDATE t SET n = length(printf('%*d', n, 1))",
                "UPDATE t SET n = (SELECT max(length(image.s || i)) FROM image, many)",
                "UPDATE t SET n = (SELECT median(i) FROM range(9000000000) r(i))",
                "UPDATE many SET s = image.s FROM image",
                "UPDATE many SET s = repeat('x', 300000)",
                "UPDATE many SET i = length([i]::BIGINT[100000])",
                "MERGE INTO many USING image ON true WHEN MATCHED THEN UPDATE SET s = image.s",
                "CREATE TABLE u (s text DEFAULT repeat('x', 1000000))",
                "CREATE TABLE u (i int, s text AS (repeat('x', i)))",
                "CREATE TABLE u (i int CHECK (length(repeat('x', i)) > 0))",
                "ALTER TABLE many ALTER s TYPE text USING repeat('x', 300000)",
                "CREATE INDEX padded ON many (lpad(s, 300000, 'x'))",
                "UPDATE t SET n = length(('x').rpad(n, 'x'))",
                "UPDATE t SET n = length(repeat([1], 10000000))",
                "UPDATE t SET n = length(bitstring('1', n))",
                "UPDATE t SET n = length(array_resize([1], 10000000, 0))",
                "UPDATE t SET n = length(format('{:>300000000}', 1))",
                "UPDATE t SET n = length(replace(repeat('x', 20000), 'x', repeat('y', 20000)))",
                "UPDATE t SET n = length(regexp_replace(repeat('x', 20000), '.', repeat('y', 20000), 'g'))",
                "DELETE FROM t WHERE length(range(0, 30000000)) > 0",
                "ALTER TABLE t ADD COLUMN s text DEFAULT repeat('x', 300000000)"
            })
    void aHugeValueIsRefusedBeforeItIsBuilt(String statement) throws IOException {
        assertThatThrownBy(() -> database.write(statement)).hasMessageContaining("CREATE TABLE … AS SELECT");
        assertThat(Results.single(database, "SELECT sum(n)::VARCHAR FROM t")).isEqualTo("300000000");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "replace(@, 'x', 'xxxxxxxx')",
                "(SELECT a || a FROM (SELECT @ AS a))",
                "nullif(@, 'y')",
                "CASE @ WHEN 'a' THEN 'x' WHEN 'b' THEN 'y' END",
                "[@]::text"
            })
    void soIsWhatGrowsWithEachLevel(String level) {
        String nested = "'x'";
        for (int i = 0; i < 30; i++) {
            nested = level.replace("@", nested);
        }
        String statement = "UPDATE t SET n = length(" + nested + ")";
        assertThatThrownBy(() -> database.write(statement)).hasMessageContaining("CREATE TABLE … AS SELECT");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO t SELECT length(image.s || i) FROM image, many",
                "CREATE TABLE u AS SELECT image.s FROM image, many WHERE i < 100",
                "CREATE TABLE u AS SELECT median(i) FROM range(9000000000) r(i)"
            })
    void aRunawayQueryEndsInAChildProcess(String statement) {
        long before = ResidentMemory.of(ProcessHandle.current().pid());
        assertThatThrownBy(() -> database.write(statement))
                .hasMessageContaining("more memory than embedded.memory_limit");
        assertThat(ResidentMemory.of(ProcessHandle.current().pid()) - before).isLessThan(128 << 20);
    }

    @Test
    void rowsComeBackFromAChildProcessWithTheirTypesAndInTheirOrder() throws IOException {
        String query = """
                SELECT list_reduce([i, 1], lambda a, b: a + b) AS "n 1", 170141183460469231731687303715884105727 AS huge,
                  INTERVAL 1 MICROSECOND AS brief, {'a': ['x, y', NULL], 'b': 0.1::DOUBLE} AS nested, '\\xFF'::BLOB AS bytes,
                  '{"a": 1}'::JSON AS doc, 'b'::ENUM('a', 'b') AS chosen, TIMESTAMPTZ 'infinity' AS never, NULL AS nothing
                FROM many WHERE i < 3 ORDER BY i DESC""";
        database.write("CREATE TABLE staged AS " + query + "; -- a remark");
        assertThat(database.write("WITH q AS (" + query + ") INSERT INTO staged BY NAME FROM q"))
                .isEqualTo(3);

        String rows = "SELECT string_agg(typeof(q) || q::VARCHAR) FROM (%s) q";
        assertThat(Results.single(database, rows.formatted("SELECT * EXCLUDE (nothing) FROM staged LIMIT 3")))
                .isEqualTo(Results.single(database, rows.formatted("SELECT * EXCLUDE (nothing) FROM (" + query + ")")));
    }

    @Test
    void smallValuesAreWhatAQueryGives() throws IOException {
        String values = """
                concat_ws('|', repeat('ab', '2'), repeat([1], 2), repeat('a'::BLOB, 2), repeat(NULL, 2), repeat('a', NULL),
                  lpad('7', 3, '0'), rpad('abc', -1, '0'), bitstring('1', 4), list_resize([1], 2), array_resize(['a'], 2, 'b'),
                  range('3'), range(3, 1), generate_series(3, 1, -1), range(1, 5, 0), range(NULL),
                  range(DATE '2026-01-01', DATE '2026-03-01', INTERVAL 1 MONTH),
                  generate_series(TIMESTAMPTZ '2026-01-01', '2026-01-02', '12 hours'),
                  replace('aba', 'a', upper('c')), replace('aba', '', 'c'), regexp_replace('aba', 'a', 'c', 'g'),
                  regexp_replace('aba', 'a', 'c'), printf('%05d at 1772445600', 1), format('{}:{:.2f}', 1772445600, 0.5))""";
        database.write("CREATE TABLE small AS SELECT " + values + " AS s");
        assertThat(Results.single(database, "FROM small")).isEqualTo(Results.single(database, "SELECT " + values));
    }

    @Test
    void aStatementThatDuckDbSplitsRunsAsOne() throws IOException {
        database.write("CREATE TABLE doors AS SELECT 'front' AS name");
        database.write("ALTER TABLE doors ADD COLUMN seen timestamptz DEFAULT now()");
        database.write("CREATE TABLE wide AS PIVOT doors ON name IN ('front') USING count(seen) GROUP BY seen");
        assertThat(Results.single(database, "SELECT front::text FROM wide")).isEqualTo("1");
    }

    /** DuckDB cannot replay such a change from its log by itself. */
    @Test
    void aTableWithADefaultThatWasAlteredOutlastsAKill(@TempDir Path killed) throws IOException {
        Path directory = Files.createDirectory(killed.resolve("running"));
        EmbeddedSettings settings = new EmbeddedSettings(128 << 20, 1, 0);
        try (EmbeddedDatabase running = EmbeddedDatabase.open(directory, settings)) {
            running.write("CREATE TABLE gates (seen timestamptz DEFAULT now())");
            running.write("ALTER TABLE gates ADD COLUMN n int");
            running.write("INSERT INTO gates (n) VALUES (7)");
            for (String name : List.of(EmbeddedDatabase.FILE, EmbeddedDatabase.FILE + ".wal")) {
                Files.copy(directory.resolve(name), killed.resolve(name));
            }
        }
        try (EmbeddedDatabase stopped = EmbeddedDatabase.openReadOnly(killed, settings)) {
            assertThat(Results.single(stopped, "SELECT n::text FROM gates")).isEqualTo("7");
        }
        try (EmbeddedDatabase started = EmbeddedDatabase.open(killed, settings)) {
            assertThat(Results.single(started, "SELECT n::text FROM gates")).isEqualTo("7");
        }
    }

    @Test
    void aDefinitionIsStoredAsItWasWrittenAndDrawsEachNumberOnce() throws IOException {
        database.write("CREATE SEQUENCE numbers");
        database.write("CREATE TABLE codes (k int, s text DEFAULT lpad(nextval('numbers')::text, 3, '0'))");
        database.write("CREATE INDEX padded ON codes (rpad(s, 5, '0'))");
        database.write("INSERT INTO codes (k) VALUES (1), (2)");
        assertThat(Results.single(database, "SELECT max(s) FROM codes")).isEqualTo("002");
        assertThat(Results.single(database, "SELECT sql FROM duckdb_tables() WHERE table_name = 'codes'"))
                .asString()
                .contains("lpad(");
    }
}
