package dev.millrace.server.internal.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.millrace.server.internal.node.Node;
import dev.millrace.server.internal.settings.Settings;
import dev.millrace.testkit.Api;
import dev.millrace.testkit.ChildProcess;
import dev.millrace.testkit.Database;
import dev.millrace.testkit.Finished;
import dev.millrace.testkit.MosquittoClients;
import dev.millrace.testkit.Postgres;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.net.http.WebSocket;
import java.net.http.WebSocketHandshakeException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** The console's routes as a program meets them, with history in PostgreSQL. */
class ConsoleRoutesTest {
    private static final String TOKEN = "console-token";

    private static Database history;
    private static Node node;
    private static Api api;
    private static URI url;

    @BeforeAll
    static void start(@TempDir Path data) {
        history = Postgres.shared().createDatabase();
        node = Node.start(Settings.load(
                null,
                Map.of(
                        "MILLRACE_DATA_DIR",
                        data.toString(),
                        "MILLRACE_HTTP_LISTEN_ADDR",
                        "127.0.0.1:0",
                        "MILLRACE_HTTP_TOKEN",
                        TOKEN,
                        "MILLRACE_BROKER_LISTEN_ADDR",
                        "127.0.0.1:0",
                        "MILLRACE_BROKER_USERS",
                        "me:secret",
                        "MILLRACE_HISTORY_TO",
                        history.uri())));
        url = URI.create(node.running().url());
        api = new Api(url.getPort(), TOKEN);
    }

    @AfterAll
    static void stop() {
        node.close();
        history.close();
    }

    @Test
    void thePageMayLoadNothingFromOutsideAndMakeNoMarkup() throws Exception {
        HttpResponse<String> page =
                HttpClient.newHttpClient().send(HttpRequest.newBuilder(url).build(), BodyHandlers.ofString());

        assertThat(page.headers().firstValue("Content-Security-Policy").orElseThrow())
                .contains("default-src 'none'", "frame-ancestors 'none'", "require-trusted-types-for 'script'")
                .doesNotContain("unsafe", "http", "*");
    }

    @Test
    void servesNothingElseFromTheClassPath() {
        assertThat(api.get("/console/app/main.js").status()).isEqualTo(200);
        assertThat(api.get("/console/vendor/main.js").status()).isEqualTo(404);
        assertThat(api.get("/console/app/..%2F..%2FMETA-INF%2FMANIFEST.MF").status())
                .isIn(400, 404);
    }

    @Test
    void refusesOtherSitesEvenWithTheToken() {
        assertThat(api.send(api.request("/api/overview").header("Origin", url.toString()))
                        .status())
                .isEqualTo(200);
        assertThat(api.send(api.request("/api/overview").header("Origin", "http://127.0.0.1:1"))
                        .status())
                .isEqualTo(403);
        assertThat(api.send(api.request("/api/overview").header("Origin", "null"))
                        .status())
                .isEqualTo(403);
        assertThat(api.send(api.request("/api/overview").header("Sec-Fetch-Site", "same-site"))
                        .status())
                .isEqualTo(403);
    }

    @Test
    void aWebSocketNeedsThisOriginAndAnUnusedTicket() {
        String ticket =
                api.post("/api/broker/tickets", "{}").orFail().get("ticket").asString();

        assertThat(upgrade("", url.toString())).isEqualTo(401);
        assertThat(upgrade(ticket, "http://127.0.0.1:1")).isEqualTo(403);
        assertThat(upgrade(ticket, url.toString())).isEqualTo(101);
        assertThat(upgrade(ticket, url.toString())).isEqualTo(401);
    }

    private static int upgrade(String ticket, String origin) {
        try {
            HttpClient.newHttpClient()
                    .newWebSocketBuilder()
                    .header("Origin", origin)
                    .subprotocols("mqtt")
                    .buildAsync(
                            URI.create("ws://" + url.getAuthority() + "/mqtt?ticket=" + ticket),
                            new WebSocket.Listener() {})
                    .join()
                    .abort();
            return 101;
        } catch (CompletionException e) {
            return ((WebSocketHandshakeException) e.getCause()).getResponse().statusCode();
        }
    }

    @Test
    void anIssuedPasswordWorksOnlyOnItsTicketsSocketAndWithItsLoginsRules() {
        api.post("/api/broker/logins", "{\"name\": \"lamp\", \"password\": \"its own\", \"profile\": \"device\"}")
                .orFail();
        JsonNode issued =
                api.post("/api/broker/tickets", "{\"login\": \"lamp\"}").orFail();
        JsonNode other = api.post("/api/broker/tickets", "{}").orFail();
        String password = issued.get("password").asString();

        assertThat(publish("lamp", password, "lamp/state", "on").status()).isNotZero();
        assertThat(publishThrough(other, password, "lamp/state")).isNotZero();
        assertThat(publishThrough(issued, password, "door/lock")).isZero();

        await().atMost(ChildProcess.PATIENCE)
                .untilAsserted(() -> assertThat(api.get("/api/broker/refusals")
                                .orFail()
                                .get("items")
                                .valueStream()
                                .map(refusal -> refusal.get("action").asString() + " " + refusal.get("missing_rule")))
                        .contains("connect null", "publish \"door/lock\""));
        assertThat(api.post("/api/broker/tickets", "{\"login\": \"nobody\"}").status())
                .isEqualTo(400);
    }

    /** Connects as lamp with MQTT 3.1.1, publishes at QoS 0, and returns the CONNACK's code. */
    private static byte publishThrough(JsonNode ticket, String password, String topic) {
        CompletableFuture<Byte> code = new CompletableFuture<>();
        URI uri = URI.create("ws://" + url.getAuthority() + "/mqtt?ticket="
                + ticket.get("ticket").asString());
        String connect = "\0\4MQTT\4\u00c2\0\0\0\0\0\4lamp\0" + (char) password.length() + password;
        String publish = "\0" + (char) topic.length() + topic;
        HttpClient.newHttpClient()
                .newWebSocketBuilder()
                .subprotocols("mqtt")
                .buildAsync(uri, new WebSocket.Listener() {
                    @Override
                    public CompletionStage<?> onBinary(WebSocket from, ByteBuffer connack, boolean last) {
                        code.complete(connack.get(connack.position() + 3));
                        return code;
                    }
                })
                .join()
                .sendBinary(
                        StandardCharsets.ISO_8859_1.encode(
                                "\20" + (char) connect.length() + connect + "\60" + (char) publish.length() + publish),
                        true)
                .join();
        return code.orTimeout(ChildProcess.PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .join();
    }

    @Test
    void aFormFromBeforeAChangeOfOnlyASecretIsStale() {
        String path = "/api/integrations/secretive";
        JsonNode before = api.post("/api/integrations", """
                {"name": "secretive", "enabled": false, "from": "mqtt://u:old@127.0.0.1:1?topic=a",
                 "to": "postgres://127.0.0.1:1/d", "username": "u", "password": "old", "table": "t"}""").orFail();

        for (String edit : List.of("{\"password\": \"new\"}", "{\"from\": \"mqtt://u:new@127.0.0.1:1?topic=a\"}")) {
            JsonNode after = api.put(path, edit).orFail();
            String form = "{\"password\": \"old\", \"revision\": " + before.get("revision") + "}";
            assertThat(api.put(path, form).status()).isEqualTo(409);
            assertThat(api.put(path, after.toString()).orFail().get("revision")).isEqualTo(after.get("revision"));
            before = after;
        }
    }

    @Test
    void chartsAndListsATopicFromPostgres() {
        for (String payload : List.of("4", "8", "not JSON", "{\"a\": {\"b\": 2.5}}")) {
            publish("me", "secret", "it's/mixed", payload).orFail();
        }
        await().atMost(ChildProcess.PATIENCE)
                .ignoreExceptions()
                .until(() -> history.number("SELECT count(*) FROM messages WHERE topic = 'it''s/mixed'") == 4);

        assertThat(api.get("/api/history/messages?topic=it's/mixed&limit=2")
                        .orFail()
                        .findValuesAsString("payload"))
                .containsExactly("{\"a\": {\"b\": 2.5}}", "not JSON");
        String series = "/api/history/series?topic=it's/mixed&span=3660d&points=2";
        assertThat(api.get(series).orFail().get("points").toString()).endsWith(",4.0,6.0,8.0,2]]");
        assertThat(api.get(series + "&pointer=/a/b").orFail().get("points").toString())
                .endsWith(",2.5,2.5,2.5,1]]");
    }

    private static Finished publish(String login, String password, String topic, String payload) {
        return MosquittoClients.publish(
                node.listeners().get("mqtt").getPort(),
                "-V",
                "5",
                "-u",
                login,
                "-P",
                password,
                "-q",
                "1",
                "-t",
                topic,
                "-m",
                payload);
    }
}
