package dev.millrace.broker.internal.transport;

import dev.millrace.broker.internal.codec.PacketDecoder;
import dev.millrace.broker.internal.codec.Reason;
import dev.millrace.broker.internal.journal.BrokerJournal;
import dev.millrace.broker.internal.listener.Stranding;
import dev.millrace.broker.internal.state.HeapShares;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The open connections, and the memory that they share. */
public final class NetworkConnections {
    private final Set<NetworkConnection> open = new LinkedHashSet<>();
    private final FlushScheduler scheduler;
    private final TrafficCounters traffic;
    private final PartialPackets partialPackets;
    private final OutboxMemory outboxMemory;
    private final int maxPacketSize;
    private final long maxSockets;

    public NetworkConnections(
            FlushScheduler scheduler,
            BrokerJournal journal,
            TrafficCounters traffic,
            HeapShares shares,
            int maxPacketSize,
            int maxClients) {
        this.scheduler = scheduler;
        this.traffic = traffic;
        this.partialPackets = new PartialPackets(shares);
        this.outboxMemory = new OutboxMemory(shares, journal);
        this.maxPacketSize = maxPacketSize;
        this.maxSockets = (long) maxClients + shares.spareSockets();
    }

    /** Makes a connection of the channel that the result is added to, with this handler for its first packet. */
    public ChannelHandler accept(Function<NetworkConnection, PacketHandler> firstHandler) {
        return new ChannelEvents(firstHandler);
    }

    public void tick(int millis) {
        List.copyOf(open).forEach(connection -> connection.tick(millis));
        partialPackets.tick(millis);
        outboxMemory.tick(millis);
    }

    /** See {@link NetworkConnection#giveUpOnTheLog}. */
    public void giveUpOnTheLog() {
        List.copyOf(open).forEach(NetworkConnection::giveUpOnTheLog);
    }

    public void closeAll(Reason reason, String explanation) {
        List.copyOf(open).forEach(connection -> connection.close(reason, explanation));
    }

    /** Completes when those that are open now have closed. */
    public CompletableFuture<?> whenAllClosed() {
        return CompletableFuture.allOf(
                open.stream().map(NetworkConnection::whenClosed).toArray(CompletableFuture<?>[]::new));
    }

    private final class ChannelEvents extends ChannelInboundHandlerAdapter {
        private final Function<NetworkConnection, PacketHandler> firstHandler;
        private @Nullable NetworkConnection connection;

        ChannelEvents(Function<NetworkConnection, PacketHandler> firstHandler) {
            this.firstHandler = firstHandler;
        }

        @Override
        public void handlerAdded(ChannelHandlerContext context) {
            connection = new NetworkConnection(
                    context,
                    new PacketDecoder(maxPacketSize),
                    scheduler,
                    partialPackets,
                    outboxMemory,
                    traffic,
                    open::remove);
            connection.start(firstHandler.apply(connection));
            open.add(connection);
            if (open.size() > maxSockets) {
                connection.close(Reason.QUOTA_EXCEEDED, "there are far more sockets than broker.max_connections");
            }
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object bytes) {
            connection().received((ByteBuf) bytes);
        }

        @Override
        public void channelWritabilityChanged(ChannelHandlerContext context) {
            connection().wake();
        }

        @Override
        public void userEventTriggered(ChannelHandlerContext context, Object event) {
            if (event == Stranding.EVENT) {
                connection().close(Reason.SERVER_UNAVAILABLE, "a member of the cluster has failed, or no longer leads");
            }
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            connection().closed();
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            connection().failed(cause);
        }

        private NetworkConnection connection() {
            return Objects.requireNonNull(connection);
        }
    }
}
