package dev.millrace.server.internal.http;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.server.internal.Failures;
import dev.millrace.server.internal.settings.HttpSettings;
import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import org.eclipse.jetty.util.IO;

/** The port of an {@link HttpServer}, taken ahead of it so that a node finds it busy before doing any work. */
public record HttpPort(HttpSettings settings, ServerSocketChannel channel) implements AutoCloseable {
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
        }
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
