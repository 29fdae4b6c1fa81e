package dev.millrace.server.internal.console;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.core.internal.token.AccessToken;
import dev.millrace.core.internal.token.Role;
import dev.millrace.server.internal.http.Allow;
import dev.millrace.server.internal.http.Caller;
import dev.millrace.server.internal.http.Requests;
import dev.millrace.server.internal.http.Routes;
import dev.millrace.server.internal.http.SameOrigin;
import dev.millrace.server.internal.tokens.ConsoleSessions;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.ForbiddenResponse;
import io.javalin.http.HttpStatus;
import io.javalin.http.UnauthorizedResponse;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Signing in and out. A link signs in once, so that no token need appear in a terminal or a browser's history. */
final class SignInRoutes implements Routes {
    private static final Logger LOG = LoggerFactory.getLogger(SignInRoutes.class);
    private static final Duration LINK_LIFE = Duration.ofMinutes(15);
    private static final Duration SESSION_LIFE = Duration.ofDays(1);
    private static final Duration REMEMBERED_LIFE = Duration.ofDays(90);

    private final ConsoleSessions sessions;
    private final Tickets<AccessToken> codes;

    record SessionGrant(String token, String name, String role, Instant expiresAt) {}

    SignInRoutes(ConsoleSessions sessions, InstantSource clock) {
        this.sessions = sessions;
        this.codes = new Tickets<>(LINK_LIFE, clock);
    }

    /** The code is in the fragment, which a browser sends to no server and no proxy. */
    String newPath(Caller caller) {
        return "/#/sign-in?code=" + codes.issue(caller.token(), caller.lifetime());
    }

    @Override
    public void addTo(RoutesConfig routes) {
        routes.post(
                "/api/sign-in-links",
                request -> request.json(Map.of("path", newPath(Caller.of(request)))),
                Allow.ADMIN);
        routes.post("/sign-in", this::signIn, Allow.ANYONE);
        routes.delete("/api/session", this::signOut, Allow.VIEWER);
    }

    /** It reads no body, or anyone could hold the server's threads by sending one slowly. */
    private void signIn(Context request) {
        SameOrigin.require(request);
        Fields query = QueryParameters.of(request);
        Duration life = query.bool("remember", false) ? REMEMBERED_LIFE : SESSION_LIFE;
        query.rejectUnknown();
        String bearer = Requests.bearer(request);
        // A session gets no other, which would outlive its own end.
        AccessToken token = codes.redeem(bearer)
                .or(() -> sessions.callerOf(bearer)
                        .filter(caller -> caller.session() == null)
                        .map(Caller::token))
                .orElseThrow(SignInRoutes::refusal);
        if (!token.role().includes(Role.VIEWER)) {
            throw new ForbiddenResponse(
                    "The token " + token.name() + " reads only the metrics. Sign in with a viewer's or an admin's.");
        }
        ConsoleSessions.SignedIn session = sessions.open(token, life).orElseThrow(SignInRoutes::refusal);
        LOG.info("Token {}: signed in to the console from {}", token.name(), request.ip());
        request.json(new SessionGrant(session.token(), token.name(), Units.show(token.role()), session.expiresAt()));
    }

    private static UnauthorizedResponse refusal() {
        return new UnauthorizedResponse(
                "That is neither a token of this node, nor the code of a link that is unused and " + "under "
                        + LINK_LIFE.toMinutes() + " minutes old.");
    }

    private void signOut(Context request) {
        String session = Caller.of(request).session();
        if (session == null) {
            throw new InvalidInputException("That is a token, and not a session. To end it, remove the token.");
        }
        sessions.end(session);
        request.status(HttpStatus.NO_CONTENT);
    }
}
