package dev.millrace.core.internal.tls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.testkit.Authority;
import dev.millrace.testkit.Command;
import dev.millrace.testkit.Identity;
import dev.millrace.testkit.KeyType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509KeyManager;
import javax.net.ssl.X509TrustManager;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class TlsTest {
    @TempDir
    static Path directory;

    private static Authority root;
    private static Map<KeyType, Identity> servers;

    @BeforeAll
    static void issue() {
        root = Authority.create(directory, "root");
        Authority issuer = root.intermediate("issuer");
        servers = Map.of(KeyType.RSA, issuer.server(KeyType.RSA), KeyType.EC, issuer.server(KeyType.EC));
    }

    @ParameterizedTest
    @EnumSource
    void readsEveryFormOfKey(KeyType type) {
        Identity server = servers.get(type);
        for (Path key : List.of(
                server.key(),
                server.traditionalKey(),
                server.encryptedKey("secret"),
                server.encryptedTraditionalKey("secret"))) {
            assertThat(names(Tls.identity(server.certificate(), key, "secret"))).containsExactly("localhost", "issuer");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"ed25519", "ec -pkeyopt ec_paramgen_curve:P-384", "ec -pkeyopt ec_paramgen_curve:P-521"})
    void readsOtherCurves(String algorithm) {
        Command.program(
                        "openssl",
                        ("req -x509 -nodes -subj /CN=own -keyout own.key -out own.crt -newkey " + algorithm).split(" "))
                .directory(directory)
                .run()
                .orFail();
        Identity own = new Identity(directory.resolve("own.crt"), directory.resolve("own.key"));
        Path key = algorithm.startsWith("ec") ? own.traditionalKey() : own.key();

        assertThat(names(Tls.identity(own.certificate(), key, null))).containsExactly("own");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "pkey -traditional -aes128",
                "pkey -traditional -aes192",
                "pkey -traditional -des3",
                "pkcs8 -topk8 -v2 aes128 -v2prf hmacWithSHA1",
                "pkcs8 -topk8 -v2 aes256 -v2prf hmacWithSHA512",
                "pkcs8 -topk8 -v2 des3",
                "pkcs8 -topk8 -scrypt",
                "pkcs8 -topk8 -v1 PBE-SHA1-3DES",
                "pkcs8 -topk8 -v1 PBE-MD5-DES -provider legacy -provider default",
                "pkcs8 -topk8 -v1 PBE-SHA1-RC2-40 -provider legacy -provider default",
                "pkcs8 -topk8 -v1 PBE-SHA1-RC4-128 -provider legacy -provider default"
            })
    void decryptsWhatOpenSslEncrypts(String command) throws IOException {
        Identity server = servers.get(KeyType.EC);
        // PKCS#5's first scheme is defined for ASCII alone.
        Path password = write(command.contains("MD5") ? "secret" : "sécret 温");
        Path key = write("");
        Command.program("openssl", command.split(" "))
                .arguments("-in", server.key().toString(), "-out", key.toString(), "-passout", "file:" + password)
                .run()
                .orFail();

        assertThat(names(Tls.identity(server.certificate(), key, Files.readString(password))))
                .containsExactly("localhost", "issuer");
        assertRefused(server.certificate(), key, "other", "password is wrong");
    }

    @Test
    void readsOneUntidyFileWithTheRootFirst() throws IOException {
        Identity server = servers.get(KeyType.EC);
        String text = "\uFEFF" + Files.readString(root.certificate())
                + "Bag Attributes\n    friendlyName: büro\n"
                + "-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n"
                + Files.readString(server.traditionalKey())
                + Files.readString(server.certificate());
        Path file = write(text.replace("\n", " \r\n\t").strip());

        assertThat(names(Tls.identity(file, file, null))).containsExactly("localhost", "issuer", "root");
    }

    @Test
    void aBadFileIsNamedWithItsFault() throws IOException {
        Identity server = servers.get(KeyType.EC);
        Path chain = server.certificate();
        String text = Files.readString(chain);

        assertRefused(directory.resolve("missing.pem"), server.key(), null, "missing.pem does not exist");
        assertRefused(directory, server.key(), null, "cannot be read");
        assertRefused(server.key(), chain, null, "key.pem holds no certificate");
        assertRefused(chain, chain, null, "certificate.pem holds no private key");
        assertRefused(write(text.substring(0, text.length() - 100)), server.key(), null, "cut short");
        assertRefused(write(text.replace("MII", "AAA")), server.key(), null, "damaged certificate");
        assertRefused(write("x".repeat(5 << 20)), server.key(), null, "larger than 4 MiB");
        assertRefused(
                chain, write(Files.readString(server.traditionalKey()).replaceFirst("\n.*\n", "\n")), null, "damaged");
        assertRefused(chain, servers.get(KeyType.RSA).key(), null, "is not the key of any certificate");
        assertRefused(chain, root.server(KeyType.EC).key(), null, "is not the key of any certificate");
        assertRefused(chain, server.encryptedKey("secret"), null, "no password is set");
        assertRefused(chain, server.encryptedKey("secret"), "other", "password is wrong");
        assertRefused(chain, server.encryptedTraditionalKey("secret"), "other", "password is wrong");
    }

    @Test
    void trustsOnlyTheGivenAuthorities() throws CertificateException {
        X509Certificate[] chain = PemFile.read(servers.get(KeyType.EC).certificate())
                .certificates()
                .toArray(X509Certificate[]::new);
        Path stranger = Authority.create(directory, "stranger").certificate();

        check(Tls.trusting(List.of(stranger, root.certificate())), chain);
        check(Tls.trustingAnyone(), chain);
        assertThatThrownBy(() -> check(Tls.trusting(List.of(stranger)), chain))
                .isInstanceOf(CertificateException.class);
        assertThatThrownBy(() -> check(Tls.trusting(List.of()), chain)).isInstanceOf(CertificateException.class);
    }

    private static void check(TrustManagerFactory trust, X509Certificate[] chain) throws CertificateException {
        ((X509TrustManager) trust.getTrustManagers()[0]).checkServerTrusted(chain, "ECDHE_ECDSA");
    }

    private static void assertRefused(Path certificate, Path key, String password, String message) {
        assertThatThrownBy(() -> Tls.identity(certificate, key, password))
                .isInstanceOf(InvalidInputException.class)
                .hasMessageContaining(message);
    }

    private static Path write(String text) throws IOException {
        return Files.writeString(Files.createTempFile(directory, "edited", ".pem"), text);
    }

    private static Stream<String> names(KeyManagerFactory identity) {
        return Stream.of(((X509KeyManager) identity.getKeyManagers()[0]).getCertificateChain("key"))
                .map(certificate ->
                        certificate.getSubjectX500Principal().getName().replaceAll("CN=|,.*", ""));
    }
}
