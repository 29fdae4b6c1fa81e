package dev.millrace.server.internal.tokens;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.Sha256;
import dev.millrace.core.internal.token.AccessToken;
import dev.millrace.core.internal.token.Lifetime;
import dev.millrace.server.internal.http.Caller;
import dev.millrace.server.internal.tokens.NamedTokens.KnownToken;
import dev.millrace.server.internal.tokens.TokenStore.EndSession;
import dev.millrace.server.internal.tokens.TokenStore.OpenSession;
import dev.millrace.server.internal.tokens.TokenStore.TokenChange;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Secrets that stand for a token for a while, so that a browser need not keep the token. They outlive a restart.
 *
 * <p>A session's secret is its token's name, a dot and random digits. It is kept as a digest of that and of the token's
 * own digest, so it is worth nothing once the name has another secret, as {@code admin} can have after a restart.
 */
public final class ConsoleSessions {
    /** Past it the token's oldest session ends, so that nobody can sign out the holder of another token. */
    static final int MAX_FOR_A_TOKEN = 100;

    private static final Logger LOG = LoggerFactory.getLogger(ConsoleSessions.class);

    private final NamedTokens tokens;
    private final InstantSource clock;
    private final Map<String, HeldSession> byKey = new ConcurrentHashMap<>();

    /** The token is the secret of the session, which is sent in place of the real one. */
    public record SignedIn(String token, Instant expiresAt) {}

    private record HeldSession(OpenSession stored, Lifetime lifetime, Lifetime.Watch ofToken) {}

    public ConsoleSessions(NamedTokens tokens, InstantSource clock) {
        this.tokens = tokens;
        this.clock = clock;
        tokens.store().sessions().forEach(this::follow);
        tokens.store().watch(this::follow);
    }

    private void follow(TokenChange change) {
        if (change instanceof OpenSession session) {
            tokens.find(session.token()).ifPresent(token -> hold(session, token));
        } else if (change instanceof EndSession end) {
            drop(end.key());
        }
    }

    /** Who a bearer is, whether it is a token's secret or a session's. */
    public Optional<Caller> callerOf(String bearer) {
        return tokens.withSecret(bearer)
                .map(Caller::new)
                .or(() -> tokens.named(tokenOf(bearer)).flatMap(token -> resume(keyOf(bearer, token), token)));
    }

    private static String tokenOf(String secret) {
        return secret.substring(0, Math.max(0, secret.lastIndexOf('.')));
    }

    private static String keyOf(String secret, KnownToken token) {
        return Sha256.hex(secret + " " + token.digest());
    }

    private Optional<Caller> resume(String key, KnownToken token) {
        HeldSession session = byKey.get(key);
        if (session != null && hasExpired(session.stored())) {
            session.lifetime().end();
        }
        return Optional.ofNullable(session)
                .filter(held -> !held.lifetime().hasEnded())
                .map(held -> new Caller(token, held.lifetime(), key));
    }

    private boolean hasExpired(OpenSession session) {
        return clock.millis() >= session.expiresMillis();
    }

    /** Empty if the token has been removed. */
    public synchronized Optional<SignedIn> open(AccessToken holder, Duration life) {
        return tokens.named(holder.name()).filter(holder::equals).map(token -> {
            String secret = token.name() + "." + TokenSecrets.generate();
            long now = clock.millis();
            OpenSession session = new OpenSession(keyOf(secret, token), token.name(), now, now + life.toMillis());
            List<TokenChange> changes = new ArrayList<>(makeRoomFor(token));
            changes.add(session);
            try {
                tokens.store().apply(changes);
            } catch (MillraceException e) {
                // A full disk is when the console is needed most.
                LOG.warn("A session of the token {} will not outlive a restart", token.name(), e);
                hold(session, token);
            }
            return new SignedIn(secret, Instant.ofEpochMilli(session.expiresMillis()));
        });
    }

    private List<EndSession> makeRoomFor(AccessToken token) {
        List<OpenSession> newestFirst = byKey.values().stream()
                .map(HeldSession::stored)
                .sorted(Comparator.comparingLong(OpenSession::openedMillis).reversed())
                .toList();
        List<EndSession> ended = new ArrayList<>();
        int own = 0;
        for (OpenSession session : newestFirst) {
            if (hasExpired(session) || (session.token().equals(token.name()) && ++own >= MAX_FOR_A_TOKEN)) {
                drop(session.key());
                ended.add(new EndSession(session.key()));
            }
        }
        return ended;
    }

    private void hold(OpenSession session, AccessToken token) {
        if (byKey.containsKey(session.key())) {
            return;
        }
        Lifetime lifetime = new Lifetime();
        Lifetime.Watch watch = token.lifetime().onEnd(() -> {
            lifetime.end();
            byKey.remove(session.key());
        });
        byKey.put(session.key(), new HeldSession(session, lifetime, watch));
    }

    /** It ends at once, even if the store then fails to keep that. */
    public void end(String key) {
        drop(key);
        tokens.store().apply(List.of(new EndSession(key)));
    }

    private void drop(String key) {
        HeldSession session = byKey.remove(key);
        if (session != null) {
            session.ofToken().close();
            session.lifetime().end();
        }
    }
}
