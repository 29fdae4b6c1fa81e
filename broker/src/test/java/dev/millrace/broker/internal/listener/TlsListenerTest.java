package dev.millrace.broker.internal.listener;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.testkit.Authority;
import dev.millrace.testkit.ChildProcess;
import dev.millrace.testkit.Command;
import dev.millrace.testkit.Finished;
import dev.millrace.testkit.Identity;
import dev.millrace.testkit.KeyType;
import dev.millrace.testkit.Ports;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TlsListenerTest {
    @TempDir
    static Path directory;

    private static Authority root;
    private static Map<KeyType, Identity> servers;

    @AutoClose
    private final EchoServer server = new EchoServer();

    @BeforeAll
    static void issue() {
        root = Authority.create(directory, "root");
        Authority issuer = root.intermediate("issuer");
        servers = Map.of(KeyType.RSA, issuer.server(KeyType.RSA), KeyType.EC, issuer.server(KeyType.EC));
    }

    private int open(Identity identity, Path clientCa) {
        return server.open(false, new ServerTlsFiles(identity.certificate(), identity.key(), clientCa));
    }

    private static Command openssl(int port, String... options) {
        return Command.program("openssl", "s_client", "-connect", Ports.HOST + ":" + port, "-verify_return_error")
                .arguments("-CAfile", root.certificate().toString())
                .arguments(options);
    }

    private static SSLSocket echoed(SSLContext context, int port) throws IOException {
        SSLSocket socket = (SSLSocket) context.getSocketFactory().createSocket(InetAddress.getLoopbackAddress(), port);
        socket.getOutputStream().write(7);
        assertThat(socket.getInputStream().read()).isEqualTo(7);
        return socket;
    }

    /** The TLS 1.2 suites are among those that BearSSL and Mbed TLS offer. */
    @ParameterizedTest
    @CsvSource({
        "RSA, -tls1_2, ECDHE-RSA-AES128-GCM-SHA256, 512",
        "RSA, -tls1_2, ECDHE-RSA-CHACHA20-POLY1305, 1024",
        "RSA, -tls1_2, ECDHE-RSA-AES128-SHA256, 2048",
        "EC, -tls1_2, ECDHE-ECDSA-AES128-GCM-SHA256, 4096",
        "EC, -tls1_3, DEFAULT, 512"
    })
    void smallDevicesGetRecordsThatFitTheirBuffers(KeyType type, String version, String suite, int fragment) {
        String text = "x".repeat(20_000);
        Command client = openssl(open(servers.get(type), null), version, "-cipher", suite, "-curves", "P-256")
                .arguments("-maxfraglen", Integer.toString(fragment), "-tlsextdebug", "-ign_eof")
                .input(text + "\nend\n");

        // OpenSSL ends the connection at the first record that is longer than was agreed.
        try (ChildProcess process = client.start()) {
            process.awaitUntil("the echo", () -> process.stdout().contains("\nend\n"));
            assertThat(process.stdout()).contains("server extension \"max fragment length\"", text);
        }
    }

    @Test
    void versionsBefore12AreRefused() throws InterruptedException {
        Finished client = openssl(open(servers.get(KeyType.RSA), null), "-tls1_1", "-cipher", "DEFAULT@SECLEVEL=0")
                .run();

        assertThat(client.stderr()).contains("alert protocol version");
        assertThat(server.next().errors()).singleElement().asString().contains("TLS handshake failed", "TLSv1.1");
    }

    @Test
    void plaintextFailsAtItsFirstByte() throws Exception {
        try (SocketChannel client = SocketChannel.open(Ports.address(open(servers.get(KeyType.EC), null)))) {
            client.write(ByteBuffer.wrap(new byte[] {0x10}));

            assertThat(server.next().errors()).singleElement().asString().contains("plaintext");
        }
    }

    @Test
    void aPortCheckIsNoFailureButHalfAHandshakeIs() throws Exception {
        InetSocketAddress address = Ports.address(open(servers.get(KeyType.EC), null));
        SocketChannel.open(address).close();
        assertThat(server.next().errors()).isEmpty();

        try (SocketChannel client = SocketChannel.open(address)) {
            client.write(ByteBuffer.wrap(new byte[] {0x16, 3, 3}));
        }
        assertThat(server.next().errors()).singleElement().asString().contains("closed halfway");
    }

    @Test
    void aClientThatDistrustsTheServerIsReported() throws InterruptedException {
        Identity stranger = Authority.create(directory, "stranger").server(KeyType.EC);
        openssl(open(stranger, null), "-tls1_2").run();

        assertThat(server.next().errors()).singleElement().asString().contains("does not accept this server's");
    }

    @Test
    void theCommonNameIsKnownByTheFirstByteAlsoWhenResuming() throws Exception {
        int port = open(servers.get(KeyType.EC), root.certificate());
        SSLContext client = root.clientContext(root.client("Zähler 7, O=hall+1", KeyType.RSA));

        for (int connection = 0; connection < 2; connection++) {
            echoed(client, port).close();
            assertThat(server.next().nameAtFirstByte.get()).contains("Zähler 7, O=hall+1");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"-tls1_2", "-tls1_3"})
    void aMissingOrForeignClientCertificateIsRefused(String version) throws InterruptedException {
        int port = open(servers.get(KeyType.EC), root.certificate());
        Identity foreign = Authority.create(directory, "stranger").client("meter", KeyType.EC);

        assertThat(openssl(port, version, "-ign_eof").run().stderr()).contains("alert");
        assertThat(server.next().errors()).singleElement().asString().contains("showed no certificate");

        openssl(
                        port,
                        version,
                        "-ign_eof",
                        "-cert",
                        foreign.certificate().toString(),
                        "-key",
                        foreign.key().toString())
                .run();
        assertThat(server.next().errors()).singleElement().asString().contains("no accepted authority signed it");
    }

    @Test
    void aRenewalServesNewConnectionsAndLeavesOldOnesOpen() throws IOException {
        Identity live = root.server(KeyType.EC, "old.test");
        Identity renewed = root.server(KeyType.RSA, "new.test");
        int port = open(live, null);
        try (SSLSocket old = echoed(root.clientContext(), port)) {
            Files.copy(renewed.certificate(), live.certificate(), REPLACE_EXISTING);
            Files.copy(renewed.traditionalKey(), live.key(), REPLACE_EXISTING);

            await().atMost(ChildProcess.PATIENCE)
                    .until(() -> openssl(port).run().stdout().contains("new.test"));
            old.getOutputStream().write(8);
            assertThat(old.getInputStream().read()).isEqualTo(8);
        }
    }

    @Test
    void aBadFileNamesTheListener() {
        assertThatThrownBy(() -> open(new Identity(directory.resolve("none.pem"), directory), null))
                .isInstanceOf(InvalidInputException.class)
                .hasMessageContainingAll("test.listen_addr", "none.pem does not exist");
    }
}
