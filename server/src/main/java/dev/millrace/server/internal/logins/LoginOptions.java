package dev.millrace.server.internal.logins;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.access.Profile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.SecureRandom;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that {@code login add} and {@code login set} share. */
final class LoginOptions {
    /** Without the letters and digits that look alike, since a password is often typed into a device by hand. */
    private static final String ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789";

    /** 118 bits, and within the 32 characters that small devices have room for. */
    private static final int GENERATED_LENGTH = 24;

    private static final int MAX_INPUT_BYTES = 1024;

    @Option(
            names = "--profile",
            paramLabel = "PROFILE",
            completionCandidates = ProfileNames.class,
            description = "The rules to start from: ${COMPLETION-CANDIDATES}.")
    private @Nullable String profile;

    @Option(
            names = "--publish",
            paramLabel = "FILTER",
            description = "What it may publish to, in place of the profile's list. Repeat for more; '' for nothing.")
    private @Nullable List<String> publish;

    @Option(names = "--subscribe", paramLabel = "FILTER", description = "What it may subscribe to, likewise.")
    private @Nullable List<String> subscribe;

    @Option(names = "--password-stdin", description = "Read the password from standard input.")
    private boolean passwordFromInput;

    static final class ProfileNames implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return Profile.ALL.stream().map(Profile::name).iterator();
        }
    }

    boolean passwordFromInput() {
        return passwordFromInput;
    }

    /** A password on standard input comes before a generated one. */
    LoginEdit edit(String name, boolean generatePassword) {
        String password = passwordFromInput ? readPassword() : generatePassword ? generatedPassword() : null;
        return new LoginEdit(name, password, profile, withoutEmpty(publish), withoutEmpty(subscribe), null);
    }

    private static @Nullable List<String> withoutEmpty(@Nullable List<String> rules) {
        return rules == null
                ? null
                : rules.stream().filter(rule -> !rule.isEmpty()).toList();
    }

    private static String readPassword() {
        try {
            return new String(System.in.readNBytes(MAX_INPUT_BYTES), UTF_8).replaceFirst("\r?\n\\z", "");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String generatedPassword() {
        StringBuilder password = new StringBuilder();
        new SecureRandom()
                .ints(GENERATED_LENGTH, 0, ALPHABET.length())
                .forEach(i -> password.append(ALPHABET.charAt(i)));
        return password.toString();
    }
}
