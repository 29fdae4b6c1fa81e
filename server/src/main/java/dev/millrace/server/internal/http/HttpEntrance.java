package dev.millrace.server.internal.http;

import java.net.InetSocketAddress;
import org.eclipse.jetty.server.Connector;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.Server;

/** Where an {@link HttpServer}'s connections come from. */
public interface HttpEntrance {
    Connector connector(Server server, HttpConfiguration http);

    /** The real address at which clients arrive. */
    InetSocketAddress address();
}
