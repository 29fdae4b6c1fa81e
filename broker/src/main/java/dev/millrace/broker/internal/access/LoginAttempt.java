package dev.millrace.broker.internal.access;

import java.net.InetAddress;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;

/**
 * A client that waits to hear whether its password is right.
 *
 * @param digest of the name and password, under a key that only this process has
 * @param verdict cancelled when the client leaves
 */
record LoginAttempt(
        String name,
        byte[] password,
        byte[] digest,
        InetAddress from,
        Instant arrived,
        CompletableFuture<Access.Verdict> verdict) {}
