package dev.millrace.server.internal.demo;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.server.internal.command.NodeClient;
import dev.millrace.server.internal.settings.Settings;
import dev.millrace.server.internal.store.RunningNode;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** One member of the demo's cluster. It is a process of its own, so that it can be killed. */
public final class DemoMember implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    /** Below the ports of outgoing connections, which could take one while its member is down. */
    private static final int LAST_PORT = 32_000;

    private static final AtomicInteger NEXT_PORT =
            new AtomicInteger(ThreadLocalRandom.current().nextInt(12_000, LAST_PORT - 1000));

    private final Path data;
    private final Path log;
    private final String address;
    private final String token;
    private final InetSocketAddress mqtt = freeAddress();
    private final InetSocketAddress http = freeAddress();
    private final ProcessBuilder serve;
    private Process process;

    /** Starts it, with no setting but these. */
    public DemoMember(Path directory, List<String> members, int number, Path key, String token) throws IOException {
        this.data = directory.resolve("member-" + (number + 1));
        this.log = directory.resolve(data.getFileName() + ".log");
        this.address = members.get(number);
        this.token = token;
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), "dev.millrace.server.Main", "serve"));
        serve = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
        Path settings = Files.writeString(directory.resolve("settings.yaml"), "node: demo\n");
        serve.command().addAll(List.of("--config", settings.toString()));
        serve.environment().keySet().removeIf(name -> name.startsWith("MILLRACE_"));
        serve.environment()
                .putAll(Map.of(
                        Settings.DATA_DIRECTORY_VARIABLE,
                        data.toString(),
                        "MILLRACE_HTTP_LISTEN_ADDR",
                        Units.show(http),
                        "MILLRACE_HTTP_TOKEN",
                        token,
                        "MILLRACE_BROKER_LISTEN_ADDR",
                        Units.show(mqtt),
                        "MILLRACE_CLUSTER_MEMBERS",
                        String.join(",", members),
                        "MILLRACE_CLUSTER_ADDRESS",
                        address,
                        "MILLRACE_CLUSTER_KEY_FILE",
                        key.toString()));
        process = serve.start();
    }

    /** One that no other call has given, for a server that must come back on the same port. */
    public static InetSocketAddress freeAddress() throws IOException {
        while (true) {
            int port = NEXT_PORT.incrementAndGet();
            InetAddress loopback = InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
            try (ServerSocket socket = new ServerSocket(port, 1, loopback)) {
                return new InetSocketAddress(loopback, socket.getLocalPort());
            } catch (BindException taken) {
                if (port >= LAST_PORT) {
                    throw taken;
                }
            }
        }
    }

    public void restart() throws IOException {
        process = serve.start();
    }

    public Process process() {
        return process;
    }

    public String address() {
        return address;
    }

    public Path data() {
        return data;
    }

    public Path log() {
        return log;
    }

    public InetSocketAddress mqtt() {
        return mqtt;
    }

    public String url() {
        return "http://" + Units.show(http);
    }

    public NodeClient api() {
        return new NodeClient(node());
    }

    private RunningNode node() {
        return new RunningNode(RunningNode.VERSION, process.pid(), url(), token, null, Map.of());
    }

    /** The address of the leader through which this member serves, if it does. */
    public Optional<String> leader() {
        try {
            NodeClient impatient = new NodeClient(node(), PATIENCE);
            impatient.send("GET", "/readyz", null);
            return impatient.send("GET", "/api/cluster", null).path("leader").stringValueOpt();
        } catch (MillraceException notServing) {
            return Optional.empty();
        }
    }

    /** Its data is about to be deleted, so it need not stop cleanly. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
