package dev.millrace.broker.internal.access;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Decides who gets in. The broker calls it on its event loop, so neither method may block. */
public interface Access {
    /** May complete on any thread. The broker cancels the future when the client leaves first. */
    CompletableFuture<Verdict> authenticate(ConnectRequest request);

    /** What a {@link Grant#principal()} may do now, or null if it no longer exists. */
    @Nullable
    Grant current(String principal);

    sealed interface Verdict permits Grant, Refusal {}

    /**
     * A client is let in.
     *
     * @param principal owns sessions and is stored with them, so it is never reused for someone else
     * @param username null for an anonymous client
     * @param credential changes with the password, which disconnects those who came in with the old one
     */
    record Grant(String principal, @Nullable String username, long credential, Permissions permissions)
            implements Verdict {}

    enum Refusal implements Verdict {
        ANONYMOUS_NOT_ALLOWED,
        BAD_USERNAME_OR_PASSWORD,
        /** Too many passwords wait to be checked; the client should try again. */
        BUSY
    }
}
