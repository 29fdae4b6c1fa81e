package dev.millrace.broker.internal.listener;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The PEM files of a TLS server.
 *
 * @param clientCaFile when set, clients must show a certificate that one of its authorities signed
 * @param crlFile revokes some of those certificates
 */
public record ServerTlsFiles(
        Path certFile,
        Path keyFile,
        @Nullable Path clientCaFile,
        @Nullable Path crlFile) {
    public ServerTlsFiles(Path certFile, Path keyFile, @Nullable Path clientCaFile) {
        this(certFile, keyFile, clientCaFile, null);
    }
}
