package dev.millrace.server.internal.http;

import dev.millrace.core.internal.settings.Units;
import dev.millrace.core.internal.token.AccessToken;
import dev.millrace.core.internal.token.Role;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.ForbiddenResponse;
import io.javalin.http.UnauthorizedResponse;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Lets a request through to a route only with the role that the route asks for. */
record TokenGuard(Function<String, Optional<Caller>> byBearer) {
    void addTo(RoutesConfig routes) {
        // So that a stranger is not even told which routes exist.
        for (String guarded : List.of("/api", "/api/*")) {
            routes.before(guarded, this::identify);
        }
        routes.beforeMatched(this::authorize);
    }

    private void authorize(Context request) {
        Role needed = Allow.among(request.routeRoles()).orElse(Allow.ADMIN).role();
        if (needed == null) {
            return;
        }
        AccessToken token = identify(request).token();
        if (!token.role().includes(needed)) {
            throw new ForbiddenResponse("The token " + token.name() + " has the role " + Units.show(token.role())
                    + ", and this needs " + Units.show(needed) + ".");
        }
    }

    private Caller identify(Context request) {
        SameOrigin.require(request);
        Caller known = request.attribute(Caller.ATTRIBUTE);
        if (known != null) {
            return known;
        }
        Caller caller = byBearer.apply(Requests.bearer(request)).orElseThrow(() -> {
            request.header("WWW-Authenticate", "Bearer");
            return new UnauthorizedResponse("Send the header Authorization: Bearer <token>, with a token from "
                    + "millrace token add, or the value of http.token, or else the contents of the file named token "
                    + "in the data directory.");
        });
        request.attribute(Caller.ATTRIBUTE, caller);
        return caller;
    }
}
