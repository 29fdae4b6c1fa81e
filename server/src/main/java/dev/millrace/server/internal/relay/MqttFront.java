package dev.millrace.server.internal.relay;

import dev.millrace.broker.internal.listener.UnavailableHandler;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelHandlerContext;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A device's socket on a follower. It is connected at its first bytes, since only then is its certificate known. */
final class MqttFront extends SocketEnd {
    private static final Duration CONNECT_PATIENCE = Duration.ofSeconds(10);

    private final LeaderRoute route;

    MqttFront(LeaderRoute route) {
        super(CONNECT_PATIENCE);
        this.route = route;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        PieceQueue broker = broker();
        if (broker == null) {
            context.pipeline().replace(this, null, new UnavailableHandler("the cluster has no leader"));
            context.fireChannelRead(message);
            return;
        }
        ByteBuf bytes = (ByteBuf) message;
        byte[] piece = ByteBufUtil.getBytes(bytes);
        bytes.release();
        broker.add(piece);
        adjustReading();
    }

    private @Nullable PieceQueue broker() {
        RelayTarget leader = far() == null ? route.target() : null;
        return leader == null ? far() : connectTo(leader);
    }

    /** The leader keeps the events, so it is told of a handshake that has failed here. */
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        PieceQueue broker = cause instanceof IOException ? null : broker();
        if (broker == null) {
            super.exceptionCaught(context, cause);
        } else {
            broker.then(() -> broker.end().fail(String.valueOf(cause.getMessage())));
        }
    }
}
