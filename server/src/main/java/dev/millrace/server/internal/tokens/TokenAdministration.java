package dev.millrace.server.internal.tokens;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What {@code millrace token} does, whether on the files or through a running node. */
interface TokenAdministration {
    /** The node's own token has no time of creation. */
    record TokenView(String name, String role, @Nullable Instant createdAt) {}

    /** The one time that the secret is shown. */
    record IssuedToken(String name, String role, Instant createdAt, String token) {}

    /** In order of name. */
    List<TokenView> all();

    IssuedToken add(String name, String role);

    void remove(String name);
}
