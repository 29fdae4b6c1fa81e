package dev.millrace.server.internal.settings;

import dev.millrace.broker.internal.listener.ServerTlsFiles;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.core.internal.settings.Units;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The part of the {@code embedded} section that opens the PostgreSQL port. */
public record PostgresPortSettings(
        InetSocketAddress address, @Nullable ServerTlsFiles tls) {
    /** Null if the port is off. */
    static @Nullable PostgresPortSettings read(Fields fields) {
        Optional<InetSocketAddress> address = fields.parsed("listen_addr", Units::address);
        Optional<Path> certificate = fields.path("tls_cert_file");
        Optional<Path> key = fields.path("tls_key_file");
        if (certificate.isPresent() != key.isPresent()) {
            throw fields.invalid(key.isPresent() ? "tls_cert_file" : "tls_key_file", "must be set too, for TLS");
        }
        ServerTlsFiles tls = key.isPresent() ? new ServerTlsFiles(certificate.get(), key.get(), null) : null;
        return address.map(given -> new PostgresPortSettings(given, tls)).orElse(null);
    }
}
