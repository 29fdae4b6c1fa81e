package dev.millrace.testkit;

/** A real RabbitMQ, with a port mapper of its own, which keeps its port and files across restarts. */
public final class RabbitMq implements AutoCloseable {
    private final Scratch scratch = Scratch.create("rabbitmq");
    private final int port = Ports.free();
    private final int mapperPort = Ports.free();
    private final ChildProcess mapper;
    private ChildProcess process;

    private RabbitMq(String... configLines) {
        scratch.write("rabbitmq.conf", "listeners.tcp.1 = " + address() + "\n" + String.join("\n", configLines) + "\n");
        scratch.write(
                "enabled_plugins",
                String.join("", configLines).contains("stream.listeners") ? "[rabbitmq_stream].\n" : "[].\n");
        mapper = Command.program("epmd", "-port", Integer.toString(mapperPort), "-address", Ports.HOST)
                .start();
        mapper.awaitPort(mapperPort);
        process = launch();
    }

    /** The lines are those of {@code rabbitmq.conf}; a stream listener brings its plugin. The login is guest, and so is its password. */
    public static RabbitMq start(String... configLines) {
        return new RabbitMq(configLines);
    }

    private ChildProcess launch() {
        String home = scratch.path().toString();
        ChildProcess started = Command.program("rabbitmq-server")
                .withoutEnvironment("RABBITMQ_")
                .environment("HOME", home)
                .environment("ERL_EPMD_PORT", Integer.toString(mapperPort))
                .environment("ERL_EPMD_ADDRESS", Ports.HOST)
                .environment("RABBITMQ_NODENAME", "millrace@localhost")
                .environment("RABBITMQ_DIST_PORT", Integer.toString(Ports.free()))
                .environment("RABBITMQ_CONFIG_FILE", home + "/rabbitmq.conf")
                .environment("RABBITMQ_CONF_ENV_FILE", home + "/none")
                .environment("RABBITMQ_ENABLED_PLUGINS_FILE", home + "/enabled_plugins")
                .environment("RABBITMQ_MNESIA_BASE", home + "/data")
                .environment("RABBITMQ_LOG_BASE", home)
                .environment("RABBITMQ_LOGS", "-")
                .environment("RABBITMQ_PID_FILE", home + "/pid")
                .environment(
                        "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS",
                        "+sbwt none +sbwtdcpu none +sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}")
                .directory(scratch.path())
                .start();
        started.awaitLine("Server startup complete");
        return started;
    }

    public int port() {
        return port;
    }

    /** As {@code host:port}. */
    public String address() {
        return Ports.HOST + ":" + port;
    }

    public void restart() {
        process.terminate();
        process = launch();
    }

    @Override
    public void close() {
        process.kill();
        mapper.kill();
        scratch.close();
    }
}
