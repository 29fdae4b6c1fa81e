package dev.millrace.core.internal.connector;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.Nearest;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The query parameters that a URI may have.
 *
 * @param ignored accepted with a warning, so that URIs written for mq-bridge keep working
 * @param repeatable those that may be given more than once
 */
public record Parameters(Set<String> used, Set<String> ignored, Set<String> repeatable) {

    public static Parameters of(String... used) {
        return new Parameters(Set.of("url"), Set.of(), Set.of()).and(used);
    }

    public Parameters and(String... more) {
        return new Parameters(union(used, more), ignored, repeatable);
    }

    public Parameters withTls() {
        return and(
                "tls.required",
                "tls.ca_file",
                "tls.cert_file",
                "tls.key_file",
                "tls.cert_password",
                "tls.accept_invalid_certs");
    }

    public Parameters ignoring(String... more) {
        return new Parameters(used, union(ignored, more), repeatable);
    }

    public Parameters repeating(String... more) {
        return new Parameters(used, ignored, union(repeatable, more));
    }

    /** Refuses an unknown or repeated parameter, and returns a warning for each ignored one. */
    public List<String> check(ConnectorUri uri) {
        List<String> warnings = new ArrayList<>();
        String previous = "";
        for (String name : uri.parameterNames()) {
            if (ignored.contains(name)) {
                warnings.add("the " + uri.scheme() + " parameter " + name + " has no effect here");
            } else if (!used.contains(name)) {
                throw new InvalidInputException(unknown(uri, name, previous));
            } else if (uri.repeats(name) && !repeatable.contains(name)) {
                throw new InvalidInputException(
                        "the " + uri.scheme() + " parameter " + name + " is given more than once, but takes one value");
            }
            previous = name;
        }
        return List.copyOf(warnings);
    }

    private String unknown(ConnectorUri uri, String name, String previous) {
        String nearest =
                "; the nearest known one is " + Nearest.among(name, used).orElseThrow();
        // What follows a secret may be the rest of it.
        if (Uris.isSecret(previous)) {
            return "the " + uri.scheme() + " parameter after " + previous + " is unknown" + nearest
                    + " (write an & inside a value as %26)";
        }
        return "the " + uri.scheme() + " parameter " + quote(name) + " is unknown" + nearest;
    }

    private static Set<String> union(Set<String> names, String... more) {
        return Stream.concat(names.stream(), Stream.of(more)).collect(Collectors.toUnmodifiableSet());
    }
}
