package dev.millrace.broker.internal.access;

import java.net.URI;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Which JWTs count as passwords. Exactly one of the first three is set.
 *
 * @param profile gives its rules to a name that has no login; with none, such a name is refused
 */
public record JwtSettings(
        @Nullable Path keyFile,
        @Nullable URI jwksUrl,
        @Nullable String secret,
        @Nullable String issuer,
        @Nullable String audience,
        String loginClaim,
        @Nullable Profile profile) {
    /** What HS256 needs, by RFC 7518. */
    public static final int MIN_SECRET_BYTES = 32;

    @Override
    public String toString() {
        return "the settings for JWTs";
    }
}
