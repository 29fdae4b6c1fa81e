package dev.millrace.server.internal.http;

import dev.millrace.broker.internal.listener.ServerTlsFiles;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.tls.ServerTls;
import dev.millrace.core.internal.tls.Tls;
import javax.net.ssl.SSLContext;
import org.eclipse.jetty.server.ConnectionFactory;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.SecureRequestCustomizer;
import org.eclipse.jetty.server.SslConnectionFactory;
import org.eclipse.jetty.util.ssl.SslContextFactory;

/** TLS for the HTTP server, which takes up a renewed certificate as the broker does. */
final class Https implements AutoCloseable {
    private final SslContextFactory.Server jetty = new SslContextFactory.Server();
    private final ServerTls certificate;

    Https(ServerTlsFiles files) {
        certificate = ServerTls.watch(files.certFile(), files.keyFile(), null, this::renew);
        jetty.setSslContext(certificate.context());
        jetty.setIncludeProtocols(Tls.PROTOCOLS.toArray(String[]::new));
    }

    private void renew(SSLContext renewed) {
        try {
            jetty.reload(factory -> factory.setSslContext(renewed));
        } catch (Exception e) {
            throw new MillraceException("HTTPS did not take the certificate: " + e, e);
        }
    }

    ConnectionFactory[] connections(HttpConfiguration http) {
        // Commands and probes call by address, which the certificate need not name.
        http.addCustomizer(new SecureRequestCustomizer(false));
        HttpConnectionFactory plain = new HttpConnectionFactory(http);
        return new ConnectionFactory[] {new SslConnectionFactory(jetty, plain.getProtocol()), plain};
    }

    @Override
    public void close() {
        certificate.close();
    }
}
