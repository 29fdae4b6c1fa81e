package dev.millrace.broker.internal.transport;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;

/** The bytes of one connection that are not yet decoded. Its memory follows what has arrived, never what is claimed. */
final class ReceiveBuffer {
    private ByteBuf bytes = Unpooled.EMPTY_BUFFER;

    /** The buffer is still the one that the socket was read into, which may be far larger than what is left in it. */
    private boolean borrowed;

    void add(ByteBuf received) {
        borrowed = !bytes.isReadable();
        if (borrowed) {
            replace(received);
        } else {
            bytes.writeBytes(received);
            received.release();
        }
    }

    ByteBuf bytes() {
        return bytes;
    }

    int size() {
        return bytes.readableBytes();
    }

    /** Lets go of what has been decoded. */
    void trim() {
        if (!bytes.isReadable()) {
            discard();
        } else if (borrowed || bytes.readerIndex() > 0) {
            replace(bytes.alloc().buffer(size()).writeBytes(bytes));
            borrowed = false;
        }
    }

    void discard() {
        replace(Unpooled.EMPTY_BUFFER);
    }

    private void replace(ByteBuf next) {
        bytes.release();
        bytes = next;
    }
}
