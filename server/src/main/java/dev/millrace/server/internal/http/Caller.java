package dev.millrace.server.internal.http;

import dev.millrace.core.internal.token.AccessToken;
import dev.millrace.core.internal.token.Lifetime;
import dev.millrace.core.internal.token.Role;
import io.javalin.http.Context;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Who sent a request.
 *
 * @param lifetime the session's if there is one, and else the token's
 * @param session the key of the console's session, or null if the token itself was sent
 */
public record Caller(
        AccessToken token, Lifetime lifetime, @Nullable String session) {
    static final String ATTRIBUTE = Caller.class.getName();

    public Caller(AccessToken token) {
        this(token, token.lifetime(), null);
    }

    /** For a route that is not open to {@link Allow#ANYONE}. */
    public static Caller of(Context request) {
        return Objects.requireNonNull(request.<Caller>attribute(ATTRIBUTE));
    }

    public boolean isAdmin() {
        return token.role() == Role.ADMIN;
    }
}
