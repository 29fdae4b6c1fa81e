package dev.millrace.server.internal.logins;

import dev.millrace.server.internal.Json;
import dev.millrace.server.internal.cli.Cli;
import dev.millrace.server.internal.node.Node;
import dev.millrace.server.internal.settings.Settings;
import dev.millrace.testkit.Api;
import dev.millrace.testkit.Finished;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A node in this process, on free loopback ports, with one user in its settings. */
final class LocalNode implements AutoCloseable {
    static final String ADMIN = "admin";
    static final String ADMIN_PASSWORD = "root";

    /** The password of every login that {@link #login} adds. */
    static final String PASSWORD = "secret";

    /** {@link #PASSWORD}, by mosquitto_passwd. */
    static final String HASH = "$7$101$v6sHpGb2Owk2C5Q5"
            + "$8dWNlB+1jGFljRVa7aP3IRYswto9q2HYsQuTtSnwafpT9nH4DC1w0Q4QAPV/sCOht8WImGukGAOUKhON2S3lDg==";

    private final Path data;
    private final Map<String, String> environment = new HashMap<>();
    private Node node;

    LocalNode(Path data) {
        this.data = data;
        environment.put("MILLRACE_DATA_DIR", data.toString());
        environment.put("MILLRACE_HTTP_LISTEN_ADDR", "127.0.0.1:0");
        environment.put("MILLRACE_BROKER_LISTEN_ADDR", "127.0.0.1:0");
        environment.put("MILLRACE_BROKER_USERS", ADMIN + ":" + ADMIN_PASSWORD);
    }

    LocalNode with(String variable, String value) {
        environment.put(variable, value);
        return this;
    }

    LocalNode start() {
        node = Node.start(Settings.load(null, environment), () -> Settings.load(null, environment));
        return this;
    }

    /** Changes one setting of the running node. */
    void reload(String variable, String value) {
        with(variable, value).api().post("/api/reload", "").orFail();
    }

    int port(String scheme) {
        return scheme.equals("http")
                ? URI.create(node.running().url()).getPort()
                : node.listeners().get(scheme).getPort();
    }

    /** A client that may do anything. */
    LoginClient admin() {
        return LoginClient.in(port("mqtt"), LoginClient.hello("", ADMIN, ADMIN_PASSWORD));
    }

    Api api() {
        return new Api(port("http"), node.running().token());
    }

    void login(String name, String profile) {
        api().post(LoginRoutes.LOGINS, json(Map.of("name", name, "password", PASSWORD, "profile", profile)))
                .orFail();
    }

    static String json(Object value) {
        return Json.MAPPER.writeValueAsString(value);
    }

    /** Runs {@code millrace login} on this node's directory. */
    Finished command(String... arguments) {
        return run("login", arguments);
    }

    Finished run(String command, String... arguments) {
        List<String> words = new ArrayList<>(List.of(command));
        words.addAll(List.of(arguments));
        words.addAll(List.of("--data", data.toString()));
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = Cli.run(new PrintWriter(out), new PrintWriter(err), words.toArray(String[]::new));
        return new Finished(status, out.toString(), err.toString());
    }

    @Override
    public void close() {
        if (node != null) {
            node.close();
            node = null;
        }
    }
}
