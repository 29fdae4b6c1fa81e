package dev.millrace.server.internal.relay;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelHandlerContext;
import java.io.IOException;
import java.time.Duration;

/** A device's socket on a follower. It is connected at its first bytes, since only then is its certificate known. */
final class MqttFront extends SocketEnd {
    private static final Duration CONNECT_PATIENCE = Duration.ofSeconds(10);

    private final RelayTarget leader;

    MqttFront(RelayTarget leader) {
        super(CONNECT_PATIENCE);
        this.leader = leader;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        ByteBuf bytes = (ByteBuf) message;
        byte[] piece = ByteBufUtil.getBytes(bytes);
        bytes.release();
        broker().add(piece);
        adjustReading();
    }

    private PieceQueue broker() {
        PieceQueue connected = far();
        return connected == null ? connectTo(leader) : connected;
    }

    /** The leader keeps the events, so it is told of a handshake that has failed here. */
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (cause instanceof IOException) {
            super.exceptionCaught(context, cause);
        } else {
            PieceQueue broker = broker();
            broker.then(() -> broker.end().fail(String.valueOf(cause.getMessage())));
        }
    }
}
