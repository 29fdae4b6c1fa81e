package dev.millrace.broker.internal.listener;

import dev.millrace.broker.internal.codec.Packet;
import dev.millrace.broker.internal.codec.PacketDecoder;
import dev.millrace.broker.internal.codec.Reason;
import dev.millrace.broker.internal.codec.ReplyEncoder;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.util.concurrent.Future;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Stands where there is no broker, and answers a CONNECT with "server unavailable" in the client's version of MQTT. */
@SuppressWarnings("FutureReturnValueIgnored") // Whatever fails here, the connection closes.
public final class UnavailableHandler extends ByteToMessageDecoder {
    /** A larger CONNECT gets no answer, so that a crowd of them cannot fill the memory. */
    private static final int MAX_CONNECT_BYTES = 16 << 10;

    private static final int CONNECT_SECONDS = 10;

    private final PacketDecoder decoder = new PacketDecoder(MAX_CONNECT_BYTES);
    private final String explanation;
    private boolean answered;

    public UnavailableHandler(String explanation) {
        this.explanation = explanation;
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        Future<?> deadline = context.executor().schedule(() -> context.close(), CONNECT_SECONDS, TimeUnit.SECONDS);
        context.channel().closeFuture().addListener(closed -> deadline.cancel(false));
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
        if (answered) {
            in.skipBytes(in.readableBytes());
        } else if (decoder.next(in) instanceof Packet.Connect connect) {
            answered = true;
            ByteBuf reply = context.alloc().buffer();
            new ReplyEncoder(connect.version(), connect.capacity().maxPacketSize())
                    .refuse(reply, Reason.SERVER_UNAVAILABLE, explanation);
            context.writeAndFlush(reply).addListener(ChannelFutureListener.CLOSE);
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        answered = true;
        context.close();
    }
}
