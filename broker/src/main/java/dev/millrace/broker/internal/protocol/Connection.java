package dev.millrace.broker.internal.protocol;

import dev.millrace.broker.internal.access.Access.Verdict;
import dev.millrace.broker.internal.codec.Packet;
import dev.millrace.broker.internal.codec.Packet.Connect;
import dev.millrace.broker.internal.codec.PacketDecoder;
import dev.millrace.broker.internal.codec.ProtocolException;
import dev.millrace.broker.internal.codec.Reason;
import dev.millrace.broker.internal.codec.ReplyEncoder;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.Printable;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.DecoderException;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One socket, from accept to close: when it is read, when it is written, and when it has been silent too long. */
final class Connection {
    private static final Logger LOG = LoggerFactory.getLogger(Connection.class);

    private static final int CONNECT_MILLIS = 10_000;
    private static final int AUTHENTICATE_MILLIS = 120_000;

    /** How long last words may wait for the log and the socket. Waiting for the client to read them comes after. */
    private static final int LAST_WORDS_MILLIS = 5_000;

    /** What a client may pipeline behind a CONNECT that is being checked, before it is no longer read. */
    private static final int MAX_EARLY_BYTES = 4 << 10;

    private enum Phase {
        AWAITING_CONNECT,
        AUTHENTICATING,
        CONVERSING,
        CLOSING
    }

    private final Services services;
    private final ChannelHandlerContext context;
    private final PacketDecoder decoder;
    private final Inbox inbox = new Inbox();
    private final Outbox outbox;
    private final Admission admission;
    private Phase phase = Phase.AWAITING_CONNECT;
    private @Nullable CompletableFuture<Verdict> verdict;
    private @Nullable Conversation conversation;
    private long waitedMillis;
    private boolean heard;
    private boolean awake;
    private boolean awaitingLog;
    private boolean pausedForLog;
    private boolean pausedForMemory;
    private boolean decoding;

    Connection(Services services, ChannelHandlerContext context) {
        this.services = services;
        this.context = context;
        this.decoder = new PacketDecoder(services.settings().maxPacketSize());
        this.outbox = new Outbox(context, services.turns(), services.traffic(), this::wake);
        this.admission = new Admission(services, context.channel());
    }

    Outbox outbox() {
        return outbox;
    }

    void received(ByteBuf bytes) {
        services.traffic().bytesReceived += bytes.readableBytes();
        heard = true;
        inbox.add(bytes);
        decode();
    }

    private void decode() {
        long appendedBefore = services.turns().appended();
        decoding = true;
        try {
            while (phase == Phase.CONVERSING || phase == Phase.AWAITING_CONNECT) {
                Packet packet = decoder.next(inbox.bytes());
                if (packet == null) {
                    break;
                } else if (conversation != null) {
                    conversation.handle(packet);
                } else {
                    authenticate((Connect) packet);
                }
            }
        } catch (ProtocolException e) {
            close(e.reason(), e.getMessage());
        } finally {
            decoding = false;
            if (inbox.bytes().readerIndex() > 0) {
                services.partialPackets().release(this);
            }
            tidyInbox();
        }
        pausedForLog |= services.turns().appended() != appendedBefore;
        adjustReading();
    }

    private void tidyInbox() {
        if (phase == Phase.CLOSING) {
            inbox.discard();
            services.partialPackets().release(this);
        } else {
            inbox.trim();
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The outcome is read from the future itself.
    private void authenticate(Connect connect) {
        CompletableFuture<Verdict> pending = admission.authenticate(connect);
        verdict = pending;
        enter(Phase.AUTHENTICATING);
        if (pending.isDone()) {
            admit(connect, pending);
            return;
        }
        pending.whenComplete((result, failure) -> services.turns().execute(() -> {
            admit(connect, pending);
            decode();
            if (!context.channel().isActive()) {
                closed();
            }
        }));
    }

    private void admit(Connect connect, CompletableFuture<Verdict> decided) {
        if (phase != Phase.AUTHENTICATING) {
            return;
        }
        verdict = null;
        try {
            conversation = admission.admit(connect, decided.join(), this);
            enter(Phase.CONVERSING);
        } catch (ProtocolException e) {
            close(e.reason(), e.getMessage());
        } catch (RuntimeException e) {
            failed(e);
        }
    }

    /** Tells the client why, where its protocol can, and closes once what it is owed has left. */
    void close(Reason reason, String explanation) {
        if (phase == Phase.CLOSING) {
            return;
        }
        if (conversation != null) {
            conversation.cutOff(reason, explanation);
        } else {
            admission.refused(reason, explanation);
            new ReplyEncoder(decoder.version(), admission.maxPacketSize()).refuse(outbox.buffer(), reason, explanation);
        }
        finish();
    }

    /** Closes once what the client is owed has left. */
    void finish() {
        conversation = null;
        enter(Phase.CLOSING);
        if (verdict != null) {
            verdict.cancel(false);
        }
        if (!decoding) {
            tidyInbox();
        }
        wake();
    }

    /** The socket has closed. */
    void closed() {
        if (verdict != null && phase == Phase.AUTHENTICATING && inbox.size() > 0) {
            return; // It sent all it had to say without waiting, which still counts if it is let in.
        }
        if (conversation != null) {
            conversation.lost();
        }
        finish();
        outbox.discard();
        services.connections().remove(this);
    }

    void failed(Throwable cause) {
        boolean transport = cause instanceof DecoderException
                || cause instanceof SSLException
                || cause instanceof MillraceException;
        if (transport) {
            close(Reason.PROTOCOL_ERROR, Printable.escape(String.valueOf(cause.getMessage())));
        } else if (cause instanceof IOException) {
            abort();
        } else {
            LOG.error("Closing a connection after an unexpected failure.", cause);
            close(Reason.UNSPECIFIED_ERROR, "the broker met an unexpected failure");
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The close comes back as closed().
    void abort() {
        context.close();
    }

    CompletableFuture<?> whenClosed() {
        CompletableFuture<Boolean> closed = new CompletableFuture<>();
        context.channel().closeFuture().addListener(done -> closed.complete(true));
        return closed;
    }

    void wake() {
        if (!awake) {
            awake = true;
            services.turns().wake(this);
        }
    }

    void logMoved() {
        awaitingLog = false;
        wake();
    }

    void endTurn() {
        awake = false;
        outbox.flush();
        if (conversation != null) {
            conversation.courier().pump();
        } else if (phase == Phase.CLOSING && services.turns().failed() && outbox.awaitsSync()) {
            abort();
        } else if (phase == Phase.CLOSING && outbox.isEmpty()) {
            outbox.closeWhenWritten();
        }
        if (outbox.awaitsSync()) {
            awaitLog();
        }
        adjustReading();
    }

    private void awaitLog() {
        if (!awaitingLog) {
            awaitingLog = true;
            services.turns().awaitLog(this);
        }
    }

    private void adjustReading() {
        pausedForLog = pausedForLog && services.turns().congested();
        if (pausedForLog) {
            services.turns().requestSync();
            awaitLog();
        }
        pausedForMemory = phase == Phase.AUTHENTICATING
                ? inbox.size() > MAX_EARLY_BYTES
                : services.partialPackets().mustWait(this, inbox.size(), decoder.lastLength());
        boolean read = !pausedForLog && !pausedForMemory && !outbox.isFlooded();
        if (read != context.channel().config().isAutoRead()) {
            context.channel().config().setAutoRead(read);
        }
    }

    private void enter(Phase next) {
        if (phase != next) {
            phase = next;
            waitedMillis = 0;
        }
    }

    /** Time is counted in ticks, so that neither a jump of the clock nor a stall of the broker ends a connection. */
    void tick(int millis) {
        long waited = waitedMillis;
        waitedMillis += millis;
        if (conversation != null) {
            if (heard || pausedForLog || pausedForMemory) {
                heard = false;
                waitedMillis = 0;
            } else if (conversation.isOverdue(waitedMillis)) {
                close(
                        Reason.KEEP_ALIVE_TIMEOUT,
                        "nothing came for one and a half times the keep-alive"); // [MQTT-3.1.2-22]
            }
        } else if (phase == Phase.AWAITING_CONNECT && waited >= CONNECT_MILLIS) {
            close(Reason.KEEP_ALIVE_TIMEOUT, "no CONNECT came within 10 seconds");
        } else if (phase == Phase.AUTHENTICATING && waited >= AUTHENTICATE_MILLIS) {
            close(Reason.SERVER_BUSY, "its password could not be checked in time");
        } else if (phase == Phase.CLOSING && waited >= LAST_WORDS_MILLIS) {
            abort();
        }
    }
}
