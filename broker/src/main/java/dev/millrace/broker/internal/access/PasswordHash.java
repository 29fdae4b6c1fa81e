package dev.millrace.broker.internal.access;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import at.favre.lib.crypto.bcrypt.BCrypt;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.Sha256;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.HexFormat;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A password as it is stored. One that somebody chose has bcrypt, or one of Mosquitto's two formats until the login's
 * first use. One that was generated here cannot be guessed however quick its hash is, and has SHA-256.
 */
public final class PasswordHash {
    /** All that bcrypt reads of a password. */
    static final int MAX_PASSWORD_BYTES = 72;

    private static final int COST = 10;

    /** Mosquitto's default is 101 or 1,000. This many keep a check about as long as bcrypt's. */
    private static final int MAX_ITERATIONS = 250_000;

    private static final Pattern BCRYPT = Pattern.compile("\\$2[aby]\\$" + COST + "\\$[./A-Za-z0-9]{53}");
    private static final String SALT_AND_HASH =
            "\\$(?<salt>(?:[+/\\p{Alnum}]{4}){1,32}(?:[+/\\p{Alnum}]{2}==|[+/\\p{Alnum}]{3}=)?)"
                    + "\\$(?<hash>[+/\\p{Alnum}]{86}==)";
    private static final Pattern MOSQUITTO_SHA512 = Pattern.compile("\\$6" + SALT_AND_HASH);
    private static final Pattern MOSQUITTO_PBKDF2 = Pattern.compile("\\$7\\$(?<rounds>[1-9]\\d{0,8})" + SALT_AND_HASH);

    /** Without the letters and digits that look alike, since a password is often typed into a device by hand. */
    private static final String ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789";

    /** 118 bits, and within the 32 characters that small devices have room for. */
    private static final int GENERATED_LENGTH = 24;

    private static final String GENERATED = "$generated$";
    private static final SecureRandom RANDOM = new SecureRandom();

    /** A new password, to be shown once, and its hash. */
    public record Generated(String password, PasswordHash hash) {
        @Override
        public String toString() {
            return "a generated password";
        }
    }

    private final String encoded;
    private final Predicate<byte[]> check;

    private PasswordHash(String encoded, Predicate<byte[]> check) {
        this.encoded = encoded;
        this.check = check;
    }

    /** Takes about a tenth of a second. Throws {@link InvalidInputException} if bcrypt cannot hold the password. */
    public static PasswordHash of(byte[] password) {
        if (!fitsBcrypt(password)) {
            throw new InvalidInputException(
                    "password: must be 1 to " + MAX_PASSWORD_BYTES + " bytes long, with no NUL character");
        }
        return parse(new String(BCrypt.withDefaults().hash(COST, password), ISO_8859_1));
    }

    public static Generated generate() {
        StringBuilder letters = new StringBuilder();
        RANDOM.ints(GENERATED_LENGTH, 0, ALPHABET.length()).forEach(i -> letters.append(ALPHABET.charAt(i)));
        String password = letters.toString();
        return new Generated(password, stored(GENERATED + Sha256.hex(password)));
    }

    /** Reads what {@link #encoded} gave. Unlike {@link #parse}, it takes the word for it that a password was generated. */
    public static PasswordHash stored(String encoded) {
        if (!encoded.startsWith(GENERATED)) {
            return parse(encoded);
        }
        byte[] hash = HexFormat.of().parseHex(encoded, GENERATED.length(), encoded.length());
        return new PasswordHash(encoded, password -> MessageDigest.isEqual(Sha256.of(password), hash));
    }

    /** Throws {@link InvalidInputException}, which does not repeat the text, if it is no hash that can be checked. */
    public static PasswordHash parse(String encoded) {
        if (BCRYPT.matcher(encoded).matches()) {
            return new PasswordHash(encoded, password -> matchesBcrypt(password, encoded));
        }
        Matcher sha512 = MOSQUITTO_SHA512.matcher(encoded);
        if (sha512.matches()) {
            byte[] salt = decode(sha512, "salt");
            byte[] hash = decode(sha512, "hash");
            return new PasswordHash(encoded, password -> MessageDigest.isEqual(Digests.sha512(password, salt), hash));
        }
        Matcher pbkdf2 = MOSQUITTO_PBKDF2.matcher(encoded);
        if (!pbkdf2.matches()) {
            throw new InvalidInputException(
                    "the password is not a whole $6$ or $7$ hash from mosquitto_passwd, or bcrypt of cost " + COST);
        }
        int iterations = Integer.parseInt(pbkdf2.group("rounds"));
        if (iterations > MAX_ITERATIONS) {
            throw new InvalidInputException(
                    "the hash has " + iterations + " iterations; the limit is " + MAX_ITERATIONS);
        }
        byte[] salt = decode(pbkdf2, "salt");
        byte[] hash = decode(pbkdf2, "hash");
        return new PasswordHash(
                encoded, password -> MessageDigest.isEqual(Digests.pbkdf2(password, salt, iterations), hash));
    }

    /** Bcrypt repeats the password with a NUL between, so it could not tell "a" from "a", NUL, "a". */
    static boolean fitsBcrypt(byte[] password) {
        return password.length > 0
                && password.length <= MAX_PASSWORD_BYTES
                && new String(password, ISO_8859_1).indexOf('\0') < 0;
    }

    /** Takes as long as checking a password against bcrypt does. */
    static void imitateCheck() {
        BCrypt.withDefaults().hash(COST, new byte[1]);
    }

    boolean matches(byte[] password) {
        return check.test(password);
    }

    boolean isGenerated() {
        return encoded.startsWith(GENERATED);
    }

    public boolean isBcrypt() {
        return encoded.startsWith("$2");
    }

    /** For the store alone. It is not {@code toString}, so that no log line shows it by accident. */
    public String encoded() {
        return encoded;
    }

    private static byte[] decode(Matcher match, String group) {
        return Base64.getDecoder().decode(match.group(group));
    }

    private static boolean matchesBcrypt(byte[] password, String encoded) {
        if (!fitsBcrypt(password)) {
            imitateCheck();
            return false;
        }
        return BCrypt.verifyer().verify(password, encoded.getBytes(ISO_8859_1)).verified;
    }
}
