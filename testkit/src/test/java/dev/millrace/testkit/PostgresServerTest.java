package dev.millrace.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PostgresServerTest {
    @Test
    void committedRowsSurviveACrash() {
        try (Postgres postgres = Postgres.durable()) {
            Database database = postgres.createDatabase();
            database.execute("CREATE TABLE t AS SELECT 7 AS n");

            postgres.crash();
            assertThatThrownBy(database::connect).hasMessageContaining("refused");
            postgres.start();

            assertThat(database.number("SELECT n FROM t")).isEqualTo(7);
        }
    }

    @Test
    void pgBouncerReachesTheSameDatabase() {
        try (Database database = Postgres.shared().createDatabase();
                PgBouncer bouncer = PgBouncer.start(database)) {
            assertThat(bouncer.database().column("SELECT current_database()")).containsExactly(database.name());
        }
    }

    @ParameterizedTest
    @CsvSource({"false, 0", "true, 1"})
    void aCutAroundCommitFailsTheClientWhetherOrNotTheRowLands(boolean after, int rows) throws SQLException {
        try (Database database = Postgres.shared().createDatabase();
                TcpProxy proxy = TcpProxy.to(database.port());
                Connection connection = database.through(proxy.port()).connect();
                Statement statement = connection.createStatement()) {
            database.execute("CREATE TABLE t (n int)");
            connection.setAutoCommit(false);
            statement.execute("INSERT INTO t VALUES (1)");
            CompletableFuture<Void> cut = after ? proxy.cutAfter("COMMIT") : proxy.cutBefore("COMMIT");

            assertThatThrownBy(connection::commit).isInstanceOf(SQLException.class);
            cut.join();

            // The lock waits for the cut transaction to end.
            database.execute("BEGIN; LOCK t; COMMIT");
            assertThat(database.number("SELECT count(*) FROM t")).isEqualTo(rows);
        }
    }

    @Test
    void tlsClientsNeedACertificateWhenThereIsAClientAuthority(@TempDir Path directory) {
        Authority authority = Authority.create(directory, "root");
        Identity client = authority.client("device", KeyType.EC);
        Identity server = authority.intermediate("issuer").server(KeyType.RSA);
        try (Postgres postgres = Postgres.withTls(server, authority.certificate())) {
            Command psql = postgres.createDatabase()
                    .psql("-Atc", "SELECT client_dn FROM pg_stat_ssl WHERE pid = pg_backend_pid()")
                    .environment("PGSSLMODE", "verify-full")
                    .environment("PGSSLROOTCERT", authority.certificate().toString());
            assertThat(psql.run().stderr()).contains("requires a valid client certificate");

            psql.environment("PGSSLCERT", client.certificate().toString())
                    .environment("PGSSLKEY", client.traditionalKey().toString());
            assertThat(psql.run().orFail()).contains("CN=device");
        }
    }
}
