package dev.millrace.pgwire.internal.wire;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a client's bytes into messages, and refuses one by its header. A long one is charged to the shared memory, and
 * whoever handles it gives its {@link #charge} back.
 */
public final class ClientMessageDecoder extends ByteToMessageDecoder {
    private static final int MAX_BYTES = 2 << 20;
    private static final int MAX_LOGIN_BYTES = 8 << 10;
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final String TYPES = "BCDEFHPQSXcdf";

    private final SharedMemory memory;
    private boolean started;
    private boolean loggedIn;
    private boolean failed;
    private long charged;
    private @Nullable Future<?> deadline;

    public ClientMessageDecoder(SharedMemory memory) {
        this.memory = memory;
    }

    public static long charge(int size) {
        return size > MAX_LOGIN_BYTES ? size : 0;
    }

    public void loggedIn() {
        started = true;
        loggedIn = true;
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
        try {
            if (!failed && in.readableBytes() >= (started ? 5 : 8)) {
                next(context, in, out);
            }
        } catch (PgError e) {
            failed = true;
            context.fireExceptionCaught(e);
        }
        if (failed) {
            in.skipBytes(in.readableBytes());
        }
    }

    private void next(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
        int header = started ? 5 : 4;
        char type = started ? (char) in.getUnsignedByte(in.readerIndex()) : ClientMessage.STARTUP;
        long size = in.getUnsignedInt(in.readerIndex() + header - 4) - 4;
        boolean expected = loggedIn ? TYPES.indexOf(type) >= 0 : size <= MAX_LOGIN_BYTES && (!started || type == 'p');
        if (!expected || size < 0) {
            throw SqlState.PROTOCOL_VIOLATION.error("this is not a message of PostgreSQL's protocol that may come now");
        } else if (size > MAX_BYTES) {
            throw SqlState.LIMIT_EXCEEDED.error("a message has at most " + (MAX_BYTES >> 20) + " MiB");
        }
        if (charged == 0 && charge((int) size) > 0) {
            memory.take(size);
            charged = size;
            awaitRest(context);
        }
        if (in.readableBytes() < header + size) {
            return;
        }
        byte[] body = new byte[(int) size];
        int code = started ? 0 : in.getInt(in.readerIndex() + header);
        in.skipBytes(header).readBytes(body);
        started = code != ClientMessage.SSL_REQUEST && code != ClientMessage.GSS_REQUEST;
        // Else whoever is between the two ends could put words into the encrypted session.
        if (!started && in.isReadable()) {
            throw SqlState.PROTOCOL_VIOLATION.error(
                    "the client did not wait for the answer to its request for encryption");
        }
        stopWaiting();
        out.add(new ClientMessage(type, body));
    }

    /** While we do not read, the delay is not the client's. */
    private void awaitRest(ChannelHandlerContext context) {
        deadline = context.executor()
                .scheduleWithFixedDelay(
                        () -> {
                            if (context.channel().config().isAutoRead()) {
                                context.fireExceptionCaught(SqlState.PROTOCOL_VIOLATION.error(
                                        "the client stopped in the middle of a message"));
                            }
                        },
                        PATIENCE.toSeconds(),
                        PATIENCE.toSeconds(),
                        TimeUnit.SECONDS);
    }

    private void stopWaiting() {
        charged = 0;
        if (deadline != null) {
            deadline.cancel(false);
            deadline = null;
        }
    }

    @Override
    protected void handlerRemoved0(ChannelHandlerContext context) {
        memory.giveBack(charged);
        stopWaiting();
    }
}
