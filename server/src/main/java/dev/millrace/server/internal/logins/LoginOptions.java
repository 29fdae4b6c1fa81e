package dev.millrace.server.internal.logins;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.access.Profile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that {@code login add} and {@code login set} share. */
final class LoginOptions {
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

    @Option(
            names = "--deny-publish",
            paramLabel = "FILTER",
            description = "What it may not publish to, whatever else allows it. Repeat for more; '' for nothing.")
    private @Nullable List<String> denyPublish;

    @Option(names = "--deny-subscribe", paramLabel = "FILTER", description = "What it is never sent, likewise.")
    private @Nullable List<String> denySubscribe;

    @Option(
            names = "--filter-subscriptions",
            negatable = true,
            description = "Accept any subscription, and send only what the login may read.")
    private @Nullable Boolean filterSubscriptions;

    @Option(names = "--password-stdin", description = "Read the password from standard input.")
    private boolean passwordFromInput;

    static final class ProfileNames implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return Profile.ALL.stream().map(Profile::name).iterator();
        }
    }

    /** A password on standard input comes before a generated one. */
    LoginEdit edit(String name, boolean generatePassword) {
        return new LoginEdit(
                name,
                passwordFromInput ? readPassword() : null,
                generatePassword && !passwordFromInput,
                profile,
                withoutEmpty(publish),
                withoutEmpty(subscribe),
                withoutEmpty(denyPublish),
                withoutEmpty(denySubscribe),
                filterSubscriptions,
                null,
                null);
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
}
