package dev.millrace.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** Stands for a service that takes webhooks. It keeps its port and its requests across restarts. */
public final class WebhookServer implements AutoCloseable {
    static {
        // Else each answer with a body waits for a delayed ACK.
        System.setProperty("sun.net.httpserver.nodelay", "true");
    }

    private final int port = Ports.free();
    private final List<Received> taken = Collections.synchronizedList(new ArrayList<>());
    private final List<Received> all = Collections.synchronizedList(new ArrayList<>());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final @Nullable SSLContext tls;
    private volatile Script script = this::take;
    private volatile boolean remembers = true;
    private HttpServer server;

    /** The target is the path and the query, as they were sent. The headers' names are in lower case. */
    public record Received(String method, String target, Map<String, String> headers, String body) {}

    /** Answers a request. */
    public interface Script {
        void run(Received request, HttpExchange exchange) throws IOException, InterruptedException;
    }

    private WebhookServer(@Nullable SSLContext tls) {
        this.tls = tls;
        this.server = launch();
    }

    public static WebhookServer start() {
        return new WebhookServer(null);
    }

    public static WebhookServer secured(SSLContext tls) {
        return new WebhookServer(tls);
    }

    public static void answer(HttpExchange exchange, int status, String text) throws IOException {
        byte[] body = text.getBytes(UTF_8);
        exchange.sendResponseHeaders(status, body.length == 0 ? -1 : body.length);
        if (body.length > 0) {
            exchange.getResponseBody().write(body);
        }
    }

    private HttpServer launch() {
        InetSocketAddress address = new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
        HttpServer started =
                Unchecked.get(() -> tls == null ? HttpServer.create(address, 0) : HttpsServer.create(address, 0));
        if (started instanceof HttpsServer secured) {
            secured.setHttpsConfigurator(new HttpsConfigurator(tls));
        }
        started.createContext("/", this::handle);
        started.setExecutor(threads);
        started.start();
        return started;
    }

    private void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            Map<String, String> headers = new TreeMap<>();
            exchange.getRequestHeaders()
                    .forEach((name, values) -> headers.put(name.toLowerCase(Locale.ROOT), String.join("|", values)));
            Received request = new Received(
                    exchange.getRequestMethod(),
                    exchange.getRequestURI().toString(),
                    headers,
                    new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            if (remembers) {
                all.add(request);
            }
            script.run(request, exchange);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    public WebhookServer script(Script next) {
        script = next;
        return this;
    }

    /** For more requests than fit in memory. */
    public WebhookServer forgetting() {
        remembers = false;
        return this;
    }

    /** For a script: keeps the request, and answers that it was taken. */
    public void take(Received request, HttpExchange exchange) throws IOException {
        taken.add(request);
        answer(exchange, 204, "");
    }

    public String url(String rest) {
        return (tls == null ? "http://" : "https://") + Ports.HOST + ":" + port + rest;
    }

    /** Whatever they were answered. */
    public List<Received> requests() {
        return List.copyOf(all);
    }

    public List<Received> taken() {
        return List.copyOf(taken);
    }

    /** Drops every connection. */
    public void stop() {
        server.stop(0);
    }

    public void restart() {
        server = launch();
    }

    @Override
    public void close() {
        stop();
        threads.shutdownNow();
    }
}
