package dev.millrace.broker.internal.protocol;

import dev.millrace.broker.internal.codec.Reason;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Passes a channel's events to its {@link ClientConnection}. */
final class ConnectionHandler extends ChannelInboundHandlerAdapter {

    private final Services services;
    private @Nullable ClientConnection connection;

    ConnectionHandler(Services services) {
        this.services = services;
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        connection = new ClientConnection(services, context);
        services.connections().add(connection);
        if (services.connections().size() - services.settings().memory().spareSockets()
                > services.settings().maxConnections()) {
            connection.close(Reason.QUOTA_EXCEEDED, "there are far more sockets than broker.max_connections");
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
        connection().received((ByteBuf) bytes);
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        connection().wake();
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        connection().closed();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        connection().failed(cause);
    }

    private ClientConnection connection() {
        return Objects.requireNonNull(connection);
    }
}
