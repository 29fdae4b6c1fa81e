package dev.millrace.connectors.nats.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.nats.client.impl.SocketDataPortWithWriteTimeout;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.regex.Pattern;

/** The client's socket, which hands it each message with the headers wrapped as {@link HeaderBlock} describes. */
public final class HeaderWrappingPort extends SocketDataPortWithWriteTimeout {
    static final int MAX_LINE = 64 << 10;

    /** The most that a server's {@code max_payload} can be set to without raising its other limits. */
    private static final int MAX_HEADER_BYTES = 64 << 20;

    private static final Pattern STATUS =
            Pattern.compile("NATS/1\\.0 \\d{3}(?: [!-~][ -~]*+)?\r\n(?:[\\w-]++: ?[ -~]*+\r\n)*+\r\n");
    private static final int LINE_END = 2;

    private final ByteBuffer received = ByteBuffer.allocate(MAX_LINE).flip();
    private ByteBuffer ready = ByteBuffer.allocate(0);

    /** How much of a message's payload and its line end is still to be passed on as it is. */
    private long payloadLeft;

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        if (!ready.hasRemaining() && payloadLeft == 0) {
            ready = nextOperation();
        }
        if (ready.hasRemaining()) {
            return move(ready, into, offset, length);
        }
        if (!received.hasRemaining()) {
            receive();
        }
        int moved = move(received, into, offset, (int) Math.min(length, payloadLeft));
        payloadLeft -= moved;
        return moved;
    }

    /** A line, and with {@code HMSG <subject> <sid> [reply] <header bytes> <all bytes>} also the headers. */
    private ByteBuffer nextOperation() throws IOException {
        byte[] bytes = nextLine();
        String line = new String(bytes, ISO_8859_1);
        boolean hasHeaders = line.startsWith("HMSG ");
        if (!hasHeaders && !line.startsWith("MSG ")) {
            return ByteBuffer.wrap(bytes);
        }
        int lastSpace = line.lastIndexOf(' ');
        int size = size(line, lastSpace, line.length() - LINE_END);
        int headerSpace = line.lastIndexOf(' ', lastSpace - 1);
        int headerSize = hasHeaders ? size(line, headerSpace, lastSpace) : 0;
        if (headerSize > Math.min(size, MAX_HEADER_BYTES)) {
            throw new IOException("the server announced headers of " + headerSize + " bytes");
        }
        payloadLeft = (long) size - headerSize + LINE_END;
        if (!hasHeaders) {
            return ByteBuffer.wrap(bytes);
        }
        String start = line.substring(0, headerSpace);
        byte[] block = exactly(headerSize);
        // The server's own answers are a status alone. Whatever it delivers from a stream has a reply subject.
        boolean isStatus = size == headerSize
                && !start.contains(" $JS.ACK.")
                && STATUS.matcher(new String(block, ISO_8859_1)).matches();
        byte[] headers = isStatus ? block : HeaderBlock.wrap(block);
        byte[] changed = (start + " " + headers.length + " " + (size - headerSize + headers.length) + "\r\n")
                .getBytes(ISO_8859_1);
        return ByteBuffer.allocate(changed.length + headers.length)
                .put(changed)
                .put(headers)
                .flip();
    }

    private static int size(String line, int space, int end) throws IOException {
        try {
            return Math.toIntExact(Long.parseUnsignedLong(line, space + 1, end, 10));
        } catch (NumberFormatException | IndexOutOfBoundsException | ArithmeticException e) {
            throw new IOException("the server announced a message without a size", e);
        }
    }

    private byte[] nextLine() throws IOException {
        for (int length = 1; length <= MAX_LINE; length++) {
            if (received.remaining() < length) {
                receive();
            }
            if (received.get(received.position() + length - 1) == '\n') {
                return exactly(length);
            }
        }
        throw new IOException("the server sent a line of more than " + MAX_LINE + " bytes");
    }

    private byte[] exactly(int length) throws IOException {
        byte[] bytes = new byte[length];
        int filled = move(received, bytes, 0, length);
        while (filled < length) {
            receive();
            filled += move(received, bytes, filled, length - filled);
        }
        return bytes;
    }

    private void receive() throws IOException {
        received.compact();
        int count = super.read(received.array(), received.position(), received.remaining());
        if (count < 0) {
            throw new EOFException("the server closed the connection");
        }
        received.position(received.position() + count).flip();
    }

    private static int move(ByteBuffer from, byte[] into, int offset, int length) {
        int count = Math.min(length, from.remaining());
        from.get(into, offset, count);
        return count;
    }
}
