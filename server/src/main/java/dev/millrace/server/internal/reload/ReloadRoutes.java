package dev.millrace.server.internal.reload;

import dev.millrace.server.internal.http.Allow;
import dev.millrace.server.internal.http.Routes;
import io.javalin.config.RoutesConfig;

/** {@code /api/reload}. */
public final class ReloadRoutes implements Routes {
    static final String PATH = "/api/reload";

    private final Reloader reloader;

    public ReloadRoutes(Reloader reloader) {
        this.reloader = reloader;
    }

    @Override
    public void addTo(RoutesConfig routes) {
        routes.post(PATH, request -> request.json(reloader.reload()), Allow.ADMIN);
    }
}
