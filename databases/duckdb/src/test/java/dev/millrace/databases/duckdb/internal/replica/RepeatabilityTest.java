package dev.millrace.databases.duckdb.internal.replica;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.databases.duckdb.internal.DuckDialect;
import dev.millrace.sql.internal.syntax.Statement;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RepeatabilityTest {
    private static boolean isRefused(String sql) {
        try {
            Repeatability.require(Statement.scan(sql, DuckDialect.INSTANCE.syntax()));
            return false;
        } catch (InvalidInputException e) {
            return true;
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO t VALUES (NOW ())",
                "INSERT INTO t VALUES (main.\"random\"())",
                "INSERT INTO t VALUES (current_timestamp)",
                "INSERT INTO t VALUES (age(${time}))",
                "CREATE TABLE t (id INTEGER DEFAULT nextval('s'))",
                "DELETE FROM t WHERE rowid = 3",
                "INSERT INTO t FROM u LIMIT 5",
                "INSERT INTO t FROM (FROM u LIMIT 5) ORDER BY a",
                "INSERT INTO t FROM u USING SAMPLE 5",
                "INSERT INTO t SELECT DISTINCT ON (a) * FROM u",
                "INSERT INTO t SELECT any_value(a) FROM u",
                "INSERT INTO t SELECT row_number() OVER (PARTITION BY a) FROM u",
                "CREATE TABLE t AS FROM duckdb_tables"
            })
    void refuses(String sql) {
        assertThatThrownBy(() -> Repeatability.require(Statement.scan(sql, DuckDialect.INSTANCE.syntax())))
                .hasMessageContaining("could give each member of the cluster another result");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO t (now, uuid, version) VALUES (${time}, ${id}::UUID, 'now()')",
                "INSERT INTO stats (a) VALUES (1)",
                "CREATE TABLE IF NOT EXISTS main.today (id UUID)",
                "INSERT INTO t VALUES (age(${time}, '2020-01-01'))",
                "INSERT INTO t VALUES ((SELECT a FROM u ORDER BY b DESC LIMIT 1))",
                "INSERT INTO t SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM u LIMIT 1)",
                "CREATE TABLE t AS FROM u LIMIT 0",
                "INSERT INTO t SELECT last(a ORDER BY b), row_number() OVER (ORDER BY c) FROM u GROUP BY c",
                "CREATE OR REPLACE VIEW recent AS FROM t WHERE time > now() - INTERVAL 1 HOUR"
            })
    void admits(String sql) {
        assertThatCode(() -> Repeatability.require(Statement.scan(sql, DuckDialect.INSTANCE.syntax())))
                .doesNotThrowAnyException();
    }

    @Test
    void knowsEveryFunctionThatDuckDbCallsInconsistentAndEveryMacroOfOne() throws SQLException {
        List<String> admitted = new ArrayList<>();
        try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
                java.sql.Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(
                        "SELECT DISTINCT function_name, stability, macro_definition FROM duckdb_functions() ORDER BY 1")) {
            while (rows.next()) {
                boolean varies =
                        (rows.getString(2) != null && !rows.getString(2).equals("CONSISTENT"))
                                || (rows.getString(3) != null && isRefused(rows.getString(3)));
                if (varies && !isRefused("SELECT \"" + rows.getString(1) + "\"()")) {
                    admitted.add(rows.getString(1));
                }
            }
        }
        // These are alike on every member, or no statement may call them at all.
        assertThat(admitted)
                .containsOnly(
                        "current_database",
                        "current_schema",
                        "current_schemas",
                        "in_search_path",
                        "error",
                        "format_type",
                        "histogram",
                        "histogram_values",
                        "sleep_ms",
                        "write_log");
    }

    @Test
    void findsDefaultsChecksAndMacrosFromBeforeTheCluster() throws SQLException {
        try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
                java.sql.Statement statement = connection.createStatement()) {
            statement.execute("""
                    CREATE TABLE t (a INTEGER DEFAULT 3, b TIMESTAMP DEFAULT CURRENT_TIMESTAMP, c DATE CHECK (c < today()));
                    CREATE MACRO dice() AS random() * 6""");
            assertThat(Repeatability.problemsOfCatalog(connection))
                    .satisfiesExactly(
                            check -> assertThat(check).startsWith("In a check of t"),
                            column -> assertThat(column).startsWith("In the default of t.b"),
                            macro -> assertThat(macro).startsWith("In the macro dice"));
        }
    }
}
