package dev.millrace.databases.mysql.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.sql.internal.TestDestination;
import dev.millrace.testkit.Authority;
import dev.millrace.testkit.Identity;
import dev.millrace.testkit.KeyType;
import dev.millrace.testkit.MariaDb;
import dev.millrace.testkit.Ports;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The server's certificate names localhost only. */
class MysqlTlsTest {
    private static boolean isEncrypted(String uri) {
        try (TestDestination target = TestDestination.at(uri)) {
            return !target.rows("SHOW STATUS LIKE 'Ssl_cipher'").get(0).endsWith("|");
        }
    }

    @Test
    void eachModeChecksWhatItSays(@TempDir Path directory) {
        MariaDb server = MariaDb.shared();
        String byAddress = server.uri(server.createDatabase());
        String byName = byAddress.replace(Ports.HOST, "localhost");
        assertThat(isEncrypted(byAddress + "?sslmode=prefer")).isFalse();
        assertThatThrownBy(() -> isEncrypted(byAddress + "?ssl-mode=REQUIRED")).hasMessageContaining("offers no TLS");

        Authority ours = Authority.create(directory, "ours");
        String trusted = "sslrootcert=" + ours.certificate();
        String stranger =
                "sslrootcert=" + Authority.create(directory, "stranger").certificate();
        server.restartWithTls(ours.server(KeyType.EC, "localhost"), ours.certificate());

        assertThat(isEncrypted(byAddress)).isTrue();
        assertThat(isEncrypted(byAddress + "?sslmode=disable")).isFalse();
        assertThat(isEncrypted(byAddress + "?sslmode=verify-ca&" + trusted)).isTrue();
        assertThat(isEncrypted(byName + "?sslmode=verify-full&" + trusted)).isTrue();
        assertThatThrownBy(() -> isEncrypted(byAddress + "?" + trusted)).hasMessageContaining("another host name");
        for (String options : List.of("sslmode=verify-full", "sslmode=require&" + stranger, stranger)) {
            assertThatThrownBy(() -> isEncrypted(byName + "?" + options)).hasMessageContaining("no trusted authority");
        }
        assertThatThrownBy(() -> isEncrypted(byName + "?sslrootcert=missing.pem"))
                .hasMessageContaining("missing.pem");

        server.run("CREATE USER device REQUIRE X509; GRANT SELECT ON *.* TO device");
        String asDevice = byName.replace(MariaDb.USER + ":" + MariaDb.PASSWORD, "device") + "?" + trusted;
        Identity client = ours.client("device", KeyType.EC);
        assertThatThrownBy(() -> isEncrypted(asDevice)).hasMessageContaining("Access denied");
        assertThat(isEncrypted(asDevice + "&sslcert=" + client.certificate() + "&sslkey=" + client.key()))
                .isTrue();
    }
}
