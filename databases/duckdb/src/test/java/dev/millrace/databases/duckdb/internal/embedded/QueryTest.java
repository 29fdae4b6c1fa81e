package dev.millrace.databases.duckdb.internal.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.query.QueryContext;
import dev.millrace.core.internal.query.QueryLimits;
import dev.millrace.core.internal.query.ResultColumn;
import dev.millrace.core.internal.query.ResultHandler;
import dev.millrace.core.internal.query.ValueType;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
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

    /** Each is read in the node, where its type alone allows that, and in a child process. */
    @ParameterizedTest
    @ValueSource(strings = {"", "WHERE repeat('x', 1) = 'x'"})
    void givesEachValueAsItsOwnType(String condition) {
        database.write("""
                CREATE OR REPLACE TABLE typed AS SELECT TIMESTAMPTZ '2026-01-02 04:04:05.5+01' AS t, DATE '1969-12-31' d,
                  'a'::BLOB b, 12345678.123456789012345678901 n, 'nan'::DOUBLE f, 18446744073709551615::UBIGINT u,
                  [1, NULL] l, {'a': true} s, '{}'::JSON j, INTERVAL 1 DAY i, NULL z, 'it''s é' x, 1.1::FLOAT r,
                  TIME '24:00:00' c, '-infinity'::TIMESTAMP m, TIMESTAMP_NS '2026-01-02 03:04:05.123456789' ns,
                  ['infinity'::DATE] ds, [-0.5, 'inf'::DOUBLE] fs, NULL::INT[] nl, true o""");
        Results results = Results.of(database, "FROM typed " + condition + " -- a comment;\n;");
        assertThat(results.columns.get(3))
                .isEqualTo(
                        new ResultColumn("n", new ValueType("DECIMAL(29,21)", ValueType.Kind.DECIMAL, false, 29, 21)));
        assertThat(results.rows.get(0))
                .containsExactly(
                        Instant.parse("2026-01-02T03:04:05.5Z"),
                        LocalDate.of(1969, 12, 31),
                        new byte[] {'a'},
                        new BigDecimal("12345678.123456789012345678901"),
                        Double.NaN,
                        new BigDecimal("18446744073709551615"),
                        Arrays.asList(1, null),
                        Map.of("a", true),
                        "{}",
                        "1 day",
                        null,
                        "it's é",
                        1.1f,
                        Duration.ofHours(24),
                        LocalDateTime.MIN,
                        LocalDateTime.parse("2026-01-02T03:04:05.123456789"),
                        List.of(LocalDate.MAX),
                        List.of(-0.5, Double.POSITIVE_INFINITY),
                        null,
                        true);
    }

    @Test
    void describesAStatementWithoutRunningIt() throws IOException {
        assertThat(database.query("FROM messages WHERE time > $1 AND topic = $2 AND qos > $3 + 1", QueryLimits.DEFAULTS)
                        .parameters())
                .extracting(ValueType::kind)
                .containsExactly(ValueType.Kind.INSTANT, ValueType.Kind.TEXT, ValueType.Kind.UNKNOWN);
        assertThat(database.query("SELECT sum(hash(range)) AS h FROM range(1000000000000)", QueryLimits.DEFAULTS)
                        .describe())
                .extracting(column -> column.name() + " " + column.type().name())
                .containsExactly("h HUGEINT");
    }

    @Test
    void truncatingInUtcGivesWhatTheCalendarGives() throws SQLException {
        database.write("""
                CREATE TABLE moments AS SELECT time, time::TIMESTAMP AS naive FROM (
                  SELECT make_timestamptz((hash(range) % 200000000000000000)::BIGINT - 100000000000000000) AS time FROM range(500)
                  UNION ALL VALUES ('infinity'::TIMESTAMPTZ), ('-infinity'::TIMESTAMPTZ), (NULL))""");
        QueryContext alike = new QueryContext(QueryLimits.DEFAULTS, false, "Etc/Zulu", List.of());
        for (String unit : List.of("second", "minute", "hour", "day", "month")) {
            for (String column : List.of("time", "naive")) {
                String sql =
                        "SELECT 'é date_trunc(''day'', time)', $$date_trunc('day', time)$$, date_trunc('%s', %s) AS t, t + INTERVAL 1 DAY, count(*)"
                                        .formatted(unit, column)
                                + " FROM moments GROUP BY ALL ORDER BY ALL";
                try (Connection connection = database.connect()) {
                    assertThat(UtcTruncation.quicker(connection, sql)
                                    .filter(quicker -> !quicker.equals(sql))
                                    .isPresent())
                            .isEqualTo(column.equals("time"));
                }
                assertThat(Results.of(database, sql).rows).isEqualTo(Results.of(database.prepare(sql, alike)).rows);
            }
        }
    }

    @Test
    void aQuerysTimeZoneIsItsOwn() {
        String sql = "SELECT TIMESTAMPTZ '2026-01-02 00:00:00Z'::VARCHAR";
        QueryContext india = new QueryContext(QueryLimits.DEFAULTS, false, "Asia/Kolkata", List.of());
        assertThat(Results.of(database.prepare(sql, india)).rows).containsExactly(List.of("2026-01-02 05:30:00+05:30"));
        assertThat(Results.single(database, sql)).isEqualTo("2026-01-02 00:00:00+00");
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

    @ParameterizedTest
    @ValueSource(
            strings = {
                "if(range < 500000, range, error('too far'))",
                "(CASE WHEN range < 500000 THEN '1' ELSE 'too far' END)::INT"
            })
    void aFailureLateInAResultIsNotMistakenForItsEnd(String value) {
        Query query = database.query(
                "SELECT " + value + " FROM range(600000)", new QueryLimits(Duration.ofMinutes(1), 600_000));
        assertThatThrownBy(() -> Results.of(query))
                .hasMessageContaining("too far")
                .hasMessageNotContaining("Query failed");
    }

    @Test
    void readsAResultLargerThanItsMemoryInOrder() throws IOException {
        List<Object> numbers = new ArrayList<>();
        database.query(
                        "SELECT range, repeat('x', if(range % 100 = 0, 300000, 9)) FROM range(30000)",
                        QueryLimits.DEFAULTS)
                .execute(new ResultHandler() {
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
        assertThatThrownBy(() -> Results.of(database, "SELECT list_resize([[]], 400000, [])"))
                .hasMessageContaining("too many values");
        String bits = "[" + "1,".repeat(1 << 20) + "1]";
        assertThatThrownBy(() -> new ValueForm("BOOLEAN[]").decode(bits, new NestedBudget()))
                .hasMessageContaining("too many values");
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
