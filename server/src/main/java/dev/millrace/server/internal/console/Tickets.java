package dev.millrace.server.internal.console;

import dev.millrace.core.internal.token.Lifetime;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** Random secrets that each stand for something, once and for a short while. Past the limit the oldest lapses. */
final class Tickets<T> {
    static final int MAX_OUTSTANDING = 100;

    private static final int SECRET_BYTES = 24;

    private final SecureRandom random = new SecureRandom();
    private final Map<String, Issued<T>> bySecret = new LinkedHashMap<>();
    private final Duration life;
    private final InstantSource clock;

    private record Issued<T>(T value, Instant expires, Lifetime issuer) {}

    Tickets(Duration life, InstantSource clock) {
        this.life = life;
        this.clock = clock;
    }

    /** It lapses sooner if the token or the session that asked for it ends. */
    synchronized String issue(T value, Lifetime issuer) {
        if (bySecret.size() == MAX_OUTSTANDING) {
            bySecret.remove(bySecret.keySet().iterator().next());
        }
        byte[] bytes = new byte[SECRET_BYTES];
        random.nextBytes(bytes);
        String secret = Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
        bySecret.put(secret, new Issued<>(value, clock.instant().plus(life), issuer));
        return secret;
    }

    synchronized Optional<T> redeem(String secret) {
        return Optional.ofNullable(bySecret.remove(secret))
                .filter(issued -> clock.instant().isBefore(issued.expires())
                        && !issued.issuer().hasEnded())
                .map(Issued::value);
    }
}
