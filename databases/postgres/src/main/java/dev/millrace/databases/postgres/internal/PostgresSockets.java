package dev.millrace.databases.postgres.internal;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.nio.file.Path;
import java.util.Properties;
import javax.net.SocketFactory;
import org.postgresql.PGProperty;

/** Connects elsewhere than to the host's name: to a Unix socket, or to {@code hostaddr}. The driver creates this by name. */
public final class PostgresSockets extends SocketFactory {
    private final String place;

    public PostgresSockets(Properties options) {
        this.place = requireNonNull(PGProperty.SOCKET_FACTORY_ARG.getOrDefault(options));
    }

    @Override
    public Socket createSocket() throws IOException {
        if (place.startsWith("/")) {
            return new UnixSocket(Path.of(place));
        }
        return new Socket() {
            @Override
            public void connect(SocketAddress named, int timeout) throws IOException {
                super.connect(new InetSocketAddress(place, ((InetSocketAddress) named).getPort()), timeout);
            }
        };
    }

    @Override
    public Socket createSocket(String host, int port) {
        throw unused();
    }

    @Override
    public Socket createSocket(String host, int port, InetAddress localHost, int localPort) {
        throw unused();
    }

    @Override
    public Socket createSocket(InetAddress host, int port) {
        throw unused();
    }

    @Override
    public Socket createSocket(InetAddress host, int port, InetAddress localHost, int localPort) {
        throw unused();
    }

    private static UnsupportedOperationException unused() {
        return new UnsupportedOperationException("the driver connects its sockets itself");
    }
}
