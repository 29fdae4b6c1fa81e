package dev.millrace.server.internal.http;

import dev.millrace.server.internal.metrics.Metrics;
import io.javalin.config.RoutesConfig;
import java.util.Map;

/** What supervisors and monitors ask. */
public final class HealthRoutes implements Routes {
    private final Runnable requireReady;
    private final Metrics metrics;

    /** The check of readiness throws a {@code MillraceException} that says why, unless the node is ready. */
    public HealthRoutes(Runnable requireReady, Metrics metrics) {
        this.requireReady = requireReady;
        this.metrics = metrics;
    }

    @Override
    public void addTo(RoutesConfig routes) {
        routes.get("/healthz", request -> request.json(Map.of("status", "alive")), Allow.ANYONE);
        routes.get(
                "/readyz",
                request -> {
                    requireReady.run();
                    request.json(Map.of("status", "ready"));
                },
                Allow.ANYONE);
        routes.get(
                "/metrics",
                request -> request.contentType("text/plain; version=0.0.4; charset=utf-8")
                        .result(metrics.scrape()),
                Allow.METRICS);
    }
}
