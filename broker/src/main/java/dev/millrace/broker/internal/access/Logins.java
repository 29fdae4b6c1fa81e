package dev.millrace.broker.internal.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.broker.internal.access.Access.Grant;
import dev.millrace.broker.internal.access.Access.Refusal;
import dev.millrace.broker.internal.access.Access.Verdict;
import dev.millrace.core.internal.DaemonThreads;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Admits logins, beside {@link Users}.
 *
 * <p>Hashing a password takes a tenth of a second, and after a restart every device asks at once. So it runs on threads
 * of its own, and its outcome is remembered even if the client has given up meanwhile: each check that is made for a
 * right password lets one more device in for good.
 */
public final class Logins implements Access, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Logins.class);
    private static final int KEY_BYTES = 32;

    private final Users users;
    private final InstantSource clock;
    private final BiConsumer<Login, PasswordHash> rehashed;
    private final LoginFailures failures;
    private final byte[] digestKey = new byte[KEY_BYTES];
    private final Map<String, Account> byName = new ConcurrentHashMap<>();
    private final Map<String, Account> byPrincipal = new ConcurrentHashMap<>();
    private final CheckQueue checks = new CheckQueue();
    private final Queue<Runnable> rehashes = new ConcurrentLinkedQueue<>();
    private final List<Thread> threads = new ArrayList<>();
    private volatile boolean closed;

    /** Checks nothing until {@link #start}. {@code rehashed} is given the bcrypt hash that replaces an imported one. */
    public Logins(Users users, InstantSource clock, BiConsumer<Login, PasswordHash> rehashed) {
        this.users = users;
        this.clock = clock;
        this.rehashed = rehashed;
        this.failures = new LoginFailures(clock);
        new SecureRandom().nextBytes(digestKey);
    }

    /** Uses half of the cores, and leaves the rest to the clients that are already in. Call it before any client. */
    public void start() {
        for (int i = 0; i < Math.max(1, Runtime.getRuntime().availableProcessors() / 2); i++) {
            Thread thread = DaemonThreads.named("millrace-passwords-" + i).newThread(this::work);
            threads.add(thread);
            thread.start();
        }
    }

    /** Adds a login, or replaces the one of the same name. Connected clients are the broker's to check again. */
    public synchronized void put(Login login) {
        Account known = byName.get(login.name());
        if (known != null && known.follow(login)) {
            return;
        }
        Account account = new Account(login);
        byPrincipal.put(login.principal(), account);
        byName.put(login.name(), account);
        if (known != null) {
            byPrincipal.remove(known.login().principal(), known);
        }
    }

    public synchronized void remove(String name) {
        Account account = byName.remove(name);
        if (account != null) {
            byPrincipal.remove(account.login().principal());
        }
    }

    /** Whether every client would be refused. */
    public boolean admitsNobody() {
        return byName.isEmpty() && users.admitsNobody();
    }

    /** What the login of this name is given when its password is right, or null if there is no such login. */
    public @Nullable Grant grantOf(String name) {
        Account account = byName.get(name);
        return account == null ? null : account.login().grant();
    }

    @Override
    public @Nullable Grant current(String principal) {
        Account account = byPrincipal.get(principal);
        return account == null ? users.current(principal) : account.login().grant();
    }

    @Override
    public CompletableFuture<Verdict> authenticate(ConnectRequest request) {
        String name = request.username();
        byte[] offered = request.password();
        Verdict verdict = users.verdict(name, offered);
        if (verdict != Refusal.BAD_USERNAME_OR_PASSWORD) {
            return CompletableFuture.completedFuture(verdict);
        }

        // With the name, two logins that share a password do not share a digest.
        byte[] digest = Digests.hmac(digestKey, name.getBytes(UTF_8), offered);
        LoginAttempt attempt =
                new LoginAttempt(name, offered, digest, request.address(), clock.instant(), new CompletableFuture<>());
        if (!admitIfKnown(attempt)) {
            enqueue(attempt);
        }
        return attempt.verdict();
    }

    private boolean admitIfKnown(LoginAttempt attempt) {
        Account account = byName.get(attempt.name());
        if (account == null || !account.isKnownRight(attempt)) {
            return false;
        }
        attempt.verdict().complete(account.login().grant());
        return true;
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
                    LockSupport.park(this);
                }
            } catch (RuntimeException e) {
                // The thread must live on, or nobody would get in again.
                LOG.error("Could not check or store a password", e);
            }
        }
    }

    /** Does the most urgent piece of slow work. False if there is none. */
    boolean workOnce() {
        LoginAttempt attempt = checks.poll();
        if (attempt != null) {
            check(attempt);
            return true;
        }
        Runnable rehash = rehashes.poll();
        if (rehash != null) {
            rehash.run();
        }
        return rehash != null;
    }

    private void check(LoginAttempt attempt) {
        if (admitIfKnown(attempt)) {
            return;
        }
        Account account = byName.get(attempt.name());
        if (account == null || account.isKnownWrong(attempt)) {
            refuse(attempt, false);
            return;
        }
        Login login = account.login();
        // Asking again afterwards refuses a password that was changed while it was being hashed.
        if (!account.check(attempt) || !admitIfKnown(attempt)) {
            refuse(attempt, login.hash().isBcrypt());
            return;
        }
        checks.beside(attempt).forEach(this::admitIfKnown);
        if (!login.hash().isBcrypt() && PasswordHash.fitsBcrypt(attempt.password())) {
            rehashes.add(() -> rehashed.accept(login, PasswordHash.of(attempt.password())));
        }
    }

    /**
     * The time that a refusal takes must not tell whether the name exists. So it takes one bcrypt, needed or not, until
     * the address is slowed. From then on the delay hides the difference, and a flood costs no processor time.
     */
    @SuppressWarnings("FutureReturnValueIgnored") // completeOnTimeout returns the future that it was called on.
    private void refuse(LoginAttempt attempt, boolean tookBcrypt) {
        Duration delay = failures.add(attempt.from());
        if (delay.isZero() && !tookBcrypt) {
            PasswordHash.imitateCheck();
        }
        long left = delay.minus(
                        Duration.between(attempt.arrived(), clock.instant()).abs())
                .toMillis();
        if (left > 0) {
            attempt.verdict().completeOnTimeout(Refusal.BAD_USERNAME_OR_PASSWORD, left, MILLISECONDS);
        } else {
            attempt.verdict().complete(Refusal.BAD_USERNAME_OR_PASSWORD);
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
