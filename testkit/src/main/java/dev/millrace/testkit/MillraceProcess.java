package dev.millrace.testkit;

import static java.util.Objects.requireNonNull;

import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The shipped jar, run with the launcher's JVM flags in a directory of its own. It keeps its ports and data across
 * restarts, and lets anonymous clients in unless told otherwise.
 */
public final class MillraceProcess implements AutoCloseable {
    private static final String PREFIX = "MILLRACE_";

    private final Scratch scratch = Scratch.create("node");
    private final int mqttPort = Ports.free();
    private final int httpPort = Ports.free();
    private String token = UUID.randomUUID().toString();
    private final Map<String, String> environment = new HashMap<>();
    private final List<String> jvmOptions = new ArrayList<>();
    private List<String> wrapper = List.of();
    private Duration patience = ChildProcess.PATIENCE;
    private @Nullable ChildProcess process;

    private MillraceProcess() {}

    /** A node that is not started yet. */
    public static MillraceProcess create() {
        MillraceProcess node = new MillraceProcess();
        // Whatever a killed JVM leaves in its temporary directory goes when the node is closed.
        return node.jvmOption("-Djava.io.tmpdir=" + node.directory())
                .setting("data_dir", node.dataDirectory().toString())
                .setting("http.listen_addr", Ports.HOST + ":" + node.httpPort)
                .setting("http.token", node.token)
                .setting("broker.listen_addr", Ports.HOST + ":" + node.mqttPort)
                .setting("broker.allow_anonymous", "true");
    }

    /** A command line that belongs to no node. */
    public static Command command(String... arguments) {
        return jar(List.of()).arguments(arguments);
    }

    private static Command jar(List<String> jvmOptions) {
        Path server = Repository.root().resolve("server");
        // Tests do without the optimising compiler, which costs a short run more than it gains. Benchmarks keep it.
        List<String> tuning =
                new ArrayList<>(ManagementFactory.getRuntimeMXBean().getInputArguments());
        tuning.removeIf(argument -> !argument.startsWith("-XX:TieredStopAtLevel"));
        Path classes = server.resolve("target/millrace.jsa");
        if (Files.exists(classes)) {
            tuning.add("-XX:SharedArchiveFile=" + classes);
        }
        // The launcher adds the collector and the locale. It is not run itself, because it may start a build.
        return Command.java("@" + server.resolve("jvm.options"), "-XX:+UseSerialGC")
                .environment("LC_ALL", "C.UTF-8")
                .withoutEnvironment(PREFIX)
                .arguments(tuning.toArray(String[]::new))
                .arguments(jvmOptions.toArray(String[]::new))
                .arguments("-jar", server.resolve("target/millrace.jar").toString());
    }

    /** Sets a key such as "history.enabled" through the environment, which beats the file. */
    public MillraceProcess setting(String key, String value) {
        return environment(variable(key), value);
    }

    MillraceProcess token(String secret) {
        token = secret;
        return setting("http.token", secret);
    }

    /** Leaves a key to the file, or to its default. */
    public MillraceProcess unset(String key) {
        environment.remove(variable(key));
        return this;
    }

    private static String variable(String key) {
        return PREFIX + key.toUpperCase(Locale.ROOT).replace('.', '_');
    }

    public MillraceProcess environment(String name, String value) {
        environment.put(name, value);
        return this;
    }

    /** Writes millrace.yaml. */
    public MillraceProcess config(String yaml) {
        scratch.write("millrace.yaml", yaml);
        return this;
    }

    public MillraceProcess jvmOption(String option) {
        jvmOptions.add(option);
        return this;
    }

    /** For a node that is given so much to do that a wait for it may take longer than usual. */
    public MillraceProcess patience(Duration limit) {
        patience = limit;
        return this;
    }

    /** Runs the node and its commands through a program that executes the rest of its arguments. */
    public MillraceProcess under(String... program) {
        wrapper = List.of(program);
        return this;
    }

    /** A command line with this node's directory and settings. */
    public Command cli(String... arguments) {
        Command command = jar(jvmOptions).under(wrapper).arguments(arguments).directory(directory());
        environment.forEach(command::environment);
        return command;
    }

    /** Runs {@code serve}, and waits until it is ready. */
    public MillraceProcess start() {
        return launch().awaitReady();
    }

    /** Runs {@code serve}, and does not wait. */
    public MillraceProcess launch() {
        if (process != null && process.isAlive()) {
            throw new IllegalStateException("The node is already running.");
        }
        Command serve = cli("serve");
        if (System.getProperty("os.name").equals("Linux")) {
            // Under nohup a node would inherit that SIGHUP is ignored, and a JVM then refuses to handle it.
            serve.under(List.of("env", "--default-signal=HUP"));
        }
        process = serve.start().patience(patience);
        return this;
    }

    public MillraceProcess awaitReady() {
        process().awaitUntil("/readyz", api()::isReady);
        return this;
    }

    /** Waits until a query's one number reaches a value, and returns it. */
    public long awaitNumber(String query, long atLeast) {
        process().awaitUntil(atLeast + " from " + query, () -> api().number(query) >= atLeast);
        return api().number(query);
    }

    public Api api() {
        return new Api(httpPort, token);
    }

    public int mqttPort() {
        return mqttPort;
    }

    public int httpPort() {
        return httpPort;
    }

    public String token() {
        return token;
    }

    public Path directory() {
        return scratch.path();
    }

    public Path dataDirectory() {
        return directory().resolve("data");
    }

    public ChildProcess process() {
        return requireNonNull(process, "The node was never started");
    }

    /** SIGKILL. */
    public void kill() {
        process().kill();
    }

    /** SIGTERM, and waits for the end. */
    public Finished stop() {
        return process().terminate();
    }

    @Override
    public void close() {
        if (process != null) {
            process.close();
        }
        scratch.close();
    }
}
