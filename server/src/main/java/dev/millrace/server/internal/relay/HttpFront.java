package dev.millrace.server.internal.relay;

import dev.millrace.server.internal.http.HttpServer;
import io.netty.channel.ChannelHandlerContext;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A socket on a member's HTTP port. Each of its requests goes to the member's own server, or else to the leader's. */
final class HttpFront extends SocketEnd {
    /** What is about this member, or must work when there is no leader. Queries are here to spare the leader. */
    private static final Pattern OWN = Pattern.compile(
            "|\\w+ /(|console/.*|(healthz|readyz|metrics|api/backup|api/sql|api/sql/queries/.*|api/cluster(/.*)?)/?)");

    private final RelayTarget own;
    private final RelayTarget leader;
    private final Queue<RequestSplitter.RequestBytes> waiting = new ArrayDeque<>();
    private boolean withOwn;
    /** The next request is for the other server, and waits until this one has answered all of its own and closed. */
    private boolean changing;

    HttpFront(RelayTarget own, RelayTarget leader) {
        super(HttpServer.IDLE_LIMIT);
        this.own = own;
        this.leader = leader;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        waiting.add((RequestSplitter.RequestBytes) message);
        pass(far());
    }

    private void pass(@Nullable PieceQueue current) {
        PieceQueue server = current;
        while (!changing && !waiting.isEmpty()) {
            String request = waiting.element().request();
            boolean forOwn = request == null ? withOwn : OWN.matcher(request).matches();
            if (server == null) {
                withOwn = forOwn;
                server = connectTo(forOwn ? own : leader);
            }
            if (forOwn == withOwn) {
                server.add(waiting.remove().bytes());
            } else {
                changing = true;
                server.then(server.end()::finish);
            }
        }
        adjustReading();
    }

    @Override
    boolean wantsMore() {
        return !changing && super.wantsMore();
    }

    @Override
    public void close() {
        if (changing) {
            changing = false;
            pass(null);
        } else {
            super.close();
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        changing = false;
        waiting.clear();
        super.channelInactive(context);
    }
}
