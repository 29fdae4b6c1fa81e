package dev.millrace.broker.internal.access;

import dev.millrace.broker.internal.access.Access.Grant;
import dev.millrace.broker.internal.access.Access.Refusal;
import dev.millrace.broker.internal.access.Access.Verdict;
import java.net.InetAddress;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A client that waits to hear whether its password is right. */
final class LoginAttempt {
    private final String name;
    private final byte[] password;
    private final byte[] digest;
    private final InetAddress from;
    private final Instant arrived;
    private final Users users;
    private final @Nullable Account account;
    private final CompletableFuture<Verdict> verdict = new CompletableFuture<>();
    private volatile @Nullable Refusal doom;

    /** @param digest of the name and password, under a key that only this process has */
    LoginAttempt(
            String name,
            byte[] password,
            byte[] digest,
            InetAddress from,
            Instant arrived,
            Users users,
            @Nullable Account account) {
        this.name = name;
        this.password = password;
        this.digest = digest;
        this.from = from;
        this.arrived = arrived;
        this.users = users;
        this.account = account;
    }

    String name() {
        return name;
    }

    byte[] password() {
        return password;
    }

    byte[] digest() {
        return digest;
    }

    InetAddress from() {
        return from;
    }

    Instant arrived() {
        return arrived;
    }

    @Nullable
    Account account() {
        return account;
    }

    /** Cancelled when the client leaves. */
    CompletableFuture<Verdict> verdict() {
        return verdict;
    }

    /** The refusal that has been decided on, and is only waiting to be told. */
    @Nullable
    Refusal doom() {
        return doom;
    }

    void doom(Refusal refusal) {
        doom = refusal;
    }

    /** Whether only a slow hash can tell. */
    boolean needsHash() {
        return account != null && !account.isGenerated() && !account.isKnownRight(this) && !account.isKnownWrong(this);
    }

    /** Lets the client in if that takes no slow hash. */
    boolean admitIfKnown() {
        Verdict known = users.verdict(name, password);
        if (!(known instanceof Grant) && account != null && account.isKnownRight(this)) {
            known = account.login().grant();
        }
        if (doom != null || !(known instanceof Grant)) {
            return false;
        }
        verdict.complete(known);
        return true;
    }

    /** Its name and address, and which password the name has; or null if that is not one that somebody chose. */
    @Nullable
    String guessablePair() {
        Login chosen = account == null || account.isGenerated() ? null : account.login();
        if (chosen == null && !users.has(name)) {
            return null;
        }
        String login = chosen == null ? "" : chosen.id() + "/" + chosen.credential();
        return from.getHostAddress() + "/" + users.credential(name) + "/" + login + "/" + name;
    }
}
