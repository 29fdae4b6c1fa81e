package dev.millrace.connectors.mqtt.internal.forward;

import dev.millrace.connectors.mqtt.internal.forward.RemoteOutlet.Experience;
import dev.millrace.connectors.mqtt.internal.forward.Route.Outgoing;
import dev.millrace.core.internal.pipeline.OutageException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The one connection of an integration that was given its client id. Its live flow, replays and retries take turns on it, a
 * batch at a time: a second connection would end the first, and the remote may admit no other id.
 */
public final class SharedConnection {
    private final Lock turn = new ReentrantLock(true);
    private final AtomicInteger users = new AtomicInteger();
    private @Nullable RemoteOutlet connected;

    /** Returns once it is connected. */
    Outlet join(Supplier<RemoteOutlet> connect, Experience experience) {
        return inTurn(connect, outlet -> new Share(connect, experience, outlet.brokerIdentity()));
    }

    private <T> T inTurn(Supplier<RemoteOutlet> connect, Function<RemoteOutlet, T> work) {
        try {
            turn.lockInterruptibly();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new OutageException("interrupted while waiting for the connection", null, false, e);
        }
        try {
            if (connected == null) {
                connected = connect.get();
            }
            return work.apply(connected);
        } catch (RuntimeException e) {
            // Messages may be left unanswered, whose answers the next batch would take for its own.
            disconnect();
            throw e;
        } finally {
            turn.unlock();
        }
    }

    private void disconnect() {
        if (connected != null) {
            connected.close();
            connected = null;
        }
    }

    private final class Share implements Outlet {
        private final Supplier<RemoteOutlet> connect;
        private final Experience experience;
        private String brokerIdentity;

        Share(Supplier<RemoteOutlet> connect, Experience experience, String brokerIdentity) {
            this.connect = connect;
            this.experience = experience;
            this.brokerIdentity = brokerIdentity;
            users.incrementAndGet();
        }

        @Override
        public String brokerIdentity() {
            return brokerIdentity;
        }

        @Override
        public void publish(List<Outgoing> messages, Consumer<Outgoing> accepted, Consumer<Unfit> unfit) {
            brokerIdentity = inTurn(connect, outlet -> {
                outlet.goOnWith(experience);
                outlet.publish(messages, accepted, unfit);
                return outlet.brokerIdentity();
            });
        }

        @Override
        public void ping() {
            brokerIdentity = inTurn(connect, outlet -> {
                outlet.ping();
                return outlet.brokerIdentity();
            });
        }

        @Override
        public void close() {
            if (users.decrementAndGet() > 0) {
                return;
            }
            turn.lock();
            try {
                if (users.get() == 0) {
                    disconnect();
                }
            } finally {
                turn.unlock();
            }
        }
    }
}
