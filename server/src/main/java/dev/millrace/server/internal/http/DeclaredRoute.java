package dev.millrace.server.internal.http;

import io.javalin.router.Endpoint;
import io.javalin.security.Roles;
import org.jspecify.annotations.Nullable;

/** A route that the server has. If it fails to say whom it allows, only an admin may call it. */
public record DeclaredRoute(
        String method, String path, @Nullable Allow allow) {
    static DeclaredRoute of(Endpoint endpoint) {
        Roles roles = endpoint.metadata(Roles.class);
        Allow allow = roles == null ? null : Allow.among(roles.getRoles()).orElse(null);
        return new DeclaredRoute(endpoint.method.name(), endpoint.path.replaceAll("<(\\w+)>", "{$1}"), allow);
    }

    /** As in {@code GET /healthz}. */
    @Override
    public String toString() {
        return method + " " + path;
    }
}
