package dev.millrace.databases.postgres.internal;

import dev.millrace.core.internal.tls.Tls;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import org.postgresql.ssl.WrappedFactory;

/**
 * TLS from the same PEM files that psql takes, read again for each connection. The driver creates this by name, and
 * checks the host name itself for {@code verify-full}.
 */
public final class PostgresTls extends WrappedFactory {
    public PostgresTls(Properties options) {
        String certificate = options.getProperty("sslcert");
        String authority = options.getProperty("sslrootcert");
        String mode = options.getProperty("sslmode", "");
        // As in psql, require checks the certificate once it is given an authority to check it by.
        boolean verify = mode.startsWith("verify") || (mode.equals("require") && authority != null);
        List<Path> authorities =
                authority == null || authority.equals("system") ? List.of() : List.of(Path.of(authority));
        factory = Tls.context(
                        certificate == null
                                ? null
                                : Tls.identity(
                                        Path.of(certificate),
                                        Path.of(options.getProperty("sslkey")),
                                        options.getProperty("sslpassword")),
                        verify ? Tls.trusting(authorities) : Tls.trustingAnyone())
                .getSocketFactory();
    }
}
