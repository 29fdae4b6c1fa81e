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
final class ClientConnection {
    private static final Logger LOG = LoggerFactory.getLogger(ClientConnection.class);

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
    private final ReceiveBuffer inbox = new ReceiveBuffer();
    private final Outbox outbox;
    private final ConnectHandler admission;
    private Phase phase = Phase.AWAITING_CONNECT;
    private @Nullable CompletableFuture<Verdict> verdict;
    private @Nullable SessionHandler conversation;
    private long waitedMillis;
    private boolean heard;
    private boolean awake;
    private boolean awaitingLog;
    private boolean pausedForLog;
    private boolean pausedForMemory;
    private boolean decoding;
    /** The inbox may hold whole packets, which wait for room in the log. */
    private boolean deferred;
    /** The verdict decides about a will, so the check goes on if the client leaves. */
    private boolean verdictWanted;

    ClientConnection(Services services, ChannelHandlerContext context) {
        this.services = services;
        this.context = context;
        this.decoder = new PacketDecoder(services.settings().maxPacketSize());
        this.outbox = new Outbox(context, services.turns(), services.traffic(), services.outboxes(), this::wake);
        this.admission = new ConnectHandler(services, context.channel());
        services.presence().returning().opened(this);
    }

    boolean isPausedForLog() {
        return pausedForLog;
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
        deferred = false;
        try {
            while (phase == Phase.CONVERSING || phase == Phase.AWAITING_CONNECT) {
                deferred = mustDefer(appendedBefore);
                Packet packet = deferred ? null : decoder.next(inbox.bytes());
                if (packet == null) {
                    break;
                } else if (conversation != null) {
                    conversation.aliasesAre(decoder.aliases(), decoder.aliasBytes());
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

    /** A few small packets from a client that is not publishing, such as acknowledgements, never wait. */
    private boolean mustDefer(long appendedBefore) {
        boolean costly = inbox.size() > PartialPackets.SMALL_BYTES
                || (inbox.size() > 0 && services.turns().appended() != appendedBefore);
        return conversation != null && costly && !services.turns().hasRoomFor(inbox.size());
    }

    /** Goes on with packets that had to wait, which count even if the socket has closed meanwhile. */
    private void resume() {
        decode();
        if (!context.channel().isActive()) {
            closed();
        }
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
        int length = decoder.lastLength();
        boolean decided = pending.isDone();
        if (!decided && !services.partialPackets().holdConnect(length)) {
            throw new ProtocolException(Reason.SERVER_BUSY, "too many large CONNECTs are waiting to be checked");
        }
        verdictWanted = services.presence().returning().follow(connect, pending);
        if (decided) {
            admit(connect, pending);
            return;
        }
        pending.whenComplete((result, failure) -> services.turns().execute(() -> {
            services.partialPackets().releaseConnect(length);
            admit(connect, pending);
            resume();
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
        if (verdict != null && !verdictWanted) {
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
        if (deferred && conversation != null) {
            return;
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
        if (deferred) {
            try {
                resume();
            } catch (RuntimeException e) {
                failed(e);
            }
        }
        outbox.flush();
        outbox.refill(this::pump);
        if (phase == Phase.CLOSING && services.turns().failed() && outbox.awaitsSync()) {
            abort();
        } else if (phase == Phase.CLOSING && outbox.isEmpty()) {
            outbox.closeWhenWritten();
        }
        if (outbox.awaitsSync()) {
            awaitLog();
        }
        adjustReading();
    }

    private void pump() {
        if (conversation != null) {
            conversation.courier().pump();
        }
    }

    /**
     * The disk has no room for what was taken before it filled up. That can be neither acknowledged nor refused, since it
     * is written if room returns, so whoever waits for it is let go.
     */
    void giveUpOnTheLog() {
        outbox.flush();
        if (pausedForLog || outbox.awaitsSync()) {
            close(Reason.QUOTA_EXCEEDED, "the disk is full");
            abort();
        }
    }

    private void awaitLog() {
        if (!awaitingLog) {
            awaitingLog = true;
            services.turns().awaitLog(this);
        }
    }

    private void adjustReading() {
        pausedForLog = deferred || (pausedForLog && services.turns().congested());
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
            services.presence().returning().named(this);
            waitedMillis = 0;
        }
    }

    /** Time is counted in ticks, so that neither a jump of the clock nor a stall of the broker ends a connection. */
    void tick(int millis) {
        long waited = waitedMillis;
        waitedMillis += millis;
        if (outbox.holdsOthersUp(millis)) {
            close(
                    Reason.SERVER_BUSY,
                    "it has read nothing for 10 seconds, and holds memory that others are waiting for");
            abort();
        } else if (conversation != null) {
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
