package dev.millrace.server.internal.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.core.internal.settings.Fields;
import dev.millrace.server.internal.Json;
import dev.millrace.server.internal.command.NodeClient;
import dev.millrace.server.internal.metrics.Metrics;
import dev.millrace.server.internal.settings.HttpSettings;
import dev.millrace.server.internal.store.ControlStore;
import dev.millrace.server.internal.store.DataDirectory;
import dev.millrace.server.internal.store.HeldDirectory;
import dev.millrace.server.internal.store.RunningNode;
import dev.millrace.server.internal.tokens.ConsoleSessions;
import dev.millrace.server.internal.tokens.NamedTokens;
import java.io.ByteArrayInputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class HttpServerTest {
    private static final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static HttpServer server;
    private static String url;
    private static HeldDirectory directory;
    private static ControlStore store;

    @BeforeAll
    static void start(@TempDir Path data) {
        directory = new DataDirectory(data).create().hold();
        store = ControlStore.open(directory);
        Metrics metrics = new Metrics();
        metrics.add(samples -> samples.counter("millrace_things", "Things.", 3, "kind", "a\"b"));
        Routes examples = routes -> {
            routes.post("/api/echo", request -> {
                Fields fields = Requests.fields(request);
                int size = fields.integer("size", 1, 1, 9);
                String name = fields.text("name", "");
                fields.rejectUnknown();
                request.json(Map.of("size", size, "name", name));
            });
            routes.get("/api/numbers", request -> {
                PageRequest page = PageRequest.of(request);
                List<Long> numbers = LongStream.iterate(Math.min(page.below() - 1, 2500), n -> n > 0, n -> n - 1)
                        .limit(page.limit() + 1L)
                        .boxed()
                        .toList();
                request.json(page.answer(numbers, String::valueOf));
            });
            routes.get("/api/bug", request -> {
                throw new IllegalStateException("hunter2");
            });
        };
        server = new HttpServer(
                HttpPort.bind(new HttpSettings(
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), null, null, false)),
                new ConsoleSessions(new NamedTokens(store, "token", InstantSource.system()), InstantSource.system())
                        ::callerOf,
                List.of(new HealthRoutes(() -> {}, metrics), examples));
        url = "http://127.0.0.1:" + server.address().getPort();
    }

    @AfterAll
    static void stop() {
        server.close();
        store.close();
        directory.close();
    }

    private static HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(URI.create(url + path)).header("Authorization", "bearer token");
    }

    private static HttpResponse<String> send(HttpRequest.Builder request) throws Exception {
        return client.send(request.build(), BodyHandlers.ofString());
    }

    private static JsonNode problem(HttpRequest.Builder request, int status) throws Exception {
        HttpResponse<String> reply = send(request);
        assertThat(reply.statusCode()).isEqualTo(status);
        assertThat(reply.headers().firstValue("Content-Type").orElseThrow()).startsWith("application/problem+json");
        assertThat(reply.body()).doesNotContain("hunter2");
        JsonNode problem = Json.MAPPER.readTree(reply.body());
        assertThat(problem.get("status").asInt()).isEqualTo(status);
        return problem;
    }

    @ParameterizedTest
    @ValueSource(strings = {"/metrics", "/metrics/", "/api", "/api/numbers", "/api/numbers/", "/api/absent"})
    void theApiAndMetricsNeedTheToken(String path) throws Exception {
        problem(HttpRequest.newBuilder(URI.create(url + path)), 401);
        problem(request(path).setHeader("Authorization", "Bearer tokem"), 401);
    }

    @ParameterizedTest
    @ValueSource(strings = {"//api/numbers", "/%61pi/numbers", "/healthz/../api/numbers", "/api;a/numbers"})
    void noSpellingOfAPathGetsPastTheToken(String path) throws Exception {
        assertThat(send(HttpRequest.newBuilder(URI.create(url + path))).statusCode())
                .isIn(400, 401, 404);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/healthz", "/readyz"})
    void probesNeedNoToken(String path) throws Exception {
        assertThat(send(HttpRequest.newBuilder(URI.create(url + path)).method("HEAD", BodyPublishers.noBody()))
                        .statusCode())
                .isEqualTo(200);
        assertThat(send(HttpRequest.newBuilder(URI.create(url + path))).statusCode())
                .isEqualTo(200);
    }

    @Test
    void metricsAreInPrometheusFormat() throws Exception {
        assertThat(send(request("/metrics")).body())
                .contains("# TYPE millrace_things_total counter", "millrace_things_total{kind=\"a\\\"b\"} 3.0")
                .contains("jvm_memory_used_bytes");
    }

    @Test
    void everyFailureIsAProblem() throws Exception {
        problem(request("/api/absent"), 404);
        problem(request("/api/echo"), 405);
        problem(request("/api/bug"), 500);
        problem(request("/api/numbers?limit=0"), 400);
        problem(request("/api/numbers?after=x"), 400);
        problem(request("/healthz").header("Padding", "x".repeat(20_000)), 431);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"size": 10}           | size | size must be a whole number from 1 to 9
            {"sise": 1}            | sise | Did you mean size?
            {"name": {}}           | name | name must be a single value
            {"name": hunter2}      | ''   | not valid JSON
            {"size": 1, "size": 2} | ''   | repeats a key
            []                     | ''   | Expected a JSON object
            ''                     | ''   | Expected a JSON object
            """)
    void aBadBodyIsRefusedWithItsField(String body, String field, String detail) throws Exception {
        JsonNode problem = problem(request("/api/echo").POST(BodyPublishers.ofString(body)), 400);

        assertThat(problem.path("field").asString("")).isEqualTo(field);
        assertThat(problem.get("detail").asString()).contains(detail);
    }

    @Test
    void bodiesAreBoundedInSizeAndDepth() throws Exception {
        byte[] large = new byte[Requests.MAX_BODY_BYTES + 1];

        problem(request("/api/echo").POST(BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(large))), 413);
        assertThat(problem(request("/api/echo").POST(BodyPublishers.ofString("[".repeat(1000))), 400)
                        .toString())
                .contains("nested more than 64 deep");
    }

    @Test
    void aRequestCannotReadTheEnvironment() throws Exception {
        assertThat(send(request("/api/echo").POST(BodyPublishers.ofString("{\"name\":\"${env:PATH}\"}")))
                        .body())
                .contains("${env:PATH}");
    }

    @Test
    void commandsGetEveryPageAndEveryProblem() {
        NodeClient node = new NodeClient(new RunningNode(1, 1, url, "token", null, Map.of()));

        assertThat(node.list("/api/numbers")).hasSize(2500).doesNotHaveDuplicates();
        assertThatThrownBy(() -> node.send("POST", "/api/echo", Map.of("size", 0)))
                .hasMessage("size must be a whole number from 1 to 9, not \"0\".");
    }

    @Test
    void aBusyPortIsNamedWithItsSetting() {
        assertThatThrownBy(() -> HttpPort.bind(new HttpSettings(server.address(), null, null, false)))
                .hasMessageContaining("Address already in use")
                .hasMessageContaining("http.listen_addr");
    }
}
