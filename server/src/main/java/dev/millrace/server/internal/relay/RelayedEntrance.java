package dev.millrace.server.internal.relay;

import static java.util.Objects.requireNonNull;

import dev.millrace.server.internal.http.HttpEntrance;
import dev.millrace.server.internal.http.HttpServer;
import io.netty.util.concurrent.EventExecutor;
import java.net.InetSocketAddress;
import java.util.List;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.server.AbstractConnector;
import org.eclipse.jetty.server.Connector;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Server;
import org.jspecify.annotations.Nullable;

/** Brings relayed connections to an HTTP server that has no port, so that nothing else can reach it. */
final class RelayedEntrance implements HttpEntrance, RelayTarget {
    private final EventExecutor loop;
    private final InetSocketAddress address;
    private volatile @Nullable RelayedConnector connector;

    RelayedEntrance(EventExecutor loop, InetSocketAddress address) {
        this.loop = loop;
        this.address = address;
    }

    @Override
    public Connector connector(Server server, HttpConfiguration http) {
        RelayedConnector made = new RelayedConnector(server, http);
        connector = made;
        return made;
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    public RelayEnd connect(ClientOrigin origin, RelayEnd client) {
        return requireNonNull(connector).connect(origin, client);
    }

    private final class RelayedConnector extends AbstractConnector {
        RelayedConnector(Server server, HttpConfiguration http) {
            super(server, null, null, null, 0, new HttpConnectionFactory(http));
            setIdleTimeout(HttpServer.IDLE_LIMIT.toMillis());
        }

        synchronized RelayEnd connect(ClientOrigin origin, RelayEnd client) {
            if (!isRunning()) {
                return LeaderlessEnd.TARGET.connect(origin, client);
            }
            RelayedEndPoint socket =
                    new RelayedEndPoint(this, loop, address, origin.address(), client, this::onEndPointClosed);
            socket.setIdleTimeout(getIdleTimeout());
            socket.setConnection(getDefaultConnectionFactory().newConnection(this, socket));
            socket.onOpen();
            onEndPointOpened(socket);
            socket.getConnection().onOpen();
            return socket.asEnd();
        }

        @Override
        protected void doStop() throws Exception {
            List<EndPoint> open;
            synchronized (this) {
                open = List.copyOf(getConnectedEndPoints());
            }
            open.forEach(EndPoint::close);
            super.doStop();
        }

        @Override
        protected void accept(int acceptor) {
            throw new UnsupportedOperationException("It has no acceptors");
        }

        @Override
        public Object getTransport() {
            return RelayedEntrance.this;
        }
    }
}
