package dev.millrace.databases.postgres.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.pipeline.OutageException;
import dev.millrace.sql.internal.TestDestination;
import dev.millrace.testkit.Authority;
import dev.millrace.testkit.Database;
import dev.millrace.testkit.Identity;
import dev.millrace.testkit.KeyType;
import dev.millrace.testkit.Ports;
import dev.millrace.testkit.Postgres;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The server's certificate names localhost only, and it wants a certificate from every client that uses TLS. */
class PostgresTlsTest {
    private static final String ENCRYPTED = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";

    @TempDir
    static Path directory;

    @AutoClose
    private static Postgres postgres;

    private static Authority authority;
    private static Authority stranger;
    private static Identity client;
    private static Database database;

    @BeforeAll
    static void start() {
        authority = Authority.create(directory, "ours");
        stranger = Authority.create(directory, "stranger");
        client = authority.client("millrace", KeyType.EC);
        postgres = Postgres.withTls(authority.server(KeyType.EC, "localhost"), authority.certificate());
        database = postgres.createDatabase();
    }

    private static String encrypted(String host, String options) {
        try (TestDestination target = TestDestination.at(database.uri().replace(Ports.HOST, host) + "?" + options)) {
            return target.rows(ENCRYPTED).get(0);
        }
    }

    private static String options(String mode, Authority trusted) {
        return "sslmode=" + mode + (trusted == null ? "" : "&sslrootcert=" + trusted.certificate()) + "&sslcert="
                + client.certificate() + "&sslkey=" + client.key();
    }

    @Test
    void disableStaysPlainAndRequireTakesAnyCertificate() {
        assertThat(encrypted(Ports.HOST, "sslmode=disable")).isEqualTo("f");
        assertThat(encrypted(Ports.HOST, options("require", null))).isEqualTo("t");
    }

    @Test
    void bindsTheLoginToTheChannelWhenAsked() {
        assertThat(encrypted("localhost", options("verify-full", authority) + "&channel_binding=require"))
                .isEqualTo("t");
    }

    @Test
    void requireRefusesAServerWithoutTls() {
        try (Database plain = Postgres.shared().createDatabase();
                TestDestination target = TestDestination.at(plain.uri() + "?sslmode=require")) {
            assertThatThrownBy(() -> target.rows("SELECT 1")).hasMessageContaining("does not support SSL");
        }
    }

    @Test
    void theSystemsAuthoritiesMeanVerifyFull() {
        try (Database plain = Postgres.shared().createDatabase();
                TestDestination target = TestDestination.at(plain.uri() + "?sslrootcert=system")) {
            assertThatThrownBy(() -> target.rows("SELECT 1")).hasMessageContaining("does not support SSL");
        }
        assertThatThrownBy(() -> encrypted("localhost", "sslrootcert=system"))
                .hasMessageContaining("no trusted authority");
    }

    @Test
    void allowStaysPlainUntilTheServerInsists() {
        assertThat(encrypted(Ports.HOST, options("allow", null))).isEqualTo("f");
        try (Postgres strict = Postgres.withTls(authority.server(KeyType.EC, "localhost"), null)) {
            Database only = strict.createDatabase();
            only.execute("DO $$BEGIN EXECUTE format('COPY (SELECT %L) TO %L', 'hostssl all all all scram-sha-256',"
                    + " current_setting('hba_file')); END$$");
            strict.stop();
            strict.start();
            try (TestDestination target = TestDestination.at(only.uri() + "?sslmode=allow")) {
                assertThat(target.rows(ENCRYPTED)).containsExactly("t");
            }
        }
    }

    @Test
    void hostaddrIsWhereToConnectAndHostIsTheNameToCheck() {
        String options = options("verify-full", authority) + "&hostaddr=" + Ports.HOST;
        assertThat(encrypted("localhost", options)).isEqualTo("t");
        assertThatThrownBy(() -> encrypted("127.0.0.2", options)).hasMessageContaining("could not be verified");
    }

    @ParameterizedTest
    @ValueSource(strings = {"require", "verify-ca", "verify-full"})
    void refusesAWrongAuthority(String mode) {
        assertThat(encrypted("localhost", options(mode, authority))).isEqualTo("t");
        assertThatThrownBy(() -> encrypted("localhost", options(mode, stranger)))
                .isInstanceOf(OutageException.class)
                .hasMessageContaining("no trusted authority");
    }

    @Test
    void onlyVerifyFullRefusesAWrongHostName() {
        assertThat(encrypted(Ports.HOST, options("verify-ca", authority))).isEqualTo("t");
        assertThatThrownBy(() -> encrypted(Ports.HOST, options("verify-full", authority)))
                .hasMessageContaining("hostname " + Ports.HOST + " could not be verified");
    }

    @ParameterizedTest
    @EnumSource(KeyType.class)
    void takesAClientKeyInEveryPemForm(KeyType type) {
        Identity identity = authority.client("millrace", type);
        for (Path key : List.of(identity.key(), identity.traditionalKey(), identity.encryptedKey("secret"))) {
            String options = "sslmode=require&sslpassword=secret&sslcert=" + identity.certificate() + "&sslkey=" + key;
            assertThat(encrypted("localhost", options)).isEqualTo("t");
        }
    }

    @Test
    void saysWhatIsMissing() {
        assertThatThrownBy(() -> encrypted("localhost", "sslmode=require"))
                .hasMessageContaining("requires a valid client certificate");
        Path missing = directory.resolve("missing.pem");
        assertThatThrownBy(() -> encrypted("localhost", "sslmode=verify-ca&sslrootcert=" + missing))
                .hasMessageContaining(missing.toString());
    }
}
