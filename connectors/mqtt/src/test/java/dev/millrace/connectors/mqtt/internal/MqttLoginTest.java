package dev.millrace.connectors.mqtt.internal;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.connector.Connectors;
import dev.millrace.core.internal.connector.SourceRequest;
import dev.millrace.testkit.Authority;
import dev.millrace.testkit.Identity;
import dev.millrace.testkit.KeyType;
import dev.millrace.testkit.Mosquitto;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Against a broker that wants both a certificate and a password, and whose own certificate names only localhost. */
class MqttLoginTest {
    private static Mosquitto mosquitto;
    private static String trust;
    private static String certificate;

    @BeforeAll
    static void start(@TempDir Path directory) {
        Authority authority = Authority.create(directory, "site");
        Identity server = authority.server(KeyType.EC, "localhost");
        Identity client = authority.client("edge", KeyType.EC);
        trust = "&tls.ca_file=" + authority.certificate();
        certificate = "&tls.cert_file=" + client.certificate() + "&tls.key_file=" + client.encryptedKey("sesame")
                + "&tls.cert_password=sesame";
        mosquitto = Mosquitto.start(
                "cafile " + authority.certificate(),
                "certfile " + server.certificate(),
                "keyfile " + server.key(),
                "require_certificate true",
                "allow_anonymous false",
                "password_file " + Mosquitto.passwordFile(directory, "edge", "hunter2"));
    }

    @AfterAll
    static void stop() {
        mosquitto.close();
    }

    private static void probe(String host, String parameters) {
        Connectors.load()
                .source(
                        "mqtts://edge:hunter2@" + host + ":" + mosquitto.port() + "?topic=a" + parameters,
                        new SourceRequest(null, "pipeline", "node", true))
                .endpoint()
                .probe();
    }

    @ParameterizedTest
    @ValueSource(strings = {"v3", "v5"})
    void aCertificateAndAPasswordGetIn(String protocol) {
        assertThatCode(() -> probe("localhost", trust + certificate + "&protocol=" + protocol))
                .doesNotThrowAnyException();
    }

    @ParameterizedTest
    @ValueSource(strings = {"v3", "v5"})
    void aWrongPasswordIsExplainedButNotShown(String protocol) {
        assertThatThrownBy(() -> probe("localhost", trust + certificate + "&password=letmein&protocol=" + protocol))
                .isInstanceOf(MillraceException.class)
                .hasMessageContaining("not authorized")
                .hasMessageNotContaining("letmein");
    }

    @Test
    void aBrokerFromAnUnknownAuthorityIsRefused() {
        assertThatThrownBy(() -> probe("localhost", certificate)).hasMessageContaining("no trusted authority");
    }

    @Test
    void aCertificateForAnotherNameIsRefusedUnlessThatIsAskedFor() {
        assertThatThrownBy(() -> probe("127.0.0.1", trust + certificate)).hasMessageContaining("another host name");
        assertThatCode(() -> probe("127.0.0.1", certificate + "&tls.accept_invalid_certs=true"))
                .doesNotThrowAnyException();
    }
}
