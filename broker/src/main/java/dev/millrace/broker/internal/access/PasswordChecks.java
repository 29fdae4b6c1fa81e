package dev.millrace.broker.internal.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.broker.internal.access.Access.Refusal;
import dev.millrace.broker.internal.access.Access.Verdict;
import dev.millrace.core.internal.DaemonThreads;
import java.net.InetAddress;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks the passwords of logins and of {@link Users}.
 *
 * <p>Hashing a chosen password takes a tenth of a second, and after a restart every device asks at once. So it runs on
 * threads of its own, and its outcome is remembered even if the client has given up meanwhile: each check that is made
 * for a right password lets one more device in for good. Every refusal passes through those threads too.
 */
final class PasswordChecks implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PasswordChecks.class);
    private static final int KEY_BYTES = 32;
    private static final long NANOS_BETWEEN_TURNS = MILLISECONDS.toNanos(50);

    private final InstantSource clock;
    private final BiConsumer<Login, PasswordHash> rehashed;
    private final LoginFailures failures;
    private final GuessLimit limit;
    private final byte[] digestKey = new byte[KEY_BYTES];
    private final CheckQueue checks = new CheckQueue();
    private final Queue<Runnable> rehashes = new ConcurrentLinkedQueue<>();
    private final List<Thread> threads = new ArrayList<>();
    private volatile boolean closed;

    PasswordChecks(InstantSource clock, BiConsumer<Login, PasswordHash> rehashed) {
        this.clock = clock;
        this.rehashed = rehashed;
        this.failures = new LoginFailures(clock);
        this.limit = new GuessLimit(clock);
        new SecureRandom().nextBytes(digestKey);
    }

    /** Uses half of the cores, and leaves the rest to the clients that are already in. */
    void start() {
        for (int i = 0; i < Math.max(1, Runtime.getRuntime().availableProcessors() / 2); i++) {
            Thread thread = DaemonThreads.named("millrace-passwords-" + i).newThread(this::work);
            threads.add(thread);
            thread.start();
        }
    }

    /** Judges by the users and the account as they are now. The broker asks again whether a grant still holds. */
    CompletableFuture<Verdict> check(
            String name, byte[] password, InetAddress from, Users users, @Nullable Account account) {
        if (account != null && account.isGenerated() && account.login().hash().matches(password)) {
            return CompletableFuture.completedFuture(account.login().grant());
        }
        // With the name, two logins that share a password do not share a digest.
        byte[] digest = Digests.hmac(digestKey, name.getBytes(UTF_8), password);
        LoginAttempt attempt = new LoginAttempt(name, password, digest, from, clock.instant(), users, account);
        if (attempt.needsHash()) {
            enqueue(attempt);
        } else if (hasTurn(attempt) && !attempt.admitIfKnown()) {
            // Counted here and now, or a burst of guesses would all be compared before the first had failed.
            countFailure(attempt);
            refuseLater(attempt, Refusal.BAD_USERNAME_OR_PASSWORD);
        }
        return attempt.verdict();
    }

    /** If not, the attempt has been taken care of. */
    private boolean hasTurn(LoginAttempt attempt) {
        String pair = attempt.guessablePair();
        GuessLimit.Turn turn = pair == null ? GuessLimit.Turn.NOW : limit.ask(pair, attempt);
        switch (turn) {
            case NOW -> {}
            case LATER -> threads.forEach(LockSupport::unpark);
            case NONE -> refuseLater(attempt, Refusal.TOO_MANY_GUESSES);
            case REPEATED -> refuseLater(attempt, Refusal.BAD_USERNAME_OR_PASSWORD);
        }
        return turn == GuessLimit.Turn.NOW;
    }

    private void countFailure(LoginAttempt attempt) {
        String pair = attempt.guessablePair();
        if (pair != null) {
            limit.failed(pair, attempt);
        }
    }

    private void refuseLater(LoginAttempt attempt, Refusal refusal) {
        attempt.doom(refusal);
        enqueue(attempt);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callback cannot fail.
    private void enqueue(LoginAttempt attempt) {
        if (!checks.add(attempt)) {
            attempt.verdict().complete(Refusal.BUSY);
            return;
        }
        attempt.verdict().whenComplete((verdict, cancelled) -> checks.remove(attempt));
        threads.forEach(LockSupport::unpark);
    }

    private void work() {
        while (!closed) {
            try {
                if (!workOnce()) {
                    LockSupport.parkNanos(this, limit.holdsAny() ? NANOS_BETWEEN_TURNS : Long.MAX_VALUE);
                }
            } catch (RuntimeException e) {
                // The thread must live on, or nobody would get in again.
                LOG.error("Could not check or store a password", e);
            }
        }
    }

    /** Does the most urgent piece of slow work. False if there is none. */
    boolean workOnce() {
        LoginAttempt held = limit.due();
        if (held != null) {
            examine(held);
            return true;
        }
        LoginAttempt attempt = checks.poll();
        if (attempt != null) {
            Refusal doom = attempt.doom();
            if (doom != null) {
                refuse(attempt, doom, false);
            } else if (hasTurn(attempt)) {
                examine(attempt);
            }
            return true;
        }
        Runnable rehash = rehashes.poll();
        if (rehash != null) {
            rehash.run();
        }
        return rehash != null;
    }

    private void examine(LoginAttempt attempt) {
        if (attempt.admitIfKnown()) {
            return;
        }
        Account account = attempt.needsHash() ? attempt.account() : null;
        if (account == null || !account.check(attempt)) {
            countFailure(attempt);
            refuse(
                    attempt,
                    Refusal.BAD_USERNAME_OR_PASSWORD,
                    account != null && account.login().hash().isBcrypt());
            return;
        }
        attempt.admitIfKnown();
        checks.beside(attempt).forEach(LoginAttempt::admitIfKnown);
        Login login = account.login();
        if (!login.hash().isBcrypt() && PasswordHash.fitsBcrypt(attempt.password())) {
            rehashes.add(() -> rehashed.accept(login, PasswordHash.of(attempt.password())));
        }
    }

    /**
     * The time that a refusal takes must not tell whether the name exists. So it takes one bcrypt, needed or not, until
     * the address is slowed. From then on the delay hides the difference, and a flood costs no processor time.
     */
    @SuppressWarnings("FutureReturnValueIgnored") // completeOnTimeout returns the future that it was called on.
    private void refuse(LoginAttempt attempt, Refusal refusal, boolean tookBcrypt) {
        Duration delay = failures.add(attempt.from());
        if (delay.isZero() && !tookBcrypt) {
            PasswordHash.imitateCheck();
        }
        long left = delay.minus(
                        Duration.between(attempt.arrived(), clock.instant()).abs())
                .toMillis();
        if (left > 0) {
            attempt.verdict().completeOnTimeout(refusal, left, MILLISECONDS);
        } else {
            attempt.verdict().complete(refusal);
        }
    }

    /** Waits for the work in hand, so that {@code rehashed} is not called afterwards. */
    @Override
    public void close() {
        closed = true;
        threads.forEach(LockSupport::unpark);
        try {
            for (Thread thread : threads) {
                thread.join();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
