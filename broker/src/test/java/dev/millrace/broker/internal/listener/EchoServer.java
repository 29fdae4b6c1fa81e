package dev.millrace.broker.internal.listener;

import dev.millrace.broker.internal.access.ClientCertificate;
import dev.millrace.testkit.Ports;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** Listeners whose handler sends back what it gets, and keeps what it was told. */
@SuppressWarnings("FutureReturnValueIgnored")
final class EchoServer implements AutoCloseable {
    final Listeners listeners = new Listeners();

    private final BlockingQueue<Connection> accepted = new LinkedBlockingQueue<>();

    int open(boolean webSocket, ServerTlsFiles tls) {
        return open(new ListenerSettings("test.listen_addr", Ports.address(0), webSocket, tls));
    }

    int open(ListenerSettings settings) {
        return listeners.bind(settings, Connection::new).getPort();
    }

    Connection next() throws InterruptedException {
        return accepted.take();
    }

    @Override
    public void close() {
        listeners.close();
    }

    final class Connection extends ChannelInboundHandlerAdapter {
        final CompletableFuture<Optional<String>> nameAtFirstByte = new CompletableFuture<>();
        volatile Channel channel;

        private final List<String> errors = new ArrayList<>();
        private final CompletableFuture<List<String>> ended = new CompletableFuture<>();

        /** Waits for the connection to end. */
        List<String> errors() {
            return ended.orTimeout(2, TimeUnit.MINUTES).join();
        }

        @Override
        public void channelActive(ChannelHandlerContext context) {
            channel = context.channel();
            accepted.add(this);
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object bytes) {
            nameAtFirstByte.complete(
                    Optional.ofNullable(Listeners.certificate(channel)).map(ClientCertificate::commonName));
            context.writeAndFlush(bytes);
            // Under TLS the event comes only after the whole round of reads.
            channelWritabilityChanged(context);
        }

        @Override
        public void channelWritabilityChanged(ChannelHandlerContext context) {
            channel.config().setAutoRead(channel.isWritable());
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            errors.add(cause.getMessage());
            context.close();
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            ended.complete(List.copyOf(errors));
        }
    }
}
