package dev.millrace.connectors.zeromq.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.connector.ConnectionFailures;
import dev.millrace.core.internal.connector.Guarantee;
import dev.millrace.core.internal.connector.Host;
import dev.millrace.core.internal.connector.SourceEndpoint;
import dev.millrace.core.internal.connector.SourceRequest;
import dev.millrace.core.internal.pipeline.Source;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.zeromq.SocketType;
import org.zeromq.ZContext;
import org.zeromq.ZMQ;
import org.zeromq.ZMQException;

/**
 * A socket to read.
 *
 * @param topic the prefix that a subscriber asks for
 * @param buffer how many messages may wait, for each peer
 */
record ZeroMqEndpoint(Host host, boolean binds, Kind kind, String topic, int buffer, SourceRequest request)
        implements SourceEndpoint {
    private static final long MAX_FRAME_BYTES = 64 << 20;
    private static final int KEEP_ALIVE_ON = 1;
    private static final Duration PEER_TIMEOUT = Duration.ofSeconds(7);

    /** Now and then JeroMQ leaves a new connection unserved, and it tries again only when this has passed. */
    static final int HANDSHAKE_MILLIS = 2000;

    enum Kind {
        PULL(SocketType.PULL),
        SUB(SocketType.SUB),
        /** To its peers a router is a replier, but it can hold many requests while they are committed. */
        REP(SocketType.ROUTER);

        final SocketType type;

        Kind(SocketType type) {
            this.type = type;
        }
    }

    @Override
    public Guarantee guarantee() {
        return Guarantee.NONE;
    }

    /** A requester that is not answered knows it, and a publisher owes a subscriber nothing once that has left. */
    @Override
    public boolean losesWhatWaits() {
        return kind == Kind.PULL;
    }

    @Override
    public String cursorId() {
        return request.pipelineId();
    }

    /** A pusher or a requester hands messages to whoever connects, so only a publisher can be tried. */
    @Override
    public void probe() {
        if (kind == Kind.SUB && !binds) {
            open().close();
        }
    }

    @Override
    public Source open() {
        ZContext context = new ZContext();
        try {
            ZMQ.Socket socket = context.createSocket(kind.type);
            socket.setRcvHWM(buffer);
            socket.setMaxMsgSize(MAX_FRAME_BYTES);
            socket.setTCPKeepAlive(KEEP_ALIVE_ON);
            socket.setIPv6(host.name().contains(":"));
            if (kind == Kind.SUB) {
                socket.subscribe(topic.getBytes(UTF_8));
            }
            if (binds) {
                socket.bind("tcp://" + host);
            } else {
                connect(socket);
            }
            return new ZeroMqSource(this, context, socket);
        } catch (ZMQException | IOException | InterruptedException e) {
            context.close();
            throw failure(e);
        }
    }

    /** ZeroMQ would try for ever in silence. Once it has met its peer, it is left to reconnect by itself. */
    private void connect(ZMQ.Socket socket) throws IOException, InterruptedException {
        CountDownLatch met = new CountDownLatch(1);
        socket.setHandshakeIvl(HANDSHAKE_MILLIS);
        socket.setEventHook(event -> met.countDown(), ZMQ.EVENT_HANDSHAKE_PROTOCOL);
        socket.connect("tcp://" + host);
        if (!met.await(PEER_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)) {
            throw new IOException("no peer answers there; to wait for peers to connect, set bind=true");
        }
    }

    MillraceException failure(Exception cause) {
        String what = "cannot " + (binds ? "listen for" : "read") + " ZeroMQ at " + host;
        if (cause instanceof ZMQException coded && coded.getCause() == null) {
            return new MillraceException(
                    what + ": " + ZMQ.Error.findByCode(coded.getErrorCode()).getMessage(), cause);
        }
        return ConnectionFailures.of(what, cause);
    }
}
