package dev.millrace.server.internal.tokens;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.server.internal.cli.Cli;
import dev.millrace.server.internal.http.Allow;
import dev.millrace.server.internal.http.DeclaredRoute;
import dev.millrace.server.internal.node.Node;
import dev.millrace.server.internal.settings.Settings;
import dev.millrace.testkit.Api;
import dev.millrace.testkit.ChildProcess;
import dev.millrace.testkit.Finished;
import dev.millrace.testkit.Ports;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.WebSocket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Tokens, roles and sessions on a whole node. */
class TokensTest {
    @TempDir
    static Path directory;

    private static Node node;
    private static Api admin;

    @BeforeAll
    static void start() {
        node = start(directory.resolve("data"));
        admin = as(node.running().token());
    }

    @AfterAll
    static void stop() {
        node.close();
    }

    private static Node start(Path data) {
        return Node.start(Settings.load(
                null,
                Map.of(
                        "MILLRACE_DATA_DIR", data.toString(),
                        "MILLRACE_HTTP_LISTEN_ADDR", "127.0.0.1:0",
                        "MILLRACE_BROKER_LISTEN_ADDR", "127.0.0.1:0")));
    }

    private static Api as(String bearer) {
        return as(node, bearer);
    }

    private static Api as(Node of, String bearer) {
        return new Api(URI.create(of.running().url()).getPort(), bearer);
    }

    private static String add(String name, String role) {
        return admin.post("/api/tokens", "{\"name\": \"%s\", \"role\": \"%s\"}".formatted(name, role))
                .orFail()
                .get("token")
                .asString();
    }

    private static String signIn(Api holder) {
        return holder.post("/sign-in", "").orFail().get("token").asString();
    }

    private static Finished command(Path data, String line) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        String[] words = Stream.concat(Stream.of(line.split(" ")), Stream.of("--data", data.toString()))
                .toArray(String[]::new);
        return new Finished(Cli.run(new PrintWriter(out), new PrintWriter(err), words), out.toString(), err.toString());
    }

    @Test
    void everyRouteDeclaresItsRole() {
        assertThat(node.routes())
                .isNotEmpty()
                .filteredOn(route -> route.allow() == null)
                .as("routes that lack an Allow as their last argument")
                .isEmpty();
    }

    @Test
    void onlyTheseRoutesTakeMoreThanAGetFromLessThanAnAdmin() {
        assertThat(node.routes())
                .filteredOn(route -> !route.method().equals("GET") && route.allow() != Allow.ADMIN)
                .map(DeclaredRoute::toString)
                .containsExactlyInAnyOrder(
                        "POST /sign-in",
                        "POST /publish/{topic}",
                        "DELETE /api/session",
                        "POST /api/sql",
                        "DELETE /api/sql/queries/{id}",
                        "POST /api/topics/tree");
    }

    @Test
    void eachRouteRefusesExactlyTheRolesBelowItsOwn() {
        Map<Allow, Api> holders = Map.of(
                Allow.ANYONE, as("no-token"),
                Allow.METRICS, as(add("prometheus", "metrics")),
                Allow.VIEWER, as(signIn(as(add("guest", "viewer")))));

        for (DeclaredRoute route : node.routes()) {
            if (route.allow() == Allow.ANYONE || route.path().equals("/api/session")) {
                continue;
            }
            holders.forEach((held, api) -> {
                int status = api.send(api.request(route.path().replaceAll("[{<]\\w+[>}]", "absent"))
                                .method(route.method(), BodyPublishers.ofString("{}")))
                        .status();
                if (held.compareTo(route.allow()) < 0) {
                    assertThat(status).as("%s for %s", route, held).isEqualTo(held == Allow.ANYONE ? 401 : 403);
                } else {
                    assertThat(status).as("%s for %s", route, held).isIn(200, 400, 404);
                }
            });
        }
    }

    @Test
    void aViewerReadsNoSecretOfAnIntegrationAndWritesNoRow() {
        admin.post("/api/integrations", """
                {"name": "away", "topics": ["a/#"], "to": "postgres://hush1:hush2@127.0.0.1:%d/hush3",
                 "sql": "INSERT INTO t VALUES (${payload}, 'hush4')", "metadata": {"key": "hush5"}}""".formatted(Ports.free())).orFail();
        await().atMost(ChildProcess.PATIENCE)
                .until(() -> admin.get("/api/integrations/away")
                        .orFail()
                        .at("/status/reason")
                        .isString());
        Api viewer = as(add("reader", "viewer"));

        for (String path : List.of("/api/integrations", "/api/integrations/away")) {
            assertThat(viewer.get(path).body())
                    .contains("\"to\":\"postgres\"", "\"state\":\"waiting\"", "\"dead_letters\":0")
                    .doesNotContain("hush", "127.0.0.1");
        }
        assertThat(List.of(
                        "/api/integrations/away/events",
                        "/api/integrations/away/dead-letters",
                        "/api/integrations/away/dead-letters/1",
                        "/api/broker/logins",
                        "/api/broker/logins/a",
                        "/api/broker/refusals",
                        "/api/tokens"))
                .allMatch(path -> viewer.get(path).status() == 403);
        assertThat(viewer.number("SELECT 7")).isEqualTo(7);
        assertThat(viewer.post("/api/sql", "{\"sql\": \"CREATE TABLE mine (a int)\"}")
                        .status())
                .isEqualTo(400);
        admin.delete("/api/integrations/away").orFail();
    }

    @Test
    void aBadNameOrRoleIsRefusedAndTheNodesOwnTokenStays() {
        assertThat(admin.post("/api/tokens", "{\"name\": \"a b\", \"role\": \"admin\"}")
                        .json()
                        .get("field")
                        .asString())
                .isEqualTo("name");
        assertThat(admin.post("/api/tokens", "{\"name\": \"roleless\"}")
                        .json()
                        .get("field")
                        .asString())
                .isEqualTo("role");
        assertThat(admin.post("/api/tokens", "{\"name\": \"Admin\", \"role\": \"viewer\"}")
                        .status())
                .isEqualTo(409);
        assertThat(admin.delete("/api/tokens/admin").status()).isEqualTo(409);
        assertThat(admin.delete("/api/tokens/nobody").status()).isEqualTo(404);
    }

    @Test
    void eachChangeIsLoggedWithItsTokensName() {
        Api ann = as(signIn(as(add("ann", "admin"))));
        PrintStream original = System.err;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        System.setErr(new PrintStream(log, true, StandardCharsets.UTF_8));
        try {
            ann.post("/api/broker/logins", "{\"name\": \"lamp\", \"password\": \"hush\", \"profile\": \"device\"}");
            ann.get("/api/broker/logins");
            ann.delete("/api/broker/logins/absent");
            ann.delete("/api/broker/logins/lamp");
        } finally {
            System.setErr(original);
        }

        assertThat(log.toString(StandardCharsets.UTF_8).lines())
                .filteredOn(line -> line.contains("Token "))
                .map(line -> line.substring(line.indexOf("Token ")))
                .containsExactly(
                        "Token ann: POST /api/broker/logins answered 201, /api/broker/logins/lamp",
                        "Token ann: DELETE /api/broker/logins/lamp answered 204");
    }

    @Test
    void signingOutEndsThatSessionAndItsTestClient() {
        Api leaving = as(signIn(admin));
        Api staying = as(signIn(admin));
        CompletableFuture<Integer> closed = openTestClient(leaving);
        assertThat(leaving.post("/sign-in", "").status()).isEqualTo(401);

        leaving.delete("/api/session").orFail();

        assertThat(closed).succeedsWithin(ChildProcess.PATIENCE);
        assertThat(leaving.get("/api/overview").status()).isEqualTo(401);
        assertThat(staying.get("/api/overview").status()).isEqualTo(200);
        assertThat(admin.delete("/api/session").status()).isEqualTo(400);
        assertThat(as(add("scraper", "metrics")).post("/sign-in", "").status()).isEqualTo(403);
    }

    @Test
    void removingATokenEndsAllThatItOpened() {
        Api bob = as(add("bob", "admin"));
        Api session = as(signIn(bob));
        String link = bob.post("/api/sign-in-links", "{}").orFail().get("path").asString();
        String slow =
                "{\"id\": \"q\", \"timeout\": \"5m\", \"sql\": \"SELECT sum(hash(range)) FROM range(1000000000000)\"}";
        // Of two with one id, the one that is refused shows that the other runs.
        List<CompletableFuture<Integer>> queries = Stream.of(session, session)
                .map(api -> CompletableFuture.supplyAsync(
                        () -> api.post("/api/sql", slow).status(), task -> new Thread(task).start()))
                .toList();
        assertThat(CompletableFuture.anyOf(queries.get(0), queries.get(1)).join())
                .isEqualTo(409);
        assertThat(admin.delete("/api/sql/queries/q").status()).isEqualTo(404);
        CompletableFuture<Integer> closed = openTestClient(session);

        admin.delete("/api/tokens/bob").orFail();
        add("bob", "admin");

        assertThat(closed).succeedsWithin(ChildProcess.PATIENCE);
        assertThat(queries).map(CompletableFuture::join).containsExactlyInAnyOrder(409, 400);
        assertThat(bob.get("/api/overview").status()).isEqualTo(401);
        assertThat(session.get("/api/overview").status()).isEqualTo(401);
        assertThat(as(link.substring(link.indexOf('=') + 1))
                        .post("/sign-in", "")
                        .status())
                .isEqualTo(401);
    }

    /** Returns once the broker has let it in. The future completes when it is closed. */
    private static CompletableFuture<Integer> openTestClient(Api api) {
        JsonNode ticket = api.post("/api/broker/tickets", "{}").orFail();
        CompletableFuture<Byte> accepted = new CompletableFuture<>();
        CompletableFuture<Integer> closed = new CompletableFuture<>();
        URI uri = URI.create(node.running().url().replace("http", "ws") + "/mqtt?ticket="
                + ticket.get("ticket").asString());
        WebSocket socket = HttpClient.newHttpClient()
                .newWebSocketBuilder()
                .subprotocols("mqtt")
                .buildAsync(uri, new WebSocket.Listener() {
                    @Override
                    public CompletionStage<?> onBinary(WebSocket from, ByteBuffer connack, boolean last) {
                        from.request(1);
                        accepted.complete(connack.get(connack.position() + 3));
                        return accepted;
                    }

                    @Override
                    public CompletionStage<?> onClose(WebSocket from, int status, String reason) {
                        closed.complete(status);
                        return closed;
                    }
                })
                .join();
        // MQTT 3.1.1, with a clean session, a login, no keep-alive and no client id.
        String connect = "\0\4MQTT\4\u00c2\0\0\0\0" + field(ticket, "username") + field(ticket, "password");
        socket.sendBinary(StandardCharsets.ISO_8859_1.encode("\u0010" + (char) connect.length() + connect), true)
                .join();
        assertThat(accepted.join()).isZero();
        return closed;
    }

    private static String field(JsonNode ticket, String key) {
        String text = ticket.get(key).asString();
        return "\0" + (char) text.length() + text;
    }

    @Test
    void tokensAndSessionsAreInBackupsButTheirSecretsAreNot() throws Exception {
        Path data = directory.resolve("data");
        String kept = command(data, "token add kept --role viewer").orFail().strip();
        String removed =
                command(data, "token add removed --role admin").orFail().strip();
        String session = signIn(as(kept));
        String signedOut = signIn(as(kept));
        String ofAdmin = signIn(admin);
        as(signedOut).delete("/api/session").orFail();
        assertThat(command(data, "token list").orFail())
                .containsPattern("admin +admin +-")
                .containsPattern("kept +viewer +20");

        Path restored = directory.resolve("restored");
        command(data, "backup " + directory.resolve("backup.zip")).orFail();
        command(restored, "restore " + directory.resolve("backup.zip")).orFail();
        command(restored, "token remove removed").orFail();
        String offline =
                command(restored, "token add offline --role metrics").orFail().strip();
        Files.delete(restored.resolve("token"));

        assertThat(Files.readString(restored.resolve("control.db"), StandardCharsets.ISO_8859_1))
                .contains("SCRAM-SHA-256$4096:")
                .doesNotContain(kept, session, offline, node.running().token());
        try (Node second = start(restored)) {
            assertThat(Stream.of(kept, session, offline, removed, signedOut, ofAdmin))
                    .map(bearer -> as(second, bearer).get("/metrics").status())
                    .containsExactly(200, 200, 200, 401, 401, 401);
        }
    }

    @Test
    void aStaleEditOfALoginChangesNothing() {
        String path = "/api/broker/logins/door";
        String stale = admin.post(
                        "/api/broker/logins", "{\"name\": \"door\", \"password\": \"p\", \"profile\": \"full\"}")
                .body();
        String fresh = admin.put(path, "{\"publish\": [\"door/state\"]}").body();

        assertThat(admin.put(path, stale).status()).isEqualTo(409);
        assertThat(admin.get(path).body()).isEqualTo(fresh);
        assertThat(admin.put(path, fresh.replace("door/state", "door/#"))
                        .orFail()
                        .at("/publish/0")
                        .asString())
                .isEqualTo("door/#");
    }

    @Test
    void aStaleEditOfAnIntegrationChangesNothing() {
        String path = "/api/integrations/edited";
        String stale = admin.post("/api/integrations", """
                {"name": "edited", "enabled": false, "topics": ["a/#"], "to": "embedded", "table": "edited"}""").body();
        String fresh = admin.put(path, "{\"topics\": [\"b/#\"]}").body();

        assertThat(admin.put(path, stale).status()).isEqualTo(409);
        assertThat(admin.get(path).body()).isEqualTo(fresh);
        assertThat(admin.put(path, fresh.replace("b/#", "c/#"))
                        .orFail()
                        .at("/topics/0")
                        .asString())
                .isEqualTo("c/#");
    }

    @Test
    void onlyTheCheckOfAnEditBorrowsTheSavedPassword() {
        String to = "postgres://me:%s@127.0.0.1:" + Ports.free() + "/db";
        String form =
                "{%s\"name\": \"saved\", \"enabled\": false, \"topics\": [\"a\"], \"table\": \"t\", \"to\": \"%s\"}";
        JsonNode saved = admin.post("/api/integrations", form.formatted("", to.formatted("hush")))
                .orFail();
        String masked = saved.get("to").asString();

        assertThat(admin.post("/api/integrations/check", form.formatted("", masked))
                        .body())
                .contains("send the secret itself");
        assertThat(admin.post("/api/integrations/check", form.formatted("\"id\": " + saved.get("id") + ", ", masked))
                        .body())
                .contains("refused");
    }
}
