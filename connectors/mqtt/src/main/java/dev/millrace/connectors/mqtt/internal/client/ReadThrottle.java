package dev.millrace.connectors.mqtt.internal.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Stops reading the socket while {@link SubscribingClient#MAX_UNACKNOWLEDGED} deliveries are unacknowledged. Mosquitto 2.0.11
 * sends a session's whole backlog whatever the window, and the client library hangs up once that overruns it. Making
 * the network thread wait, as {@link ReceiveQueue} does, would hold up the acknowledgements too.
 */
final class ReadThrottle {
    private final Duration patience;
    private final CompletableFuture<@Nullable Void> paused = new CompletableFuture<>();
    private @Nullable Channel channel;
    private @Nullable Future<?> pause;
    private int unacknowledged;
    private boolean closing;

    /** @param patience the longest pause, since the answer to a keep-alive has to be read as well */
    ReadThrottle(Duration patience) {
        this.patience = patience;
    }

    CompletableFuture<?> firstPause() {
        return paused;
    }

    synchronized void connected(Channel channel) {
        this.channel = channel;
    }

    /** Counts the delivery until it is acknowledged through the one that is returned. */
    ReceivedPublish track(ReceivedPublish delivery) {
        if (delivery.publication().qos() == 0) {
            return delivery;
        }
        arrived();
        Runnable acknowledgement = delivery.acknowledgement();
        return new ReceivedPublish(delivery.publication(), () -> {
            acknowledgement.run();
            acknowledged();
        });
    }

    private synchronized void arrived() {
        if (++unacknowledged != SubscribingClient.MAX_UNACKNOWLEDGED || channel == null) {
            return;
        }
        if (closing) {
            discardInput(channel);
        } else {
            channel.config().setAutoRead(false);
            pause = channel.eventLoop().schedule(this::resume, patience.toMillis(), MILLISECONDS);
            paused.complete(null);
        }
    }

    private synchronized void acknowledged() {
        if (channel == null) {
            return;
        }
        try {
            // Behind the library's own task for it, or reading could go on before the library has made room.
            channel.eventLoop().execute(this::madeRoom);
        } catch (RejectedExecutionException connectionEnded) {
            channel = null;
        }
    }

    private synchronized void madeRoom() {
        if (--unacknowledged < SubscribingClient.MAX_UNACKNOWLEDGED) {
            resume();
        }
    }

    private synchronized void resume() {
        if (pause != null && channel != null && channel.isActive()) {
            pause.cancel(false);
            channel.config().setAutoRead(true);
        }
        pause = null;
    }

    /** A closing connection reads on to see the broker's end of it, but takes no more of a backlog. */
    synchronized void release() {
        closing = true;
        if (pause != null && channel != null) {
            discardInput(channel);
        }
        resume();
    }

    private static void discardInput(Channel channel) {
        channel.pipeline().addFirst(new SimpleChannelInboundHandler<Object>() {
            @Override
            protected void channelRead0(ChannelHandlerContext context, Object bytes) {}
        });
    }
}
