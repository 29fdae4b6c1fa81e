package dev.millrace.broker.internal.protocol;

import dev.millrace.broker.internal.access.Access.Grant;
import dev.millrace.broker.internal.access.Access.Refusal;
import dev.millrace.broker.internal.access.Access.Verdict;
import dev.millrace.broker.internal.codec.Packet.Connect;
import dev.millrace.broker.internal.journal.StateChange;
import dev.millrace.broker.internal.journal.StateChange.Disconnected;
import dev.millrace.broker.internal.state.BrokerState;
import dev.millrace.broker.internal.state.MqttSession;
import dev.millrace.broker.internal.transport.NetworkConnection;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * Keeps an absent client's will from being published, and its session from expiring, while the client is on its way
 * back and it is the broker that keeps it waiting.
 *
 * <p>A CONNECT that comes in time holds its session's deadline until the password has been checked, even if the client
 * tires of waiting and hangs up. A wrong password then ends the hold, and a later CONNECT does not renew it, so that a
 * stranger cannot silence a will. After a right one the client has as long to try again as it could have been silent
 * while connected. Time is counted in ticks, so that a stall of the broker is not held against anyone.
 */
final class ReturningClients {
    /** After a restart, how long clients have to show up. */
    private static final int GRACE_MILLIS = 10_000;

    private static final int MAX_RETRY_MILLIS = 300_000;

    private static final class Wait {
        final long since;
        int checks;
        int retryMillis;

        Wait(long since) {
            this.since = since;
        }
    }

    private final BrokerState state;
    private final Executor loop;
    private final InstantSource clock;
    /** Sessions whose will is pending only because the broker went away, and is void if the client returns. */
    private final Set<MqttSession> excused = new HashSet<>();

    private final Map<MqttSession, Wait> waits = new HashMap<>();
    /** Sockets that came within the grace and may yet turn out to be anyone, as their TLS handshakes are queued too. */
    private final Set<NetworkConnection> unnamed = new HashSet<>();

    private int graceMillis = GRACE_MILLIS;
    private boolean inGrace = true;

    ReturningClients(BrokerState state, Executor loop, InstantSource clock) {
        this.state = state;
        this.loop = loop;
        this.clock = clock;
    }

    void excuse(MqttSession session) {
        excused.add(session);
        state.await(session, true);
    }

    /** An excuse with a grace of its own. It does not lengthen the life of the session. */
    void excuseForAWhile(MqttSession session) {
        Wait wait = new Wait(StateChange.NEVER);
        wait.retryMillis = GRACE_MILLIS;
        waits.put(session, wait);
        excuse(session);
    }

    /** Ends the excuse, and returns whether there was one. */
    boolean endExcuse(MqttSession session) {
        return excused.remove(session);
    }

    void opened(NetworkConnection connection) {
        if (graceMillis > 0) {
            unnamed.add(connection);
        }
    }

    /** The socket has sent its CONNECT, or never will. */
    void named(NetworkConnection connection) {
        unnamed.remove(connection);
    }

    /** Returns whether the verdict is wanted even if the client leaves before it. */
    @SuppressWarnings("FutureReturnValueIgnored") // The callback cannot fail.
    boolean follow(Connect connect, CompletableFuture<Verdict> verdict) {
        MqttSession session = state.session(connect.clientId());
        if (session == null
                || !isExpected(session)
                || !Objects.equals(
                        connect.username(), session.latest().sender().client().username())) {
            return false;
        }
        Wait wait = waits.computeIfAbsent(session, first -> new Wait(clock.millis()));
        wait.checks++;
        state.await(session, true);
        int retryMillis = Math.max(GRACE_MILLIS, Math.min(connect.keepAliveSeconds() * 1500, MAX_RETRY_MILLIS));
        verdict.whenComplete((outcome, failure) -> loop.execute(() -> {
            wait.checks--;
            if (outcome instanceof Grant || outcome == Refusal.BUSY) {
                wait.retryMillis = retryMillis;
            }
        }));
        return true;
    }

    private boolean isExpected(MqttSession session) {
        Wait wait = waits.get(session);
        return session.deadline() != StateChange.NEVER
                && (clock.millis() < session.deadline()
                        || (inGrace && excused.contains(session))
                        || (wait != null && wait.retryMillis > 0));
    }

    /** Whether the session had not expired when its client came, however long that has waited since. */
    boolean cameInTime(MqttSession session) {
        Wait wait = waits.get(session);
        Disconnected absence = session.absence();
        return wait != null && absence != null && wait.since < absence.expiresAt();
    }

    /** Lets the session's deadline come. */
    void stopWaiting(MqttSession session) {
        waits.remove(session);
        state.await(session, false);
    }

    void tick(int millis) {
        graceMillis = Math.max(0, graceMillis - millis);
        if (inGrace && graceMillis == 0 && unnamed.isEmpty()) {
            inGrace = false;
            excused.forEach(session -> state.await(session, waits.containsKey(session)));
        }
        waits.entrySet().removeIf(entry -> {
            Wait wait = entry.getValue();
            wait.retryMillis = Math.max(0, wait.retryMillis - millis);
            boolean over = wait.checks == 0 && wait.retryMillis == 0;
            if (over) {
                state.await(entry.getKey(), inGrace && excused.contains(entry.getKey()));
            }
            return over;
        });
    }
}
