package dev.millrace.databases.duckdb.internal.embedded;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PlainQueriesTest {
    @TempDir
    static Path directory;

    private static EmbeddedDatabase database;

    @BeforeAll
    static void open() {
        database = EmbeddedDatabase.open(directory, new EmbeddedSettings(64 << 20, 1, 0));
        database.write("CREATE VIEW \"Seen\" AS SELECT 1");
        database.write("CREATE TABLE generated (n BIGINT, text AS (n || 'x'))");
    }

    @AfterAll
    static void close() {
        database.close();
    }

    private static boolean isPlain(String sql) throws SQLException {
        try (Connection connection = database.connect()) {
            return PlainQueries.includes(connection, sql);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT 1",
                "SELECT time, topic, payload FROM messages ORDER BY time DESC LIMIT 10",
                "SELECT count(*), count(DISTINCT id) FROM messages WHERE topic LIKE 'living_room/%'",
                "SELECT time_bucket(INTERVAL 1 HOUR, time) AS hour, avg(value) FROM messages"
                        + " WHERE time > now() - INTERVAL 1 DAY GROUP BY hour ORDER BY hour",
                "SELECT time, (payload->>'$.ENERGY.Power')::DOUBLE FROM messages"
                        + " WHERE topic LIKE 'tele/%/SENSOR' AND json_valid(payload)",
                "SELECT count(*) FROM (SELECT payload->'a'->>'b' FROM messages GROUP BY 1)",
                "FROM information_schema.columns"
            })
    void everydayQueriesStayInTheNode(String sql) throws SQLException {
        assertThat(isPlain(sql)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT repeat('x', 9)",
                "FROM messages ORDER BY len(range(9))",
                "FROM messages LIMIT len(range(9))",
                "FROM range(len(range(9)))",
                "SELECT * REPLACE (repeat(id, 9) AS id) FROM messages",
                "SELECT count(*) FILTER (lpad(id, 9, 'x') = '') FROM messages",
                "SELECT upper(payload) FROM messages, range(9)",
                "SELECT upper(payload), unnest([1]) FROM messages",
                "SELECT (SELECT max(payload) FROM messages) FROM range(9)",
                "SELECT max(payload) OVER () FROM messages",
                "SELECT max(payload, 1000000) FROM messages",
                "SELECT median(value) FROM messages",
                "SELECT payload::BIGNUM FROM messages",
                "SELECT NULL::INT[100000][100000]",
                "SELECT payload->>'$..a' FROM messages",
                "SELECT upper(id), lower(id), trim(id), id::TEXT, left(id, 1) FROM messages",
                "SELECT 1 AS a, a + a AS b",
                "FROM messages WHERE payload LIKE '%a_%b%'",
                "FROM messages WHERE payload LIKE topic",
                "SELECT count(*) FROM messages GROUP BY CUBE (id, topic)",
                "WITH t AS (SELECT 1) FROM t",
                "SELECT 1 UNION SELECT 2",
                "FROM seen",
                "FROM generated"
            })
    void whatCanMultiplyItsInputDoesNot(String sql) throws SQLException {
        assertThat(isPlain(sql)).isFalse();
    }

    @Test
    void listsOnlyFunctionsThatThisDuckDbHas() {
        assertThat(Results.of(database, "SELECT DISTINCT function_name FROM duckdb_functions()").rows)
                .extracting(row -> (String) row.get(0))
                .containsAll(Stream.concat(PlainQueries.SMALL.stream(), PlainQueries.COPYING.stream())
                        .toList());
    }
}
