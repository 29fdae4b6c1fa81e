package dev.millrace.broker.internal.listener;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The PEM files of a TLS server.
 *
 * @param clientCaFile when set, clients must show a certificate that one of its authorities signed
 */
public record ServerTlsFiles(
        Path certFile, Path keyFile, @Nullable Path clientCaFile) {}
