package dev.millrace.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** A real InfluxDB 1, which wants a login, and keeps its port and files across restarts. */
public final class InfluxServer implements AutoCloseable {
    public static final String USER = "admin";
    public static final String PASSWORD = "swordfish";

    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final Scratch scratch = Scratch.create("influx");
    private final int port = Ports.free();
    private final Path config;
    private ChildProcess process;

    private InfluxServer() {
        config = scratch.write("influxdb.conf", """
                reporting-disabled = true
                reporting-enabled = false
                bind-address = "%1$s:%2$d"
                [meta]
                dir = "%4$s/meta"
                [data]
                dir = "%4$s/data"
                wal-dir = "%4$s/wal"
                query-log-enabled = false
                [monitor]
                store-enabled = false
                [http]
                bind-address = "%1$s:%3$d"
                auth-enabled = true
                log-enabled = false
                """.formatted(Ports.HOST, Ports.free(), port, scratch.path()));
        process = launch();
        query("", "CREATE USER " + USER + " WITH PASSWORD '" + PASSWORD + "' WITH ALL PRIVILEGES");
    }

    public static InfluxServer start() {
        return new InfluxServer();
    }

    private ChildProcess launch() {
        ChildProcess started =
                Command.program("influxd", "-config", config.toString()).start();
        started.awaitLine("Listening for signals");
        return started;
    }

    /** As {@code host:port}. */
    public String address() {
        return Ports.HOST + ":" + port;
    }

    /** Makes the database, and returns its URI with the login. */
    public String create(String database) {
        query("", "CREATE DATABASE " + database);
        return "influxdb://" + USER + ":" + PASSWORD + "@" + address() + "/" + database;
    }

    /** The rows of all the series of the answer, with times in nanoseconds. Each also has its series' tags. */
    public List<ObjectNode> query(String database, String statement) {
        String answer = post(
                "/query?epoch=ns&db=" + database + "&q=" + URLEncoder.encode(statement, UTF_8),
                HttpRequest.BodyPublishers.noBody());
        JsonNode result = JsonMapper.shared().readTree(answer).path("results").path(0);
        if (result.has("error")) {
            throw new AssertionError(answer);
        }
        List<ObjectNode> rows = new ArrayList<>();
        for (JsonNode series : result.path("series")) {
            for (JsonNode values : series.path("values")) {
                ObjectNode row = series.has("tags")
                        ? (ObjectNode) series.get("tags").deepCopy()
                        : JsonNodeFactory.instance.objectNode();
                for (int i = 0; i < values.size(); i++) {
                    if (!values.get(i).isNull()) {
                        row.set(series.get("columns").get(i).asString(), values.get(i));
                    }
                }
                rows.add(row);
            }
        }
        return rows;
    }

    /** Posts a file of line protocol. */
    public void write(String database, Path lines) {
        post("/write?db=" + database, Unchecked.get(() -> HttpRequest.BodyPublishers.ofFile(lines)));
    }

    private String post(String target, HttpRequest.BodyPublisher body) {
        HttpRequest request = HttpRequest.newBuilder(
                        URI.create("http://" + address() + target + "&u=" + USER + "&p=" + PASSWORD))
                .POST(body)
                .build();
        HttpResponse<String> answer = Unchecked.get(() -> CLIENT.send(request, HttpResponse.BodyHandlers.ofString()));
        if (answer.statusCode() / 100 != 2) {
            throw new AssertionError("InfluxDB answered " + answer.statusCode() + ": " + answer.body());
        }
        return answer.body();
    }

    public void kill() {
        process.kill();
    }

    public void restart() {
        process = launch();
    }

    @Override
    public void close() {
        kill();
        scratch.close();
    }
}
