package dev.millrace.core.internal.connector;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.tls.Tls;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * The {@code tls.*} parameters. The files are PEM.
 *
 * @param caFile whom to trust instead of the system's authorities
 * @param keyPassword for an encrypted key
 * @param acceptInvalidCertificates check neither the server's certificate nor its name
 */
public record TlsOptions(
        @Nullable Path caFile,
        @Nullable Path certificateFile,
        @Nullable Path keyFile,
        @Nullable String keyPassword,
        boolean acceptInvalidCertificates) {

    /** Any {@code tls.*} parameter turns TLS on, so that forgetting {@code tls.required} never sends a password bare. */
    static @Nullable TlsOptions of(ConnectorUri uri, boolean byScheme, boolean byDefault) {
        TlsOptions options = new TlsOptions(
                file(uri, "tls.ca_file"),
                file(uri, "tls.cert_file"),
                file(uri, "tls.key_file"),
                uri.text("tls.cert_password"),
                uri.flag("tls.accept_invalid_certs", false));
        if ((options.certificateFile == null) != (options.keyFile == null)) {
            throw new InvalidInputException("tls.cert_file and tls.key_file must be given together");
        }
        boolean implied =
                options.caFile != null || options.certificateFile != null || options.acceptInvalidCertificates;
        return uri.flag("tls.required", implied || byDefault) || byScheme ? options : null;
    }

    /** Reads the files anew, so that each connection picks up a renewed certificate. */
    public SSLContext sslContext() {
        return Tls.context(identity(), trust());
    }

    public @Nullable KeyManagerFactory identity() {
        return certificateFile == null || keyFile == null ? null : Tls.identity(certificateFile, keyFile, keyPassword);
    }

    public TrustManagerFactory trust() {
        return acceptInvalidCertificates
                ? Tls.trustingAnyone()
                : Tls.trusting(caFile == null ? List.of() : List.of(caFile));
    }

    private static @Nullable Path file(ConnectorUri uri, String name) {
        String value = uri.text(name);
        if (value == null) {
            return null;
        }
        File file = new File(value);
        if (!file.isFile() || !file.canRead()) {
            throw uri.invalid(name, "a file that can be read");
        }
        return file.toPath();
    }

    @Override
    public String toString() {
        return "TlsOptions[" + caFile + ", " + certificateFile + "]";
    }
}
