package dev.millrace.server.internal.settings;

import dev.millrace.broker.internal.listener.ServerTlsFiles;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.core.internal.settings.Units;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The {@code http} section.
 *
 * @param token null to use the one that is generated and kept in the data directory
 * @param publish whether devices may publish over HTTP
 */
public record HttpSettings(
        InetSocketAddress address,
        @Nullable String token,
        @Nullable ServerTlsFiles tls,
        boolean publish) {
    static HttpSettings read(Fields fields) {
        InetSocketAddress address =
                fields.parsed("listen_addr", Units::address).orElse(Units.address("127.0.0.1:8080"));
        String token = fields.parsed("token", text -> text).orElse(null);
        Optional<Path> certificate = fields.path("tls_cert_file");
        Optional<Path> key = fields.path("tls_key_file");
        boolean publish = fields.bool("publish", false);
        fields.rejectUnknown();
        if (token != null && !token.matches("\\p{Graph}{1,1024}")) {
            throw fields.invalid("token", "must be at most 1024 ASCII characters, none of them a space");
        }
        if (certificate.isPresent() != key.isPresent()) {
            throw fields.invalid(key.isPresent() ? "tls_cert_file" : "tls_key_file", "must be set too, for HTTPS");
        }
        return new HttpSettings(
                address,
                token,
                key.isPresent() ? new ServerTlsFiles(certificate.get(), key.get(), null) : null,
                publish);
    }
}
