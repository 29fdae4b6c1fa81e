package dev.millrace.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.Repository;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** An upgrade from 0.1.0 in the middle of a retry, which then had a cursor and no receipts. */
class ReleasedRetryIT {
    @AutoClose
    private final MillraceProcess node = MillraceProcess.create();

    private void execute(String driver, String file, String... statements) throws SQLException {
        try (Connection connection = DriverManager.getConnection(
                        "jdbc:" + driver + ":" + node.dataDirectory().resolve(file));
                Statement statement = connection.createStatement()) {
            for (String sql : statements) {
                statement.execute(sql);
            }
        }
    }

    @Test
    void itGoesOnAfterTheLetterThatItHadLanded() throws SQLException {
        node.cli(
                        "restore",
                        Repository.root()
                                .resolve("server/src/test/releases/0.1.0.zip")
                                .toString())
                .run()
                .orFail();
        execute(
                "sqlite",
                "control.db",
                "UPDATE integrations SET settings = replace(settings, '${payload}', 'octet_length(${payloadBytes})') WHERE name = 'strict'",
                "UPDATE dead_letters SET entry = json_set(entry, '$.payload', 'AAAAAAAAAA==', '$.is_base64', json('true')) WHERE sequence = 2",
                "INSERT INTO integration_jobs SELECT 'old', id, 'RETRY', '', '2' FROM integrations WHERE name = 'strict'");
        execute(
                "duckdb",
                "millrace.duckdb",
                "INSERT INTO strict VALUES (5)",
                "INSERT INTO millrace_cursors VALUES ('old', 'dead_letters', '1', 1, 1)");

        IntegrationApi strict = new IntegrationApi(node.start(), "strict");
        strict.awaitCaughtUp();

        assertThat(node.api().column("SELECT n FROM strict WHERE n > 2 ORDER BY 1"))
                .containsExactly("5", "7");
        assertThat(strict.deadLetters()).isEmpty();
    }
}
