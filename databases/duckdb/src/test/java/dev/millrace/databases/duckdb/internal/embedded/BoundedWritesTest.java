package dev.millrace.databases.duckdb.internal.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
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
    }

    @AfterAll
    void close() {
        database.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO t VALUES (length(repeat('x', 3000000000)))",
                "INSERT INTO t SELECT length(repeat('x', 200000 + i)) FROM range(2048) r(i)",
                "INSERT INTO t FROM huge",
                "UPDATE t SET n = length(('x').rpad(n, 'x'))",
                "UPDATE t SET n = length(repeat([1], 10000000))",
                "UPDATE t SET n = length(bitstring('1', n))",
                "UPDATE t SET n = length(array_resize([1], 10000000, 0))",
                "UPDATE t SET n = length(format('{:>300000000}', 1))",
                "UPDATE t SET n = length(replace(repeat('x', 20000), 'x', repeat('y', 20000)))",
                "UPDATE t SET n = length(regexp_replace(repeat('x', 20000), '.', repeat('y', 20000), 'g'))",
                "DELETE FROM t WHERE length(range(0, 30000000)) > 0",
                "CREATE TABLE u AS SELECT generate_series(TIMESTAMPTZ '2026-01-01', '2027-01-01', INTERVAL 1 SECOND)",
                "ALTER TABLE t ADD COLUMN s text DEFAULT repeat('x', 300000000)"
            })
    void aHugeValueIsRefusedBeforeItIsBuilt(String statement) throws IOException {
        assertThatThrownBy(() -> database.write(statement)).hasMessageMatching("\\w+\\(\\) would build .*");
        assertThat(Results.single(database, "SELECT sum(n)::VARCHAR FROM t")).isEqualTo("300000000");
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
        database.write("CREATE TABLE wide AS PIVOT doors ON name USING count(seen) GROUP BY seen");
        assertThat(Results.single(database, "SELECT front::text FROM wide")).isEqualTo("1");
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
                .contains("lpad(")
                .doesNotContain("millrace_");
    }
}
