package dev.millrace.server;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testkit.Api;
import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.Ports;
import dev.millrace.testkit.load.Load;
import dev.millrace.testkit.load.LoadResult;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Hundreds of broken clients at once, against one node with a small heap, while a healthy one publishes. */
class UnrulyClientsIT {
    private static final int EACH = 200;

    /** A remaining length that makes a packet of 16 MiB. */
    private static final String SIXTEEN_MIB = "fbffff07";
    /** MQTT 3.1.1, with a clean session, no keep-alive and no client id. */
    private static final String CONNECT = "100c00044d515454040200000000";

    private static final MillraceProcess node = MillraceProcess.create().jvmOption("-Xmx256m");
    private static final List<LoadResult> runs = new ArrayList<>();

    private final List<SocketChannel> sockets = new ArrayList<>();

    @BeforeAll
    static void start() {
        node.start();
    }

    @AfterAll
    static void everyHealthyMessageIsARow() {
        try (node) {
            node.awaitNumber(
                    "SELECT count(*) FROM messages",
                    runs.stream().mapToLong(LoadResult::acknowledged).sum());
            assertThat(node.stop().stderr()).doesNotContain("OutOfMemory", "OutOfDirectMemory", "\tat ");
        }
    }

    @AfterEach
    void hangUp() throws IOException {
        for (SocketChannel socket : sockets) {
            socket.close();
        }
    }

    private static byte[] hex(String digits) {
        return HexFormat.of().parseHex(digits);
    }

    private List<SocketChannel> open(int port, Supplier<byte[]> opening) throws IOException {
        List<SocketChannel> opened = new ArrayList<>();
        for (int i = 0; i < EACH; i++) {
            SocketChannel socket = SocketChannel.open(Ports.address(port));
            sockets.add(socket);
            opened.add(socket);
            socket.configureBlocking(false);
            offer(socket, opening.get());
        }
        return opened;
    }

    /** Sends as much as the socket takes at once. Returns whether the node still listens. */
    private static boolean offer(SocketChannel socket, byte[] bytes) {
        try {
            ByteBuffer replies = ByteBuffer.allocate(4096);
            socket.write(ByteBuffer.wrap(bytes));
            return socket.read(replies) >= 0;
        } catch (IOException reset) {
            return false;
        }
    }

    private static void awaitCutOff(List<SocketChannel> unruly, byte[] more) {
        node.process().awaitUntil("all to be cut off", () -> {
            unruly.removeIf(socket -> !offer(socket, more));
            return unruly.isEmpty();
        });
    }

    /** Its messages are too large to arrive in one read. */
    private static void aHealthyClientCarriesOn() {
        runs.add(Load.to(node.mqttPort())
                .messagesEach(20)
                .window(1)
                .payloadSize(200_000)
                .subscribers(1)
                .run()
                .orFail());
        assertThat(node.api().get("/readyz").status()).isEqualTo(200);
    }

    @Test
    void junkAndTrickledGreetingsAreCutOff() throws IOException {
        Random random = new Random(1);
        Supplier<byte[]> junk = () -> {
            byte[] bytes = new byte[2000];
            random.nextBytes(bytes);
            return bytes;
        };
        List<SocketChannel> trickling = open(node.mqttPort(), () -> hex("10ffff03"));
        List<SocketChannel> refused = open(node.mqttPort(), junk);
        refused.addAll(open(node.mqttPort(), () -> hex("10" + SIXTEEN_MIB)));
        refused.addAll(open(node.httpPort(), junk));
        aHealthyClientCarriesOn();

        awaitCutOff(refused, new byte[0]);
        awaitCutOff(trickling, new byte[1]);
    }

    @Test
    void sixteenMebibytePacketsThatNeverEndHoldUpNoSmallerOnes() throws IOException {
        List<SocketChannel> claiming = open(node.mqttPort(), () -> hex(CONNECT + "30" + SIXTEEN_MIB + "000174"));
        byte[] mebibyte = new byte[1 << 20];
        for (int round = 0; round < 3; round++) {
            claiming.forEach(socket -> offer(socket, mebibyte));
        }
        node.process().awaitLine("holds memory that others are waiting for");

        aHealthyClientCarriesOn();
        assertThat(claiming.stream().filter(socket -> offer(socket, new byte[0])))
                .as("those that the healthy client did not wait for")
                .hasSizeGreaterThan(EACH / 2);
    }

    @Test
    void trickledRequestsTakeNoThreadFromOthers() throws IOException {
        String post = "POST /api/sql HTTP/1.1\r\nHost: a\r\nContent-Length: 1000\r\n";
        List<SocketChannel> trickling = open(node.httpPort(), () -> (post + "X-Slow: ").getBytes(US_ASCII));
        trickling.addAll(open(node.httpPort(), () -> (post + "\r\n").getBytes(US_ASCII)));
        List<SocketChannel> signingIn =
                open(node.httpPort(), () -> (post.replace("/api/sql", "/sign-in") + "\r\n").getBytes(US_ASCII));
        trickling.forEach(socket -> offer(socket, new byte[] {'a'}));

        aHealthyClientCarriesOn();
        assertThat(node.api().number("SELECT 1")).isOne();
        awaitCutOff(signingIn, new byte[0]);
    }

    @Test
    void slowBodiesWithTheTokenLeaveThreadsForProbesAndMetrics() throws IOException {
        String head = "POST /api/sql HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer " + node.token()
                + "\r\nContent-Length: 1000\r\n\r\n{";
        List<SocketChannel> slow = open(node.httpPort(), () -> head.getBytes(US_ASCII));

        aHealthyClientCarriesOn();
        assertThat(node.api().get("/metrics").status()).isEqualTo(200);
        assertThat(slow).as("still waited for").allMatch(socket -> offer(socket, new byte[] {' '}));
    }

    @ParameterizedTest
    @ValueSource(strings = {"/api/integrations", "/api/broker/logins/import"})
    void oversizedAndDeeplyNestedBodiesAreRefused(String path) throws IOException {
        String head = "POST " + path + " HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer " + node.token() + "\r\n";
        awaitCutOff(
                open(node.httpPort(), () -> (head + "Content-Length: 4000000000\r\n\r\n{").getBytes(US_ASCII)),
                new byte[0]);
        for (String nested : List.of("[".repeat(500_000), "{\"a\":".repeat(100_000))) {
            Api.Reply reply = node.api().post(path, nested);
            assertThat(reply.status()).isEqualTo(400);
            assertThat(reply.body()).contains("nested");
        }
        assertThat(node.api().post(path, "[" + "{},".repeat(300_000) + "{}]").body())
                .contains("more than 50000");
        aHealthyClientCarriesOn();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/api/sql", "/api/broker/logins/import"})
    void bodiesOfNoStatedLengthAreCutOffAtTheLimit(String path) throws IOException {
        String head = "POST " + path + " HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer " + node.token()
                + "\r\nTransfer-Encoding: chunked\r\n\r\n7fffff00\r\n[";
        List<SocketChannel> endless = open(node.httpPort(), () -> head.getBytes(US_ASCII));

        awaitCutOff(endless, "[],".repeat(300_000).getBytes(US_ASCII));
        aHealthyClientCarriesOn();
    }
}
