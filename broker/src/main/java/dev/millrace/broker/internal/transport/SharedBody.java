package dev.millrace.broker.internal.transport;

import dev.millrace.broker.internal.codec.Content;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The body of a large message (see {@link Content#body}), held once for all its subscribers and outside the heap. It is
 * in pieces that come and go singly, so that a socket that is stuck on one does not keep the rest. They are numbered
 * from the end, since older clients are sent only the payload, which comes last.
 */
final class SharedBody {
    static final int PIECE_BYTES = 128 << 10;

    private final OutboxMemory.Lane lane;
    private final int size;
    private final Runnable gone;
    private final @Nullable ByteBuf[] pieces;
    private final int[] holders;
    private int present;

    /** @param gone is run when the last piece has been released */
    SharedBody(OutboxMemory.Lane lane, int size, Runnable gone) {
        this.lane = lane;
        this.size = size;
        this.gone = gone;
        this.pieces = new ByteBuf[piecesOf(size)];
        this.holders = new int[pieces.length];
    }

    /** How many pieces the last bytes of a body are in. */
    static int piecesOf(int length) {
        return (length + PIECE_BYTES - 1) / PIECE_BYTES;
    }

    OutboxMemory.Lane lane() {
        return lane;
    }

    /** Whether one more subscriber would take no more memory. */
    boolean isWhole() {
        return present == pieces.length;
    }

    /** Holds the pieces of the last {@code length} bytes, each until it is released. */
    void hold(Content content, int length, ByteBufAllocator allocator) {
        for (int piece = 0; piece < piecesOf(length); piece++) {
            if (holders[piece] == 0) {
                int to = size - piece * PIECE_BYTES;
                ByteBuf bytes = copy(content, Math.max(0, to - PIECE_BYTES), to, allocator);
                pieces[piece] = bytes;
                present++;
                lane.add(bytes.readableBytes());
            }
            holders[piece]++;
        }
    }

    private static ByteBuf copy(Content content, int from, int to, ByteBufAllocator allocator) {
        ByteBuf bytes = allocator.ioBuffer(to - from, to - from);
        int payloadAt = content.properties().length;
        if (from < payloadAt) {
            bytes.writeBytes(content.properties(), from, Math.min(to, payloadAt) - from);
        }
        if (to > payloadAt) {
            bytes.writeBytes(content.payload(), Math.max(0, from - payloadAt), bytes.writableBytes());
        }
        return bytes;
    }

    /** A view of a piece's last bytes, which the caller releases as well as the piece. */
    ByteBuf end(int piece, int length) {
        ByteBuf bytes = Objects.requireNonNull(pieces[piece]);
        return bytes.retainedSlice(bytes.writerIndex() - length, length);
    }

    void release(int piece) {
        if (--holders[piece] == 0) {
            ByteBuf bytes = Objects.requireNonNull(pieces[piece]);
            pieces[piece] = null;
            lane.subtract(bytes.readableBytes());
            bytes.release();
            if (--present == 0) {
                gone.run();
            }
        }
    }
}
