package dev.millrace.databases.postgres.internal;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;

/** A Unix socket as the {@link Socket} that a JDBC driver wants. The JDK has only a channel for it, without timeouts. */
final class UnixSocket extends Socket {
    /** The channel copies what it is given into a direct buffer of that size, which its thread then keeps. */
    private static final int MAX_BYTES_AT_ONCE = 64 << 10;

    private final SocketChannel channel;
    private final Selector selector;
    private volatile int readTimeout;

    UnixSocket(Path file) throws IOException {
        try {
            channel = SocketChannel.open(UnixDomainSocketAddress.of(file));
        } catch (IOException e) {
            throw new SocketException(file + ": " + e.getMessage());
        }
        try {
            channel.configureBlocking(false);
            selector = Selector.open();
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    @Override
    public InputStream getInputStream() {
        return new InputStream() {
            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
            }

            @Override
            public int read(byte[] bytes, int offset, int length) throws IOException {
                ByteBuffer buffer = ByteBuffer.wrap(bytes, offset, Math.min(length, MAX_BYTES_AT_ONCE));
                int read = channel.read(buffer);
                while (read == 0 && length > 0) {
                    await(SelectionKey.OP_READ, readTimeout);
                    read = channel.read(buffer);
                }
                return read;
            }
        };
    }

    @Override
    public OutputStream getOutputStream() {
        return new OutputStream() {
            @Override
            public void write(int one) throws IOException {
                write(new byte[] {(byte) one}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                for (int done = 0; done < length; ) {
                    int written = channel.write(
                            ByteBuffer.wrap(bytes, offset + done, Math.min(length - done, MAX_BYTES_AT_ONCE)));
                    if (written == 0) {
                        await(SelectionKey.OP_WRITE, 0);
                    }
                    done += written;
                }
            }
        };
    }

    private void await(int operation, int timeoutMillis) throws IOException {
        try {
            channel.register(selector, operation);
            int ready = selector.select(key -> {}, timeoutMillis);
            if (Thread.currentThread().isInterrupted()) {
                throw new InterruptedIOException("interrupted");
            }
            if (ready == 0 && timeoutMillis > 0 && channel.isOpen()) {
                throw new SocketTimeoutException("Read timed out");
            }
        } catch (ClosedSelectorException | CancelledKeyException e) {
            throw new SocketException("Socket closed");
        }
    }

    @Override
    public synchronized void setSoTimeout(int millis) {
        readTimeout = millis;
    }

    @Override
    public synchronized int getSoTimeout() {
        return readTimeout;
    }

    @Override
    public int getSendBufferSize() {
        return MAX_BYTES_AT_ONCE;
    }

    @Override
    public int getReceiveBufferSize() {
        return MAX_BYTES_AT_ONCE;
    }

    @Override
    public void setTcpNoDelay(boolean on) {}

    @Override
    public void setKeepAlive(boolean on) {}

    @Override
    public boolean isConnected() {
        return true;
    }

    @Override
    public boolean isClosed() {
        return !channel.isOpen();
    }

    /** Also wakes a thread that waits to read or write. */
    @Override
    public synchronized void close() throws IOException {
        try (selector) {
            channel.close();
        }
    }
}
