package dev.millrace.databases.postgres.internal;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.Nearest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The parameters of a PostgreSQL URI, by libpq's rules. One that asks for a check we cannot make is refused. */
final class PostgresParameters {
    private static final Map<String, List<String>> CHOICES = Map.of(
            "sslmode", List.of("disable", "allow", "prefer", "require", "verify-ca", "verify-full"),
            "ssl", List.of("true"),
            "sslnegotiation", List.of("postgres", "direct"),
            "ssl_min_protocol_version", List.of("TLSv1", "TLSv1.1", "TLSv1.2"),
            "channel_binding", List.of("disable", "prefer", "require"),
            "gssencmode", List.of("disable", "prefer"),
            "target_session_attrs", List.of("any", "read-write", "primary"));

    private static final List<String> TEXTS = words("host hostaddr port dbname user password sslrootcert sslcert sslkey"
            + " sslpassword require_auth options currentSchema connect_timeout application_name"
            + " fallback_application_name");

    /** The timeouts notice a dead server, text is always UTF-8, and only one of the hosts takes writes. */
    private static final List<String> WITHOUT_EFFECT = words("keepalives keepalives_idle keepalives_interval"
            + " keepalives_count tcp_user_timeout client_encoding sslcompression sslsni load_balance_hosts");

    private static final List<String> UNSUPPORTED = words("service passfile replication requirepeer requiressl sslcrl"
            + " sslcrldir sslcertmode sslkeylogfile ssl_max_protocol_version min_protocol_version max_protocol_version"
            + " krbsrvname gsslib gssdelegation scram_client_key scram_server_key oauth_issuer oauth_client_id"
            + " oauth_client_secret oauth_scope");

    private static final List<String> KNOWN = Stream.of(CHOICES.keySet(), TEXTS, WITHOUT_EFFECT)
            .flatMap(names -> names.stream())
            .sorted()
            .toList();

    private PostgresParameters() {}

    private static List<String> words(String text) {
        return List.of(text.split(" ", -1));
    }

    /** The parameters that are set, with {@code sslmode} as the others imply it. */
    static Map<String, String> settle(Map<String, String> query) {
        query.forEach(PostgresParameters::check);
        Map<String, String> options = new HashMap<>(query);
        options.values().removeIf(String::isEmpty);
        if (options.remove("ssl") != null && options.put("sslmode", "require") != null) {
            throw PostgresAddress.FORM.repeated("sslmode, which ssl=true stands for,");
        }
        options.put("sslmode", sslMode(options));
        if (options.containsKey("sslcert") != options.containsKey("sslkey")) {
            throw new InvalidInputException("sslcert and sslkey must be given together");
        }
        if (!options.getOrDefault("connect_timeout", "0").matches("-?\\d{1,9}")) {
            throw new InvalidInputException("connect_timeout in a URI is a whole number of seconds");
        }
        return Map.copyOf(options);
    }

    private static void check(String name, String value) {
        if (UNSUPPORTED.contains(name)) {
            throw new InvalidInputException("Millrace does not support the PostgreSQL parameter " + name);
        }
        if (!KNOWN.contains(name)) {
            throw new InvalidInputException(
                    "a PostgreSQL URI has no parameter " + quote(name) + "." + Nearest.hint(name, KNOWN));
        }
        List<String> choices = CHOICES.get(name);
        if (choices != null && !choices.contains(value)) {
            throw new InvalidInputException(name + " must be one of " + String.join(", ", choices));
        }
    }

    /** Public authorities sign for anyone, so a certificate of theirs proves nothing unless its name is checked. */
    private static String sslMode(Map<String, String> options) {
        String authority = options.get("sslrootcert");
        boolean system = "system".equals(authority);
        String mode = options.getOrDefault("sslmode", system ? "verify-full" : "prefer");
        if (system && !mode.equals("verify-full")) {
            throw new InvalidInputException("sslrootcert=system needs sslmode=verify-full, which is its default");
        }
        if ("direct".equals(options.get("sslnegotiation")) && !mode.matches("require|verify-.*")) {
            throw new InvalidInputException("sslnegotiation=direct needs sslmode=require, verify-ca or verify-full");
        }
        return mode.equals("verify-ca") && authority == null ? "verify-full" : mode;
    }
}
