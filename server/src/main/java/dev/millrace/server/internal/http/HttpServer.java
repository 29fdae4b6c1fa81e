package dev.millrace.server.internal.http;

import dev.millrace.broker.internal.listener.ServerTlsFiles;
import dev.millrace.server.internal.Json;
import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import io.javalin.config.JavalinConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import io.javalin.json.JavalinJackson3;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.NetworkConnectionLimit;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.handler.QoSHandler;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.jspecify.annotations.Nullable;

/** Serves every feature's routes, each to the roles that it allows. */
public final class HttpServer implements AutoCloseable {
    /** What is posted under this path is read with no thread waiting. */
    public static final String PUBLISH = "/publish/";

    private static final int MAX_THREADS = 32;
    private static final int MAX_THREADS_FOR_BODIES = 24;
    private static final int MAX_CONNECTIONS = 1000;
    private static final int IDLE_MILLISECONDS = 30_000;

    private final HttpPort port;
    private final TokenGuard guard;
    private final @Nullable Https https;
    private final Javalin javalin;

    /** The function says who a bearer is, if anyone. */
    public HttpServer(HttpPort port, Function<String, Optional<Caller>> callers, List<Routes> features) {
        this.port = port;
        this.guard = new TokenGuard(callers);
        ServerTlsFiles tls = port.settings().tls();
        this.https = tls == null ? null : new Https(tls);
        this.javalin = Javalin.start(config -> configure(config, features));
    }

    private void configure(JavalinConfig config, List<Routes> features) {
        config.startup.showJavalinBanner = false;
        config.startup.showOldJavalinVersionWarning = false;
        config.startup.startupWatcherEnabled = false;
        config.http.prefer405over404 = true;
        config.http.compressionStrategy = CompressionStrategy.NONE;
        config.jsonMapper(new JavalinJackson3(Json.MAPPER, false));

        QueuedThreadPool threads = new QueuedThreadPool(MAX_THREADS, 2);
        threads.setName("millrace-http");
        threads.setReservedThreads(0);
        config.jetty.threadPool = threads;
        config.jetty.addConnector(this::connector);
        config.jetty.modifyServer(server -> {
            server.setErrorHandler(Problems::answerMalformed);
            server.addBean(new NetworkConnectionLimit(MAX_CONNECTIONS, server));
            server.setHandler(queueForBodies());
        });

        config.routes.before(HttpServer::addHeaders);
        guard.addTo(config.routes);
        config.routes.after(ChangeLog::record);
        config.routes.exception(Exception.class, Problems::answer);
        config.routes.exception(HttpResponseException.class, Problems::answer);
        features.forEach(feature -> feature.addTo(config.routes));
        new OpenApiRoutes(features, this::routes).addTo(config.routes);
    }

    /** A body is awaited on a thread. Slow ones queue without one, so that probes, metrics and pages are still served. */
    private static QoSHandler queueForBodies() {
        QoSHandler queue = new QoSHandler();
        queue.includeMethod("POST", "PUT", "PATCH");
        queue.excludePath(PUBLISH + "*");
        queue.setMaxRequestCount(MAX_THREADS_FOR_BODIES);
        return queue;
    }

    private ServerConnector connector(Server server, HttpConfiguration http) {
        http.setSendServerVersion(false);
        ServerConnector connector = https == null
                ? new ServerConnector(server, 0, 1, new HttpConnectionFactory(http))
                : new ServerConnector(server, 0, 1, https.connections(http));
        connector.setIdleTimeout(IDLE_MILLISECONDS);
        try {
            connector.open(port.channel());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return connector;
    }

    private static void addHeaders(Context request) {
        request.header("X-Content-Type-Options", "nosniff").header("Cache-Control", "no-store");
    }

    public InetSocketAddress address() {
        return new InetSocketAddress(port.settings().address().getAddress(), javalin.port());
    }

    public List<DeclaredRoute> routes() {
        return javalin.unsafe.internalRouter.allHttpHandlers().stream()
                .map(handler -> handler.endpoint)
                .filter(endpoint -> endpoint.method.isHttpMethod())
                .map(DeclaredRoute::of)
                .toList();
    }

    @Override
    public void close() {
        javalin.stop();
        if (https != null) {
            https.close();
        }
    }
}
