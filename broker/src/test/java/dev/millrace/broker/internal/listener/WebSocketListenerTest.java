package dev.millrace.broker.internal.listener;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.testkit.Authority;
import dev.millrace.testkit.ChildProcess;
import dev.millrace.testkit.Identity;
import dev.millrace.testkit.KeyType;
import dev.millrace.testkit.Ports;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelOption;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WebSocketListenerTest {
    // The key and its answer are the example in RFC 6455.
    private static final String UPGRADE = """
            GET /mqtt HTTP/1.1\r
            Host: a\r
            Upgrade: websocket\r
            Connection: keep-alive, Upgrade\r
            Sec-WebSocket-Version: 13\r
            Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r
            Sec-WebSocket-Protocol: chat, mqtt\r
            \r
            """;

    @AutoClose
    private final EchoServer server = new EchoServer();

    @ParameterizedTest
    @CsvSource({"ws, /mqtt, mqtt", "ws, /mqtt?token=1, ''", "wss, /mqtt, mqttv3.1"})
    void pushesBackOnAClientThatDoesNotReadAndLosesNothing(
            String scheme, String path, String subprotocol, @TempDir Path directory) throws Exception {
        Authority root = Authority.create(directory, "root");
        Identity identity = root.server(KeyType.EC);
        int port = server.open(
                true, scheme.equals("ws") ? null : new ServerTlsFiles(identity.certificate(), identity.key(), null));
        WebSocket.Builder builder = HttpClient.newBuilder()
                .sslContext(root.clientContext())
                .proxy(HttpClient.Builder.NO_PROXY)
                .build()
                .newWebSocketBuilder();
        if (!subprotocol.isEmpty()) {
            builder.subprotocols(subprotocol);
        }
        Collector collector = new Collector();
        WebSocket client = builder.buildAsync(URI.create(scheme + "://127.0.0.1:" + port + path), collector)
                .get();
        EchoServer.Connection connection = server.next();
        connection.channel.config().setOption(ChannelOption.SO_SNDBUF, 64 << 10);
        byte[] sent = new byte[2 << 20];
        new Random(1).nextBytes(sent);

        CompletableFuture<WebSocket> sending = client.sendBinary(ByteBuffer.wrap(sent), true);
        await().atMost(ChildProcess.PATIENCE)
                .until(() -> !connection.channel.config().isAutoRead());
        assertThat(connection.channel.bytesBeforeWritable()).isLessThan(1 << 19);
        client.request(Long.MAX_VALUE);
        sending.get().sendClose(WebSocket.NORMAL_CLOSURE, "").get();

        assertThat(collector.closed.get()).isEqualTo(WebSocket.NORMAL_CLOSURE);
        assertThat(Arrays.mismatch(collector.received.toByteArray(), sent)).isEqualTo(-1);
        assertThat(client.getSubprotocol()).isEqualTo(subprotocol);
        assertThat(connection.errors()).isEmpty();
    }

    @Test
    void aFrameMayFollowTheRequestAtOnce() throws IOException {
        assertThat(exchange(UPGRADE + "\u0082\u0082\0\0\0\0hi\u0088\u0080\0\0\0\0"))
                .contains("101", "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=", "Protocol: mqtt\r\n", "\u0082\u0002hi");
    }

    @Test
    void aUrlWithNoPathIsServedToo() throws IOException {
        assertThat(exchange(UPGRADE.replace("GET /mqtt", "GET /") + "\u0088\u0080\0\0\0\0"))
                .startsWith("HTTP/1.1 101");
    }

    @ParameterizedTest
    @CsvSource({
        "/mqtt, /other?token=secret, 404, Use /mqtt",
        "GET, POST, 426, version 13",
        "Version: 13, Version: 8, 426, version 13",
        "Host: a, Content-Length: 5, 426, version 13",
        "Upgrade: websocket, Accept: */*, 426, version 13",
        "'chat, mqtt', chat, 400, subprotocols",
        "HTTP/1.1, nonsense, 400, not HTTP"
    })
    void aWrongRequestIsToldWhy(String right, String wrong, int status, String reason) throws Exception {
        assertThat(exchange(UPGRADE.replace(right, wrong)))
                .startsWith("HTTP/1.1 " + status)
                .contains(reason);
        assertThat(server.next().errors())
                .singleElement()
                .asString()
                .contains(reason)
                .doesNotContain("secret");
    }

    @Test
    void bareMqttFailsAtItsFirstByte() throws Exception {
        assertThat(exchange("\u0010")).startsWith("HTTP/1.1 400");
        assertThat(server.next().errors()).singleElement().asString().contains("does not speak HTTP");
    }

    private String exchange(String request) throws IOException {
        try (SocketChannel client = SocketChannel.open(Ports.address(server.open(true, null)))) {
            client.write(ISO_8859_1.encode(request));
            return new String(client.socket().getInputStream().readAllBytes(), ISO_8859_1);
        }
    }

    private static final class Collector implements WebSocket.Listener {
        final ByteArrayOutputStream received = new ByteArrayOutputStream();
        final CompletableFuture<Integer> closed = new CompletableFuture<>();

        /** Asks for nothing yet. */
        @Override
        public void onOpen(WebSocket socket) {}

        @Override
        public CompletionStage<?> onBinary(WebSocket socket, ByteBuffer data, boolean last) {
            received.writeBytes(ByteBufUtil.getBytes(Unpooled.wrappedBuffer(data)));
            return null;
        }

        @Override
        public CompletionStage<?> onClose(WebSocket socket, int status, String reason) {
            closed.complete(status);
            return null;
        }

        @Override
        public void onError(WebSocket socket, Throwable error) {
            closed.completeExceptionally(error);
        }
    }
}
