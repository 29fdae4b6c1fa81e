package dev.millrace.server.internal.tokens;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.ConflictException;
import dev.millrace.core.internal.Once;
import dev.millrace.core.internal.Sha256;
import dev.millrace.core.internal.settings.InvalidFieldException;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.core.internal.token.AccessToken;
import dev.millrace.core.internal.token.Lifetime;
import dev.millrace.core.internal.token.Role;
import dev.millrace.core.internal.token.ScramVerifier;
import dev.millrace.core.internal.token.TokenDirectory;
import dev.millrace.server.internal.NotFoundException;
import dev.millrace.server.internal.store.ControlStore;
import dev.millrace.server.internal.tokens.TokenStore.AddToken;
import dev.millrace.server.internal.tokens.TokenStore.RemoveToken;
import dev.millrace.server.internal.tokens.TokenStore.TokenChange;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A node's tokens: its own, and those that were added. All are in memory, so that no caller waits for the store. */
public final class NamedTokens implements TokenDirectory, TokenAdministration {
    /** The node's own token, whose secret is in the settings or in a file, and never in the store. */
    static final String ADMIN = "admin";

    static final int MAX_TOKENS = 1000;

    /** It is also a user name on the PostgreSQL port, where 63 bytes are the most. */
    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._@-]{0,62}");

    private final TokenStore store;
    private final InstantSource clock;
    private final NavigableMap<String, KnownToken> byName = new ConcurrentSkipListMap<>();
    private final Map<String, KnownToken> byDigest = new ConcurrentHashMap<>();

    record KnownToken(
            String name,
            Role role,
            String digest,
            Supplier<ScramVerifier> lazyVerifier,
            @Nullable Instant createdAt,
            Lifetime lifetime)
            implements AccessToken {
        @Override
        public ScramVerifier verifier() {
            return lazyVerifier.get();
        }

        @Override
        public String toString() {
            return "the token " + name;
        }
    }

    public NamedTokens(ControlStore control, String adminSecret, InstantSource clock) {
        this.store = new TokenStore(control);
        this.clock = clock;
        Supplier<ScramVerifier> verifier = new Once<>(() -> TokenSecrets.verifierOf(adminSecret));
        store.tokens().forEach(this::admit);
        admit(new KnownToken(ADMIN, Role.ADMIN, Sha256.hex(adminSecret), verifier, null, new Lifetime()));
        store.watch(this::follow);
    }

    private void follow(TokenChange change) {
        if (change instanceof AddToken token) {
            admit(token);
        } else if (change instanceof RemoveToken removal) {
            KnownToken token = byName.remove(removal.name());
            if (token != null) {
                byDigest.remove(token.digest(), token);
                token.lifetime().end();
            }
        }
    }

    private void admit(AddToken token) {
        admit(new KnownToken(
                token.name(),
                token.role(),
                token.digest(),
                () -> ScramVerifier.parse(token.verifier()),
                Instant.ofEpochMilli(token.createdMillis()),
                new Lifetime()));
    }

    private void admit(KnownToken token) {
        byName.put(token.name(), token);
        byDigest.put(token.digest(), token);
    }

    public AccessToken own() {
        return named(ADMIN).orElseThrow();
    }

    TokenStore store() {
        return store;
    }

    @Override
    public Optional<AccessToken> find(String name) {
        return Optional.ofNullable(byName.get(name));
    }

    Optional<KnownToken> named(String name) {
        return Optional.ofNullable(byName.get(name));
    }

    /** The time that the search takes can tell only of the digest, which is of no help in guessing the secret. */
    Optional<KnownToken> withSecret(String secret) {
        return Optional.ofNullable(byDigest.get(Sha256.hex(secret)));
    }

    @Override
    public List<TokenView> all() {
        return byName.values().stream()
                .map(token -> new TokenView(token.name(), Units.show(token.role()), token.createdAt()))
                .toList();
    }

    @Override
    public synchronized IssuedToken add(String name, String role) {
        if (!NAME.matcher(name).matches()) {
            throw new InvalidFieldException(
                    "name", "name must be 1 to 63 of A-Z, a-z, 0-9 and . _ @ -, and start with a letter or a digit.");
        }
        Role chosen = Stream.of(Role.values())
                .filter(each -> each.name().equalsIgnoreCase(role))
                .findFirst()
                .orElseThrow(() -> new InvalidFieldException("role", "role must be metrics, viewer or admin."));
        // Two names that differ only in case would pass for one in the log.
        byName.keySet().stream().filter(name::equalsIgnoreCase).findFirst().ifPresent(taken -> {
            throw new ConflictException("There is a token named " + taken + " already.");
        });
        if (byName.size() >= MAX_TOKENS) {
            throw new ConflictException("A node has at most " + MAX_TOKENS + " tokens. Remove one first.");
        }
        String secret = TokenSecrets.generate();
        AddToken token = new AddToken(
                name,
                chosen,
                Sha256.hex(secret),
                TokenSecrets.verifierOf(secret).encoded(),
                clock.millis());
        store.apply(List.of(token));
        return new IssuedToken(name, Units.show(chosen), Instant.ofEpochMilli(token.createdMillis()), secret);
    }

    /** Lets a secret that was {@code admin}'s go on working under another name, until that is removed. */
    public synchronized void keepAdmin(String name, String secret) {
        if (withSecret(secret).isEmpty()) {
            String verifier = TokenSecrets.verifierOf(secret).encoded();
            store.apply(List.of(
                    new RemoveToken(name),
                    new AddToken(name, Role.ADMIN, Sha256.hex(secret), verifier, clock.millis())));
        }
    }

    @Override
    public synchronized void remove(String name) {
        if (!byName.containsKey(name)) {
            throw new NotFoundException("There is no token named " + quote(name) + ".");
        }
        if (name.equals(ADMIN)) {
            throw new ConflictException("The token admin is the node's own, and cannot be removed. To replace it, "
                    + "change http.token or else delete the file named token in the data directory, and restart.");
        }
        store.apply(List.of(new RemoveToken(name)));
    }
}
