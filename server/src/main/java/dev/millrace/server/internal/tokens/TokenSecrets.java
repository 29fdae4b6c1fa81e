package dev.millrace.server.internal.tokens;

import dev.millrace.core.internal.token.ScramVerifier;
import java.security.SecureRandom;
import java.util.HexFormat;

/** Secrets of 192 random bits, which nobody can guess, so a plain digest is enough to keep of them. */
final class TokenSecrets {
    private static final SecureRandom RANDOM = new SecureRandom();
    private static final int SECRET_BYTES = 24;
    private static final int SALT_BYTES = 16;

    private TokenSecrets() {}

    static String generate() {
        return HexFormat.of().formatHex(random(SECRET_BYTES));
    }

    static ScramVerifier verifierOf(String secret) {
        return ScramVerifier.of(secret, random(SALT_BYTES));
    }

    private static byte[] random(int length) {
        byte[] bytes = new byte[length];
        RANDOM.nextBytes(bytes);
        return bytes;
    }
}
