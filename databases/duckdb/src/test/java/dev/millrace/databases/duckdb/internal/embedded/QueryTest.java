package dev.millrace.databases.duckdb.internal.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.InvalidInputException;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

class QueryTest {
    @TempDir
    static Path directory;

    private static EmbeddedDatabase database;

    @BeforeAll
    static void open() {
        database = EmbeddedDatabase.open(directory, new EmbeddedSettings(64 << 20, 1, 0));
    }

    @AfterAll
    static void close() {
        database.close();
    }

    @Test
    void givesColumnTypesAndValuesFitForJson() {
        Results results = Results.of(database, """
                SELECT TIMESTAMPTZ '2026-01-02 04:04:05.5+01' AS t, DATE '2026-01-02', 'a'::BLOB, 1.50, 'nan'::DOUBLE,
                  2::HUGEINT ** 2, 18446744073709551615::UBIGINT, [1, NULL], {'a': true}, MAP {1: 'b'}, '{}'::JSON,
                  INTERVAL 1 DAY, NULL, 'it''s' -- a comment;
                ;""");
        assertThat(results.columns.get(0)).isEqualTo(new ResultColumn("t", "TIMESTAMP WITH TIME ZONE"));
        assertThat(JsonMapper.shared().writeValueAsString(results.rows))
                .isEqualTo("[[\"2026-01-02T03:04:05.5Z\",\"2026-01-02\",\"YQ==\",1.50,\"NaN\",4.0,18446744073709551615,"
                        + "[1,null],{\"a\":true},{\"1\":\"b\"},\"{}\",\"1 day\",null,\"it's\"]]");
    }

    @Test
    void aStructWithoutNamesKeepsEveryField() {
        Results results = Results.of(database, "SELECT (1, 'a'), [{'b': (1.5, NULL, [2])}], MAP {'': 1}, []");
        assertThat(JsonMapper.shared().writeValueAsString(results.rows))
                .isEqualTo("[[[1,\"a\"],[{\"b\":[1.5,null,[2]]}],{\"\":1},[]]]");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "PIVOT range(2) ON range IN (0, 1) USING count(*)",
                "SHOW TABLES",
                "DESCRIBE messages",
                "SUMMARIZE messages",
                "FROM information_schema.columns",
                "WITH a AS (FROM range(2)) SELECT count(*), 1e999 FROM a, unnest([1])",
                "SELECT histogram(qos) FROM main.messages WHERE time > now() - INTERVAL 1 HOUR"
            })
    void runsWhatOnlyReads(String sql) {
        assertThat(Results.of(database, sql).rows).isNotEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "SELEC 1",
                "SELECT nothing",
                "SELECT ?",
                "SELECT 1; SELECT 2",
                "COMMIT; INSERT INTO messages (id) VALUES ('x')",
                "INSERT INTO messages (id) VALUES ('x') RETURNING id",
                "SELECT 1') ; INSERT INTO messages (id) VALUES ('x'); FROM query('SELECT 1",
                "SET threads = 9",
                "ATTACH 'DIRECTORY/other.duckdb'",
                "COPY messages TO 'DIRECTORY/out.csv'",
                "FROM read_blob('DIRECTORY/millrace.duckdb')",
                "SELECT (SELECT 1 FROM main.\"READ_TEXT\"('DIRECTORY/millrace.duckdb.wal'))",
                "FROM 'DIRECTORY/millrace.duckdb'",
                "DESCRIBE 'DIRECTORY/millrace.duckdb'",
                "FROM \"DIRECTORY/millrace\".duckdb",
                "FROM query('FROM glob(''DIRECTORY/*'')')",
                "FROM histogram('DIRECTORY/millrace.duckdb', id)",
                "SELECT json_serialize_plan('FROM read_csv(''DIRECTORY/millrace.duckdb'')')",
                "FROM checkpoint()"
            })
    void refusesAllElse(String sql) {
        assertThatThrownBy(() -> Results.of(database, sql.replace("DIRECTORY", directory.toString())))
                .isInstanceOf(InvalidInputException.class);
        assertThat(Results.single(database, "SELECT count(*) FROM messages")).isEqualTo(0L);
    }

    @Test
    void knowsEveryTableFunctionOfThisDuckDb() {
        String sql = "SELECT DISTINCT function_name FROM duckdb_functions() WHERE function_type LIKE 'table%'";
        assertThat(Results.of(database, sql).rows)
                .extracting(row -> (String) row.get(0))
                .filteredOn(name -> !Functions.isGuarded(name) && !Functions.HARMLESS_TABLES.contains(name))
                .as("an aggregate shares this name, and the table function reads only what it is given by name")
                .containsExactly("histogram");
    }

    @Test
    void cutsAResultAtItsLimitOfRows() {
        QueryLimits three = new QueryLimits(Duration.ofMinutes(1), 3);
        Results cut = Results.of(database.query("FROM range(1000000000000)", three));
        assertThat(cut.rows).containsExactly(List.of(0L), List.of(1L), List.of(2L));
        assertThat(cut.truncated).isTrue();
        assertThat(Results.of(database.query("FROM range(3)", three)).truncated).isFalse();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT sum(hash(range)) FROM range(1000000000000)",
                "FROM range(1000000000000) WHERE range < 300000 OR hash(range) = 1"
            })
    void endsAQueryAtItsTimeLimit(String sql) {
        Query query = database.query(sql, new QueryLimits(Duration.ofMillis(700), Long.MAX_VALUE));
        assertThatThrownBy(() -> Results.of(query)).hasMessageContaining("time limit");
    }

    @Test
    void aFailureLateInAResultIsNotMistakenForItsEnd() {
        Query query = database.query(
                "SELECT if(range < 500000, range, error('too far')) FROM range(600000)",
                new QueryLimits(Duration.ofMinutes(1), 600_000));
        assertThatThrownBy(() -> Results.of(query)).hasMessageContaining("too far");
    }

    @Test
    void readsAResultLargerThanItsMemoryInOrder() throws IOException {
        List<Object> numbers = new ArrayList<>();
        database.query(
                        "SELECT range, repeat('x', if(range % 100 = 0, 300000, 9)) FROM range(30000)",
                        QueryLimits.DEFAULTS)
                .run(new ResultHandler() {
                    @Override
                    public void columns(List<ResultColumn> columns) {}

                    @Override
                    public void row(List<Object> values) {
                        numbers.add(values.get(0));
                    }
                });
        assertThat(numbers).isEqualTo(LongStream.range(0, 30_000).boxed().toList());
    }

    @Test
    void endsAQueryThatIsCancelled() {
        Query query = database.query("SELECT sum(hash(range)) FROM range(1000000000000)", QueryLimits.DEFAULTS);
        query.cancel();
        assertThatThrownBy(() -> Results.of(query)).hasMessageContaining("cancelled");
    }

    @Test
    void refusesWhatWouldTakeTooMuchMemory() {
        assertThatThrownBy(() -> Results.of(database, "SELECT len(list(range)) FROM range(100000000)"))
                .hasMessageContaining("Out of Memory");
        assertThatThrownBy(() -> Results.of(database, "SELECT repeat('x', 26000000)"))
                .hasMessageContaining("larger than 24 MiB");
    }

    @Test
    void endsAStatementWhoseMemoryDuckDbDoesNotCount() {
        assertThatThrownBy(() -> database.write("CREATE TABLE middle AS SELECT median(range) FROM range(200000000)"))
                .hasMessageContaining("embedded.memory_limit");
    }

    @Test
    void exportsEveryRowAsParquet(@TempDir Path output) throws IOException, SQLException {
        Path file = output.resolve("all.parquet");
        QueryLimits oneRow = new QueryLimits(Duration.ofMinutes(1), 1);
        assertThat(database.query("FROM range(10);", oneRow).exportParquet(file))
                .isEqualTo(10);
        try (Connection other = DriverManager.getConnection("jdbc:duckdb:");
                Statement statement = other.createStatement();
                ResultSet rows = statement.executeQuery("SELECT sum(range) FROM '" + file + "'")) {
            assertThat(rows.next()).isTrue();
            assertThat(rows.getLong(1)).isEqualTo(45);
        }
    }

    @Test
    void letsTheOperatorKeepTablesOfTheirOwn() {
        database.write("CREATE TABLE summary (topic TEXT PRIMARY KEY, messages BIGINT);");
        assertThat(database.write("INSERT INTO summary (topic, messages) SELECT 'a', count(*) FROM messages"))
                .isEqualTo(1);
        assertThat(database.write("UPDATE summary SET messages = 2")).isEqualTo(1);
        database.write("CREATE OR REPLACE VIEW recent AS SELECT m.* FROM messages m JOIN summary ON m.topic = 'a'");
        assertThat(Results.single(database, "SELECT messages FROM summary")).isEqualTo(2L);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "DROP TABLE IF EXISTS messages",
                "drop/**/table millrace.main.\"MESSAGES\"",
                "DELETE FROM\u00a0client_events",
                "DELETE FROM 'messages'",
                "DELETE FROM E'm\\x65ssages'",
                "DELETE FROM 'mess'\n'ages'",
                "TRUNCATE messages",
                "TRUNCATE TABLE ONLY (messages)",
                "UPDATE ONLY readings SET value = 1",
                "WITH a AS (SELECT 1) INSERT OR IGNORE INTO main.messages (id) FROM a",
                "MERGE INTO messages USING range(1) ON true WHEN MATCHED THEN DELETE",
                "CREATE OR REPLACE TABLE messages (a INT)",
                "CREATE TABLE millrace_cursors (a INT)",
                "ALTER TABLE messages RENAME TO old",
                "CREATE UNIQUE INDEX one ON messages (topic)",
                "CREATE TABLE a (b INT); DROP TABLE a",
                "CREATE TABLE a AS FROM read_blob('DIRECTORY/millrace.duckdb.wal')",
                "CREATE VIEW a AS FROM 'DIRECTORY/millrace.duckdb'",
                "CREATE MACRO range(a) AS TABLE SELECT 1",
                "COPY messages TO 'DIRECTORY/out.csv'",
                "SELECT 1"
            })
    void keepsBuiltInTablesAndFilesFromTheOperatorsStatements(String sql) {
        assertThatThrownBy(() -> database.write(sql.replace("DIRECTORY", directory.toString())))
                .isInstanceOf(InvalidInputException.class)
                .hasMessageMatching("line \\d, column .*");
    }
}
