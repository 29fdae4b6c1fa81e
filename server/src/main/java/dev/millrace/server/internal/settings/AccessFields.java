package dev.millrace.server.internal.settings;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.access.AccessSettings;
import dev.millrace.broker.internal.access.JwtSettings;
import dev.millrace.broker.internal.access.LoginNames;
import dev.millrace.broker.internal.access.Profile;
import dev.millrace.broker.internal.access.Users;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.settings.Fields;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The keys of the {@code broker} section that say who gets in. */
final class AccessFields {
    private enum LoginFrom {
        NONE,
        CN
    }

    private AccessFields() {}

    static AccessSettings read(Fields fields) {
        return new AccessSettings(
                fields.text("users", ""),
                fields.bool("allow_anonymous", false),
                fields.parsed("anonymous_login", AccessFields::loginName).orElse(null),
                fields.choice("tls_login_from", LoginFrom.NONE) == LoginFrom.CN,
                jwt(fields.section("jwt")));
    }

    /** For when misspelled keys have been reported. */
    static void check(Fields fields, AccessSettings settings) {
        fields.blaming("users", () -> new Users(settings.users(), settings.allowAnonymous()));
        if (fields.path("tls_client_ca_file").isEmpty()) {
            String problem = "needs broker.tls_client_ca_file, without which no client is asked for a certificate";
            if (settings.certificateIsLogin()) {
                throw fields.invalid("tls_login_from", problem);
            }
            if (fields.path("tls_crl_file").isPresent()) {
                throw fields.invalid("tls_crl_file", problem);
            }
        }
    }

    private static String loginName(String name) {
        LoginNames.check(name);
        return name;
    }

    private static @Nullable JwtSettings jwt(Fields fields) {
        Path keyFile = fields.path("key_file").orElse(null);
        URI url = fields.parsed("jwks_url", AccessFields::url).orElse(null);
        String secret = fields.parsed("secret", text -> text).orElse(null);
        String issuer = fields.parsed("issuer", text -> text).orElse(null);
        String audience = fields.parsed("audience", text -> text).orElse(null);
        String claim = fields.parsed("login_claim", text -> text).orElse("sub");
        String profileName = fields.text("profile", "device").strip();
        fields.rejectUnknown();
        Profile profile = profileName.isEmpty() || profileName.equals("none")
                ? null
                : fields.blaming("profile", () -> Profile.named(profileName));

        long keys = Stream.of(keyFile, url, secret).filter(Objects::nonNull).count();
        if (keys == 0 && issuer == null && audience == null) {
            return null;
        }
        if (keys != 1) {
            throw fields.invalid("key_file", "or jwks_url or secret must be set, and only one of them");
        }
        if (secret != null && secret.getBytes(UTF_8).length < JwtSettings.MIN_SECRET_BYTES) {
            throw fields.invalid("secret", "must have at least " + JwtSettings.MIN_SECRET_BYTES + " bytes");
        }
        if (secret != null && secret.contains("-----BEGIN")) {
            throw fields.invalid("secret", "is a key in PEM, which belongs in key_file");
        }
        if (url != null && (issuer == null || audience == null)) {
            throw fields.invalid(
                    issuer == null ? "issuer" : "audience",
                    "must be set with jwks_url, since a provider signs tokens for other services with the same keys");
        }
        return new JwtSettings(keyFile, url, secret, issuer, audience, claim, profile);
    }

    private static URI url(String text) {
        try {
            URI url = new URI(text);
            if (text.matches("https?://.*") && url.getRawAuthority() != null && url.getUserInfo() == null) {
                return url;
            }
        } catch (URISyntaxException e) {
            // Answered below, without repeating a text that may hold a secret.
        }
        throw new InvalidInputException("must be an https:// or http:// URL with no login in it");
    }
}
