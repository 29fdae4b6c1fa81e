package dev.millrace.server.internal.relay;

import dev.millrace.broker.internal.BrokerNode;
import dev.millrace.broker.internal.access.Access.Grant;
import dev.millrace.broker.internal.access.ClientCertificate;
import dev.millrace.broker.internal.listener.Tunnel;
import org.jspecify.annotations.Nullable;

/** The leader's broker, as the end of one relayed connection. */
record BrokerEnd(Tunnel tunnel) implements RelayEnd {
    static RelayTarget of(BrokerNode broker) {
        return (origin, client) -> new BrokerEnd(broker.tunnel(origin.address(), new Tunnel.Peer() {
            @Override
            public void write(byte[] bytes, Runnable done) {
                client.write(bytes, done);
            }

            @Override
            public void close() {
                client.close();
            }

            @Override
            public @Nullable Grant vouchFor(byte[] password) {
                return null;
            }

            @Override
            public @Nullable ClientCertificate certificate() {
                return origin.certificate();
            }
        }));
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // It completes on the loop, and never fails.
    public void write(byte[] piece, Runnable done) {
        tunnel.send(piece).thenRun(done);
    }

    @Override
    public void fail(String reason) {
        tunnel.fail(reason);
    }

    @Override
    public void strand() {
        tunnel.strand();
    }

    @Override
    public void close() {
        tunnel.close();
    }
}
