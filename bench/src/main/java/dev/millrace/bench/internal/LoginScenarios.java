package dev.millrace.bench.internal;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.millrace.testkit.MillraceProcess;
import dev.millrace.testkit.Unchecked;
import dev.millrace.testkit.load.Load;
import dev.millrace.testkit.load.LoadLogin;
import dev.millrace.testkit.load.LoadRun;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What a login for each device costs. */
final class LoginScenarios {
    private static final String PASSWORD = "secret";

    /** Importing it spares the set-up a tenth of a second for each login. The node still checks each one. */
    private static final String BCRYPT_OF_PASSWORD = "$2a$10$er5sbZO4kgYf4Oapo8W8/.lm3RXBzSpXJDtEb9dAvAwjakF4EpI5q";

    private static final LoadLogin OPERATOR = new LoadLogin("operator", PASSWORD);
    private static final int RETRY_MILLIS = 10_000;
    private static final int MAX_TRIES = 60;

    /** The flags of a CONNECT with a name and a password. */
    private static final byte PERSISTENT = (byte) 0xC0;

    private static final byte CLEAN = (byte) 0xC2;

    private final Setup setup;

    LoginScenarios(Setup setup) {
        this.setup = setup;
    }

    List<Scenario> all() {
        return List.of(
                new Scenario(
                        "profile",
                        "QoS 1, 100 to 1, each publisher held to the tasmota profile",
                        Unit.MESSAGES,
                        List.of(
                                publishing("With a profile", client -> client < 100 ? device(client) : OPERATOR),
                                publishing("Without", client -> OPERATOR))),
                new Scenario(
                        "storm",
                        "p99 delivery at 1,000 messages/s while 1,000 devices log in after a restart",
                        Unit.MILLISECONDS,
                        List.of(latency("During the storm", setup.size(1000)), latency("With no storm", 0))),
                new Scenario(
                        "comeback",
                        "From the start of the process until 10,000 devices with generated passwords are all back",
                        Unit.MILLISECONDS,
                        List.of(comeback(setup.size(10_000)))));
    }

    private static LoadLogin device(int number) {
        return new LoadLogin("device-" + number, PASSWORD);
    }

    private static MillraceProcess nodeWith(Resources resources, int devices) {
        MillraceProcess node = Brokers.millrace(resources)
                .setting("broker.users", OPERATOR.username() + ":" + PASSWORD)
                .start();
        String passwords = IntStream.rangeClosed(0, devices)
                .mapToObj(number -> device(number).username() + ":" + BCRYPT_OF_PASSWORD)
                .collect(Collectors.joining("\\n"));
        node.api()
                .post("/api/broker/logins/import", "{\"profile\": \"tasmota\", \"passwords\": \"" + passwords + "\"}")
                .orFail();
        return node;
    }

    private Entrant publishing(String name, IntFunction<LoadLogin> logins) {
        return new Entrant(
                name,
                resources -> new Throughput(
                        setup,
                        BrokerScenarios.hundredToOne(nodeWith(resources, 100).mqttPort())
                                .logins(logins)
                                .topics(number -> "tele/" + device(number).username() + "/SENSOR")
                                .filter("tele/#")));
    }

    private Entrant latency(String name, int devices) {
        return new Entrant(name, resources -> {
            MillraceProcess node = nodeWith(resources, devices);
            return Trial.cold(() -> {
                node.stop();
                node.start();
                Load connected = Load.to(node.mqttPort()).subscribers(1).logins(client -> OPERATOR);
                new Throughput(setup, connected).warmUp();
                try (LoadRun run =
                        connected.messagesEach(Load.ENDLESS).rate(1000).start()) {
                    run.awaitAcknowledged(1);
                    storm(node.mqttPort(), devices);
                    run.awaitAcknowledged((long) (5000 * setup.seconds()));
                    return run.stop().stoppedOrFail().latencyMillis(0.99);
                }
            });
        });
    }

    /** The devices are connected when the node is killed, and each has a persistent session to resume. */
    private static Entrant comeback(int devices) {
        return new Entrant("Millrace", resources -> {
            MillraceProcess node = Brokers.millrace(resources).start();
            List<LoadLogin> logins = IntStream.range(0, devices)
                    .mapToObj(number -> generated(node, device(number).username()))
                    .toList();
            return Trial.cold(() -> {
                try (Resources sockets = new Resources()) {
                    connectAll(node.mqttPort(), logins, sockets);
                    node.kill();
                }
                try (Resources sockets = new Resources()) {
                    Stopwatch watch = Stopwatch.start();
                    node.start();
                    double listening = watch.seconds();
                    int resumed = connectAll(node.mqttPort(), logins, sockets);
                    double all = watch.seconds();
                    if (resumed != devices) {
                        throw new IllegalStateException((devices - resumed) + " devices had lost their sessions");
                    }
                    System.err.printf(
                            Locale.ROOT,
                            "comeback: ready after %.1f s, all %d in after %.1f s%n",
                            listening,
                            devices,
                            all);
                    return all * 1000;
                }
            });
        });
    }

    private static LoadLogin generated(MillraceProcess node, String name) {
        return new LoadLogin(
                name,
                node.api()
                        .post("/api/broker/logins", "{\"profile\": \"tasmota\", \"name\": \"" + name + "\"}")
                        .orFail()
                        .get("password")
                        .asString());
    }

    /** Every device asks before any answer is read, and all stay connected. Returns how many had a session. */
    private static int connectAll(int port, List<LoadLogin> logins, Resources sockets) {
        return Unchecked.get(() -> {
            List<Socket> asking = new ArrayList<>();
            for (LoadLogin login : logins) {
                Socket socket = sockets.own(new Socket(InetAddress.getLoopbackAddress(), port));
                socket.setSoTimeout(MAX_TRIES * RETRY_MILLIS);
                socket.getOutputStream().write(connect(login, PERSISTENT));
                asking.add(socket);
            }
            int resumed = 0;
            for (Socket socket : asking) {
                byte[] answer = socket.getInputStream().readNBytes(4);
                if (answer.length < 4 || answer[3] != 0) {
                    throw new IllegalStateException("a device was refused: " + Arrays.toString(answer));
                }
                resumed += answer[2];
            }
            return resumed;
        });
    }

    /** Returns when all are in. */
    private static void storm(int port, int devices) {
        Stopwatch watch = Stopwatch.start();
        List<CompletableFuture<Void>> logins = IntStream.range(0, devices)
                .mapToObj(number -> CompletableFuture.runAsync(
                        () -> Unchecked.run(() -> logIn(port, device(number))), task -> new Thread(task).start()))
                .toList();
        logins.forEach(CompletableFuture::join);
        if (devices > 0) {
            System.err.printf(Locale.ROOT, "storm: all %d devices were in after %.0f s%n", devices, watch.seconds());
        }
    }

    private static byte[] connect(LoadLogin login, byte flags) {
        String name = (char) 0 + "" + (char) login.username().length() + login.username();
        String password = (char) 0 + "" + (char) login.password().length() + login.password();
        byte[] fields = (name + name + password).getBytes(US_ASCII);
        return ByteBuffer.allocate(12 + fields.length)
                .put(new byte[] {0x10, (byte) (10 + fields.length), 0, 4, 'M', 'Q', 'T', 'T', 4, flags, 0, 0})
                .put(fields)
                .array();
    }

    private static void logIn(int port, LoadLogin login) throws IOException {
        for (int tries = 0; tries < MAX_TRIES; tries++) {
            try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
                socket.setSoTimeout(RETRY_MILLIS);
                socket.getOutputStream().write(connect(login, CLEAN));
                if (!Arrays.equals(socket.getInputStream().readNBytes(4), new byte[] {0x20, 2, 0, 0})) {
                    throw new IllegalStateException(login.username() + " was refused");
                }
                return;
            } catch (SocketTimeoutException e) {
                // It gives up and tries again, as firmware does.
            }
        }
        throw new IllegalStateException(login.username() + " was not in after " + MAX_TRIES + " tries");
    }
}
