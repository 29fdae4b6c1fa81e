package dev.millrace.server.internal.relay;

import io.netty.util.concurrent.EventExecutor;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.eclipse.jetty.io.AbstractEndPoint;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.io.EofException;
import org.eclipse.jetty.server.Connector;
import org.eclipse.jetty.util.BufferUtil;
import org.eclipse.jetty.util.thread.Invocable.InvocationType;

/** What Jetty takes for a socket. Its threads fill and flush, and the event loop tells them when they can again. */
final class RelayedEndPoint extends AbstractEndPoint {
    private final Executor threads;
    private final EventExecutor loop;
    private final SocketAddress local;
    private final SocketAddress remote;
    private final PieceQueue outbound;
    private final Consumer<EndPoint> closed;

    private final Object lock = new Object();
    private ByteBuffer arrived = BufferUtil.EMPTY_BUFFER;
    private Runnable taken = () -> {};
    private boolean finished;

    private volatile boolean writing;

    // The loop's own.
    private boolean awaitsBytes;
    private boolean awaitsRoom;

    RelayedEndPoint(
            Connector connector,
            EventExecutor loop,
            SocketAddress local,
            SocketAddress remote,
            RelayEnd client,
            Consumer<EndPoint> closed) {
        super(connector.getScheduler());
        this.threads = connector.getExecutor();
        this.loop = loop;
        this.local = local;
        this.remote = remote;
        this.closed = closed;
        this.outbound = new PieceQueue(client, loop, length -> {
            writing = false;
            wake();
        });
    }

    RelayEnd asEnd() {
        return new RelayEnd() {
            @Override
            public void write(byte[] piece, Runnable done) {
                synchronized (lock) {
                    arrived = ByteBuffer.wrap(piece);
                    taken = done;
                }
                wake();
            }

            @Override
            public void finish() {
                synchronized (lock) {
                    finished = true;
                }
                wake();
            }

            @Override
            public void close() {
                RelayedEndPoint.this.close(new EofException("The client has gone"));
            }
        };
    }

    @Override
    public int fill(ByteBuffer buffer) {
        synchronized (lock) {
            if (arrived.hasRemaining()) {
                int length = BufferUtil.append(buffer, arrived);
                notIdle();
                if (!arrived.hasRemaining()) {
                    loop.execute(taken);
                }
                return length;
            }
            if (!finished && isOpen()) {
                return 0;
            }
        }
        shutdownInput();
        return -1;
    }

    @Override
    public boolean flush(ByteBuffer... buffers) throws IOException {
        if (isOutputShutdown()) {
            throw new EofException("The connection has closed");
        }
        long remaining = BufferUtil.remaining(buffers);
        if (remaining == 0 || writing) {
            return remaining == 0;
        }
        ByteBuffer piece = ByteBuffer.allocate((int) Math.min(remaining, RelayStreams.WIDE_BYTES));
        for (ByteBuffer buffer : buffers) {
            BufferUtil.put(buffer, piece);
        }
        writing = true;
        notIdle();
        loop.execute(() -> outbound.add(piece.array()));
        return piece.capacity() == remaining;
    }

    @Override
    protected void needsFillInterest() {
        loop.execute(() -> {
            awaitsBytes = true;
            wake();
        });
    }

    @Override
    protected void onIncompleteFlush() {
        loop.execute(() -> {
            awaitsRoom = true;
            wake();
        });
    }

    private void wake() {
        if (awaitsBytes && isReadable()) {
            awaitsBytes = false;
            run(getFillInterest().getCallbackInvocationType(), getFillInterest()::fillable);
        }
        if (awaitsRoom && !writing) {
            awaitsRoom = false;
            run(getWriteFlusher().getCallbackInvocationType(), getWriteFlusher()::completeWrite);
        }
    }

    private boolean isReadable() {
        synchronized (lock) {
            return arrived.hasRemaining() || finished;
        }
    }

    /** What only wakes a thread must not wait for one, since every thread may be waiting to be woken. */
    private void run(InvocationType type, Runnable callback) {
        if (type == InvocationType.NON_BLOCKING) {
            callback.run();
        } else if (isOpen()) {
            threads.execute(callback);
        }
    }

    @Override
    protected void doShutdownOutput() {
        loop.execute(() -> outbound.then(this::close));
    }

    @Override
    public void onClose(Throwable cause) {
        super.onClose(cause);
        loop.execute(outbound::close);
        closed.accept(this);
        // Not here, where the caller may be the loop or hold a lock that the listeners want.
        threads.execute(() -> getConnection().onClose(cause));
    }

    @Override
    public SocketAddress getLocalSocketAddress() {
        return local;
    }

    @Override
    public SocketAddress getRemoteSocketAddress() {
        return remote;
    }

    @Override
    public Object getTransport() {
        return outbound;
    }
}
