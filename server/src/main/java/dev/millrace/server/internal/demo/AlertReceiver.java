package dev.millrace.server.internal.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.Printable;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.server.internal.Failures;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/** Stands in for a chat or a pager: it takes the demo's own webhook, on loopback. */
public final class AlertReceiver implements AutoCloseable {
    private static final int MAX_BYTES = 500;
    private static final int MAX_WAITING = 100;

    private final BlockingQueue<String> alerts = new ArrayBlockingQueue<>(MAX_WAITING);
    private final HttpServer server;

    public AlertReceiver() {
        try {
            server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        } catch (IOException e) {
            throw new MillraceException("The demo's receiver of alerts cannot listen: " + Failures.reason(e), e);
        }
        server.createContext("/alerts", exchange -> {
            try (exchange) {
                String text = new String(exchange.getRequestBody().readNBytes(MAX_BYTES), UTF_8);
                boolean taken = alerts.offer(Printable.escape(text));
                exchange.sendResponseHeaders(
                        taken ? HttpURLConnection.HTTP_NO_CONTENT : HttpURLConnection.HTTP_UNAVAILABLE, -1);
            }
        });
        server.start();
    }

    String url() {
        return "http://" + Units.show(server.getAddress()) + "/alerts";
    }

    /** Those that have come since the last call. */
    public List<String> take() {
        List<String> taken = new ArrayList<>();
        alerts.drainTo(taken);
        return taken;
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
