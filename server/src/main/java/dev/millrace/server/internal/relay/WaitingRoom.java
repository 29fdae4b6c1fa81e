package dev.millrace.server.internal.relay;

import io.netty.util.concurrent.EventExecutor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps clients waiting while a leader is being elected, and refuses them at once if there has been none for longer than
 * that takes. Some MQTT libraries never try again after a refusal, though they do after a lost connection.
 */
final class WaitingRoom implements RelayTarget {
    private static final int POLL_MILLIS = 20;

    private final LeaderRoute route;
    private final RelayTarget refusal;
    private final Duration election;
    private final EventExecutor loop;
    /** The ports' limits on sockets bound it, and each holds one piece. */
    private final List<WaitingEnd> waiting = new ArrayList<>();

    WaitingRoom(LeaderRoute route, RelayTarget refusal, Duration election, EventExecutor loop) {
        this.route = route;
        this.refusal = refusal;
        this.election = election;
        this.loop = loop;
    }

    @Override
    public RelayEnd connect(ClientOrigin origin, RelayEnd client) {
        RelayTarget target = decided();
        if (target != null) {
            return target.connect(origin, client);
        }
        if (waiting.isEmpty()) {
            pollLater();
        }
        WaitingEnd end = new WaitingEnd(origin, client);
        waiting.add(end);
        return end;
    }

    private @Nullable RelayTarget decided() {
        RelayTarget leader = route.target();
        return leader == null && route.timeWithoutLeader().compareTo(election) >= 0 ? refusal : leader;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It ends by itself.
    private void pollLater() {
        loop.schedule(this::poll, POLL_MILLIS, TimeUnit.MILLISECONDS);
    }

    private void poll() {
        RelayTarget target = decided();
        if (target == null) {
            pollLater();
            return;
        }
        List<WaitingEnd> due = List.copyOf(waiting);
        waiting.clear();
        // One that has given up may be back by another member, and its old CONNECT would throw it out there.
        due.stream().filter(end -> end.client.isConnected()).forEach(end -> end.goTo(target));
    }

    private static final class WaitingEnd implements RelayEnd {
        private final ClientOrigin origin;
        private final RelayEnd client;
        private final List<Consumer<RelayEnd>> early = new ArrayList<>(1);
        private @Nullable RelayEnd server;

        WaitingEnd(ClientOrigin origin, RelayEnd client) {
            this.origin = origin;
            this.client = client;
        }

        void goTo(RelayTarget target) {
            RelayEnd reached = target.connect(origin, client);
            server = reached;
            early.forEach(call -> call.accept(reached));
            early.clear();
        }

        private void pass(Consumer<RelayEnd> call) {
            if (server == null) {
                early.add(call);
            } else {
                call.accept(server);
            }
        }

        @Override
        public void write(byte[] piece, Runnable done) {
            pass(end -> end.write(piece, done));
        }

        @Override
        public void finish() {
            pass(RelayEnd::finish);
        }

        @Override
        public void fail(String reason) {
            pass(end -> end.fail(reason));
        }

        @Override
        public void close() {
            pass(RelayEnd::close);
        }
    }
}
