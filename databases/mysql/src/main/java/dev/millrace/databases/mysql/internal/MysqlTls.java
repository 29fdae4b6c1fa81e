package dev.millrace.databases.mysql.internal;

import static java.util.Objects.requireNonNull;

import dev.millrace.core.internal.tls.Tls;
import java.nio.file.Path;
import java.util.List;
import javax.net.ssl.KeyManager;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;
import org.mariadb.jdbc.Configuration;
import org.mariadb.jdbc.HostAddress;
import org.mariadb.jdbc.export.ExceptionFactory;
import org.mariadb.jdbc.plugin.TlsSocketPlugin;

/**
 * TLS from PEM files, read again for each connection. The driver finds this as a service, and checks the host name itself
 * for {@code verify-full}.
 */
public final class MysqlTls implements TlsSocketPlugin {
    static final String TYPE = "millrace";

    /** Keeps our options apart from the driver's, whose names ignore case. */
    static final String PREFIX = "millrace.";

    @Override
    public String type() {
        return TYPE;
    }

    @Override
    public TrustManager[] getTrustManager(Configuration settings, ExceptionFactory failures, HostAddress host) {
        if (!requireNonNull(option(settings, MysqlAddress.MODE)).startsWith("verify")) {
            return Tls.trustingAnyone().getTrustManagers();
        }
        String authority = option(settings, MysqlAddress.AUTHORITY);
        return Tls.trusting(authority == null || authority.equals("system") ? List.of() : List.of(Path.of(authority)))
                .getTrustManagers();
    }

    @Override
    public KeyManager[] getKeyManager(Configuration settings, ExceptionFactory failures) {
        String certificate = option(settings, MysqlAddress.CERTIFICATE);
        String key = option(settings, MysqlAddress.KEY);
        return certificate == null || key == null
                ? new KeyManager[0]
                : Tls.identity(Path.of(certificate), Path.of(key), option(settings, MysqlAddress.KEY_PASSWORD))
                        .getKeyManagers();
    }

    private static @Nullable String option(Configuration settings, String name) {
        return settings.nonMappedOptions().getProperty(PREFIX + name);
    }
}
