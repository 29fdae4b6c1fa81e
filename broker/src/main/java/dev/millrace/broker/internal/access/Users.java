package dev.millrace.broker.internal.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.Sha256;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The users of the {@code broker.users} setting, and anonymous clients if they are allowed. All may do anything. */
public final class Users implements Access {
    private static final String PRINCIPAL_PREFIX = "user:";
    private static final Grant ANONYMOUS = new Grant("anonymous", null, 0, Permissions.UNRESTRICTED);
    private static final byte[] NOBODYS_PASSWORD = {0};

    private final Map<String, byte[]> passwords = new HashMap<>();
    private final boolean allowAnonymous;

    /** Reads {@code user:password,user2:password2}; throws {@link InvalidInputException} if it is malformed. */
    public Users(String usersSetting, boolean allowAnonymous) {
        this.allowAnonymous = allowAnonymous;
        String[] entries = usersSetting.split(",", -1);
        for (int i = 0; i < entries.length; i++) {
            if (!entries[i].isBlank()) {
                add(entries[i].strip(), i + 1);
            }
        }
    }

    public Users(Map<String, String> passwordsByName, boolean allowAnonymous) {
        this.allowAnonymous = allowAnonymous;
        passwordsByName.forEach((name, password) -> passwords.put(name, password.getBytes(UTF_8)));
    }

    private void add(String entry, int number) {
        int colon = entry.indexOf(':');
        if (colon < 0) {
            throw malformed(number, "has no colon");
        }
        String name = entry.substring(0, colon).strip();
        String password = entry.substring(colon + 1);
        if (name.isEmpty()) {
            throw malformed(number, "has no name");
        }
        if (password.isEmpty()) {
            throw malformed(number, "has no password");
        }
        if (passwords.putIfAbsent(name, password.getBytes(UTF_8)) != null) {
            throw malformed(number, "repeats an earlier name");
        }
    }

    /** Names the entry by number: even what looks like a name may be the rest of a password that holds a comma. */
    private static InvalidInputException malformed(int number, String problem) {
        return new InvalidInputException("entry " + number + " of broker.users " + problem
                + "; write user:password,user2:password2, with no comma in a password");
    }

    public boolean has(String name) {
        return passwords.containsKey(name);
    }

    /** Whether every client would be refused. */
    public boolean admitsNobody() {
        return passwords.isEmpty() && !allowAnonymous;
    }

    @Override
    public CompletableFuture<Verdict> authenticate(ConnectRequest request) {
        return CompletableFuture.completedFuture(verdict(request.username(), request.password()));
    }

    Verdict verdict(String name, byte[] offered) {
        if (name.isEmpty() && offered.length == 0) {
            return allowAnonymous ? ANONYMOUS : Refusal.ANONYMOUS_NOT_ALLOWED;
        }
        // The time that isEqual takes depends only on the length of its first argument.
        boolean equal = MessageDigest.isEqual(offered, passwords.getOrDefault(name, NOBODYS_PASSWORD));
        return equal && has(name) ? grant(name) : Refusal.BAD_USERNAME_OR_PASSWORD;
    }

    /** Answers for users who are absent now too: one start with a mistyped setting must not end their sessions. */
    @Override
    public @Nullable Grant current(String principal) {
        if (principal.startsWith(PRINCIPAL_PREFIX)) {
            return grant(principal.substring(PRINCIPAL_PREFIX.length()));
        }
        if (!principal.equals(ANONYMOUS.principal())) {
            return null;
        }
        return allowAnonymous ? ANONYMOUS : new Grant(principal, null, Grant.WITHDRAWN, Permissions.UNRESTRICTED);
    }

    private Grant grant(String name) {
        return new Grant(PRINCIPAL_PREFIX + name, name, credential(name), Permissions.UNRESTRICTED);
    }

    /** Follows from the password, so that new settings disconnect only the users whose password they change. */
    long credential(String name) {
        byte[] password = passwords.get(name);
        return password == null
                ? Grant.WITHDRAWN
                : ByteBuffer.wrap(Sha256.of(password)).getLong() >>> 1;
    }
}
