package dev.millrace.server.internal.http;

import dev.millrace.core.internal.token.Role;
import io.javalin.security.RouteRole;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Who may call a route, which every route says in its last argument. A greater role may too. */
public enum Allow implements RouteRole {
    /** The route holds no data, or checks a credential of its own. */
    ANYONE(null),
    METRICS(Role.METRICS),
    /** The route shows no secret, changes nothing, and reaches no host of the caller's choice. */
    VIEWER(Role.VIEWER),
    ADMIN(Role.ADMIN);

    private final @Nullable Role role;

    Allow(@Nullable Role role) {
        this.role = role;
    }

    @Nullable
    Role role() {
        return role;
    }

    static Optional<Allow> among(Set<? extends RouteRole> declared) {
        return declared.stream()
                .filter(Allow.class::isInstance)
                .map(Allow.class::cast)
                .findFirst();
    }
}
