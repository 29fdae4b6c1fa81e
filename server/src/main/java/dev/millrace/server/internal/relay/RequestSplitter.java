package dev.millrace.server.internal.relay;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds where each request begins, and passes its bytes on as they came. So the server that answers judges them as it does
 * on a single node.
 */
final class RequestSplitter extends HttpRequestDecoder {
    /** Above what the server takes, so that it is the one to refuse. */
    private static final int MAX_HEAD_BYTES = 16 << 10;

    /** Any request that cannot be read. */
    static final String UNREADABLE = "";

    /** Bytes of a request. Its first ones come with its method and path, as in {@code GET /healthz}. */
    @SuppressWarnings("ArrayRecordComponent")
    record RequestBytes(@Nullable String request, byte[] bytes) {}

    private final ByteArrayOutputStream head = new ByteArrayOutputStream();
    private boolean inBody;
    /** What follows is a WebSocket's frames, or is beyond understanding. */
    private boolean opaque;

    RequestSplitter() {
        super(new HttpDecoderConfig().setMaxInitialLineLength(MAX_HEAD_BYTES).setMaxHeaderSize(MAX_HEAD_BYTES));
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) throws Exception {
        int from = in.readerIndex();
        List<Object> found = new ArrayList<>();
        boolean continues = inBody || opaque;
        if (opaque) {
            in.skipBytes(in.readableBytes());
        } else {
            super.decode(context, in, found);
        }
        String request = null;
        for (Object part : found) {
            boolean failed = ((HttpObject) part).decoderResult().isFailure();
            if (part instanceof HttpRequest first) {
                request =
                        failed ? UNREADABLE : first.method() + " " + first.uri().replaceFirst("(?s)\\?.*", "");
                opaque = first.headers().containsValue(HttpHeaderNames.UPGRADE, "websocket", true);
            }
            opaque |= failed;
            inBody = !(part instanceof LastHttpContent);
            ReferenceCountUtil.release(part);
        }
        byte[] bytes = ByteBufUtil.getBytes(in, from, in.readerIndex() - from);
        if (continues) {
            if (bytes.length > 0) {
                out.add(new RequestBytes(null, bytes));
            }
            return;
        }
        head.writeBytes(bytes);
        if (request == null && head.size() > 2 * MAX_HEAD_BYTES) {
            opaque = true;
            request = UNREADABLE;
        }
        if (request != null) {
            out.add(new RequestBytes(request, head.toByteArray()));
            head.reset();
        }
    }

    /** The decoder that this extends would make up the end of a request that was cut short. */
    @Override
    protected void decodeLast(ChannelHandlerContext context, ByteBuf in, List<Object> out) {}
}
