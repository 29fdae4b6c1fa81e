package dev.millrace.pgwire.internal;

import dev.millrace.core.internal.DaemonThreads;
import dev.millrace.core.internal.token.AccessToken;
import dev.millrace.core.internal.token.Lifetime;
import dev.millrace.pgwire.internal.session.PgSession;
import dev.millrace.pgwire.internal.session.PgSettings;
import dev.millrace.pgwire.internal.session.PortServices;
import dev.millrace.pgwire.internal.wire.ClientMessage;
import dev.millrace.pgwire.internal.wire.ClientMessageDecoder;
import dev.millrace.pgwire.internal.wire.PgError;
import dev.millrace.pgwire.internal.wire.ServerMessage;
import dev.millrace.pgwire.internal.wire.SharedMemory;
import dev.millrace.pgwire.internal.wire.SqlState;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A connection that has logged in. Its session has a thread of its own, which waits for the database and for the socket,
 * while the event loop goes on reading: so a client that leaves takes its query with it.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A write that fails closes the channel.
final class PgConnection extends SimpleChannelInboundHandler<ClientMessage> {
    private static final Logger LOG = LoggerFactory.getLogger(PgConnection.class);
    private static final int MAX_QUEUED_MESSAGES = 16;
    private static final int OUTPUT_BYTES = 64 << 10;
    private static final Duration LAST_WORDS = Duration.ofSeconds(2);
    private static final ClientMessage TERMINATE = new ClientMessage('X', new byte[0]);

    private final Channel channel;
    private final AccessToken token;
    private final int processId;
    private final int secret;
    private final SharedMemory memory;
    private final Duration patience;
    private final Output out;
    private final PgSession session;
    private final BlockingQueue<ClientMessage> inbox = new LinkedBlockingQueue<>();
    private volatile @Nullable PgError reason;
    private boolean over;

    PgConnection(
            Channel channel,
            AccessToken token,
            int processId,
            int secret,
            PgSettings settings,
            PortServices services,
            Duration patience) {
        this.channel = channel;
        this.token = token;
        this.processId = processId;
        this.secret = secret;
        this.memory = services.memory();
        this.patience = patience;
        this.out = new Output();
        this.session = new PgSession(token.name(), processId, settings, services, out);
    }

    void cancel(int givenSecret) {
        if (givenSecret == secret) {
            session.cancel();
        }
    }

    /** Any thread may call this. The client is told why, unless it does not read. */
    void end(PgError why) {
        reason = why;
        stop();
        channel.eventLoop().schedule(() -> channel.close(), LAST_WORDS.toMillis(), TimeUnit.MILLISECONDS);
    }

    private void stop() {
        session.abandon();
        inbox.add(TERMINATE);
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        DaemonThreads.start("millrace-postgres-" + processId, this::serve);
    }

    @Override
    protected synchronized void channelRead0(ChannelHandlerContext context, ClientMessage message) {
        if (over) {
            release(message);
            return;
        }
        inbox.add(message);
        if (inbox.size() >= MAX_QUEUED_MESSAGES
                || (inbox.size() > 1 && ClientMessageDecoder.charge(message.size()) > 0)) {
            channel.config().setAutoRead(false);
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        stop();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (cause instanceof PgError error) {
            end(error);
        } else {
            LOG.debug("The connection from {} failed", channel.remoteAddress(), cause);
            channel.close();
        }
    }

    private void serve() {
        try (session;
                Lifetime.Watch ignored = token.lifetime()
                        .onEnd(() -> end(SqlState.SHUT_DOWN.error("the session's token was removed")))) {
            out.write(ServerMessage.backendKeyData(processId, secret));
            session.ready();
            answer();
            PgError why = reason;
            if (why != null) {
                out.write(ServerMessage.fatal(why));
            }
            out.flush();
            out.awaitSent();
        } catch (IOException | InterruptedException e) {
            LOG.debug("The session of {} has ended", channel.remoteAddress(), e);
        } finally {
            synchronized (this) {
                over = true;
                inbox.forEach(this::release);
                inbox.clear();
            }
            channel.close();
        }
    }

    private void answer() throws IOException, InterruptedException {
        for (boolean going = true; going && reason == null; ) {
            ClientMessage message = next();
            if (message != null) {
                try {
                    going = session.handle(message);
                } finally {
                    release(message);
                }
            } else if (session.holdsRows()) {
                reason =
                        SqlState.IDLE_TOO_LONG.error("the session left rows unread for " + patience.toSeconds() + " s");
            }
        }
    }

    private @Nullable ClientMessage next() throws InterruptedException {
        synchronized (this) {
            if (!inbox.isEmpty()) {
                return inbox.remove();
            }
            channel.config().setAutoRead(true);
        }
        ClientMessage message = inbox.poll(patience.toMillis(), TimeUnit.MILLISECONDS);
        session.idle();
        return message;
    }

    private void release(ClientMessage message) {
        memory.giveBack(ClientMessageDecoder.charge(message.size()));
    }

    /** Has one buffer on its way while it fills the next, and waits when the client does not read. */
    private final class Output extends OutputStream {
        private ByteBuf filling = Unpooled.buffer();
        private ChannelFuture sending = channel.newSucceededFuture();

        @Override
        public void write(int value) {
            filling.writeByte(value);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            if (filling.writeBytes(bytes, offset, length).readableBytes() >= OUTPUT_BYTES / 2) {
                flush();
            }
        }

        @Override
        public void flush() throws IOException {
            awaitSent();
            sending = channel.writeAndFlush(filling);
            filling = Unpooled.buffer();
        }

        void awaitSent() throws IOException {
            if (!sending.awaitUninterruptibly(patience.toMillis()) || !sending.isSuccess()) {
                throw new IOException("the client has gone, or has stopped reading", sending.cause());
            }
        }
    }
}
