package dev.millrace.server.internal.http;

import dev.millrace.broker.internal.listener.ServerTlsFiles;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.server.internal.Failures;
import dev.millrace.server.internal.settings.HttpSettings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import org.eclipse.jetty.server.Connector;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.NetworkConnectionLimit;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.IO;
import org.jspecify.annotations.Nullable;

/** The port of an {@link HttpServer}, taken ahead of it so that a node finds it busy before doing any work. */
public final class HttpPort implements HttpEntrance, AutoCloseable {
    public static final int MAX_CONNECTIONS = 1000;

    private final HttpSettings settings;
    private final ServerSocketChannel channel;
    private final @Nullable Https https;

    private HttpPort(HttpSettings settings, ServerSocketChannel channel) {
        this.settings = settings;
        this.channel = channel;
        ServerTlsFiles tls = settings.tls();
        this.https = tls == null ? null : new Https(tls);
    }

    public static HttpPort bind(HttpSettings settings) {
        ServerSocketChannel channel = null;
        try {
            channel = ServerSocketChannel.open();
            return new HttpPort(settings, channel.bind(settings.address()));
        } catch (IOException e) {
            IO.close(channel);
            throw new MillraceException(
                    "Cannot listen on " + Units.show(settings.address()) + ": " + Failures.reason(e)
                            + ". Change http.listen_addr, or stop the program that has the port.",
                    e);
        } catch (RuntimeException e) {
            IO.close(channel);
            throw e;
        }
    }

    @Override
    public Connector connector(Server server, HttpConfiguration http) {
        ServerConnector connector = https == null
                ? new ServerConnector(server, 0, 1, new HttpConnectionFactory(http))
                : new ServerConnector(server, 0, 1, https.connections(http));
        connector.setIdleTimeout(HttpServer.IDLE_LIMIT.toMillis());
        server.addBean(new NetworkConnectionLimit(MAX_CONNECTIONS, server));
        try {
            connector.open(channel);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return connector;
    }

    @Override
    public InetSocketAddress address() {
        return new InetSocketAddress(
                settings.address().getAddress(), channel.socket().getLocalPort());
    }

    @Override
    public void close() throws IOException {
        if (https != null) {
            https.close();
        }
        channel.close();
    }
}
