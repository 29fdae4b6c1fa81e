package dev.millrace.testkit;

import java.nio.file.Path;

/** A real NATS server with JetStream, which keeps its port and files across restarts. */
public final class NatsServer implements AutoCloseable {
    private final Scratch scratch = Scratch.create("nats");
    private final int port = Ports.free();
    private final Path config;
    private ChildProcess process;

    private NatsServer(String limits, String... configLines) {
        config = scratch.write(
                "nats.conf",
                "listen: %s%njetstream { store_dir: '%s', limits { %s } }%n%s%n"
                        .formatted(address(), scratch.path(), limits, String.join("\n", configLines)));
        process = launch();
    }

    public static NatsServer start(String... configLines) {
        return new NatsServer("", configLines);
    }

    /** With JetStream's own limits, such as {@code max_ack_pending: 10}. */
    public static NatsServer withLimits(String limits) {
        return new NatsServer(limits);
    }

    private ChildProcess launch() {
        ChildProcess started =
                Command.program("nats-server", "-c", config.toString()).start();
        started.awaitLine("Server is ready");
        return started;
    }

    /** As {@code host:port}. */
    public String address() {
        return Ports.HOST + ":" + port;
    }

    public void restart() {
        // It saves its consumers' state on SIGINT; SIGTERM only does so in newer versions.
        process.signal("INT");
        process.awaitExit();
        process = launch();
    }

    @Override
    public void close() {
        process.kill();
        scratch.close();
    }
}
