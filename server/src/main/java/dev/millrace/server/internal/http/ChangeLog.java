package dev.millrace.server.internal.http;

import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import io.javalin.security.RouteRole;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A line in the node's log for each change, with the name of the token that made it. Bodies may hold secrets and stay
 * out, so a route that creates something names it in the Location header.
 */
public final class ChangeLog {
    /** Beside {@link Allow#ADMIN}, for a route that takes a body and yet only reads. */
    public static final RouteRole NO_CHANGE = new RouteRole() {};

    private static final Logger LOG = LoggerFactory.getLogger(ChangeLog.class);

    private ChangeLog() {}

    static void record(Context request) {
        Caller caller = request.attribute(Caller.ATTRIBUTE);
        boolean changes = !request.method().equals(HandlerType.GET)
                && !request.method().equals(HandlerType.HEAD)
                && request.routeRoles().contains(Allow.ADMIN)
                && !request.routeRoles().contains(NO_CHANGE);
        // What was refused has changed nothing. What failed may have.
        boolean refused = request.statusCode() / 100 == 4;
        if (caller != null && changes && !refused) {
            String query = request.queryString();
            String created = request.res().getHeader("Location");
            LOG.info(
                    "Token {}: {} {}{} answered {}{}",
                    caller.token().name(),
                    request.method().name(),
                    request.path(),
                    query == null ? "" : "?" + query,
                    request.statusCode(),
                    created == null ? "" : ", " + created);
        }
    }
}
