package dev.millrace.server.internal.console;

import dev.millrace.server.internal.http.Requests;
import dev.millrace.server.internal.http.Routes;
import dev.millrace.server.internal.http.SameOrigin;
import io.javalin.config.RoutesConfig;
import io.javalin.http.UnauthorizedResponse;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Map;

/** Links that sign in once, so that the token need not appear in a terminal or a browser's history. */
final class SignInRoutes implements Routes {
    private static final Duration LIFE = Duration.ofMinutes(15);

    private final Tickets<String> codes;
    private final String token;

    SignInRoutes(String token, InstantSource clock) {
        this.token = token;
        this.codes = new Tickets<>(LIFE, clock);
    }

    /** The code is in the fragment, which a browser sends to no server and no proxy. */
    String newPath() {
        return "/#/sign-in?code=" + codes.issue(token);
    }

    @Override
    public void addTo(RoutesConfig routes) {
        routes.post("/api/sign-in-links", request -> request.json(Map.of("path", newPath())));
        routes.post("/sign-in", request -> {
            SameOrigin.require(request);
            // Not in a body, or anyone could hold the server's threads by sending one slowly.
            String granted = codes.redeem(Requests.bearer(request))
                    .orElseThrow(() -> new UnauthorizedResponse("This link has been used, or is over "
                            + LIFE.toMinutes() + " minutes old. Sign in with the token."));
            request.json(Map.of("token", granted));
        });
    }
}
