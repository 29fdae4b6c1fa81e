package dev.millrace.broker.internal.access;

import org.jspecify.annotations.Nullable;

/**
 * The ways in, beside a login's password.
 *
 * @param users as the setting {@code broker.users} has them
 * @param anonymousLogin whose rules hold for anonymous clients; with none, they may do anything
 * @param certificateIsLogin a client's certificate names its login, and stands for the password
 */
public record AccessSettings(
        String users,
        boolean allowAnonymous,
        @Nullable String anonymousLogin,
        boolean certificateIsLogin,
        @Nullable JwtSettings jwt) {
    /** Whether anyone at all may do anything. */
    public boolean isOpen() {
        return allowAnonymous && anonymousLogin == null;
    }

    @Override
    public String toString() {
        return "the ways in";
    }
}
