package dev.millrace.server.faults;

import dev.millrace.testkit.Daemons;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;

/** A client that comes back whenever it loses its connection, each time to the next of its members. */
abstract class ReturningDevice implements AutoCloseable {
    final String name;
    /** What it has seen that must never happen. */
    final List<String> violations = new CopyOnWriteArrayList<>();

    private final List<Integer> ports;
    private volatile boolean closed;
    private Thread thread;

    ReturningDevice(String name, List<Integer> ports) {
        this.name = name;
        this.ports = ports;
    }

    /** Works on one connection until that fails. Returns only if the device has no more to do. */
    abstract void work(SessionSocket socket, int port) throws IOException;

    final void start() {
        thread = Daemons.start(name, this::run);
    }

    private void run() {
        boolean hasSession = false;
        for (int attempt = 0; !closed; attempt++) {
            int port = ports.get(attempt % ports.size());
            try (SessionSocket socket = new SessionSocket()) {
                if (!socket.connect(port, name) && hasSession) {
                    violations.add(name + " has lost its session");
                }
                hasSession = true;
                work(socket, port);
                return;
            } catch (IOException e) {
                LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
            } catch (RuntimeException e) {
                violations.add(name + " was sent nonsense: " + e);
                return;
            }
        }
    }

    final boolean isClosed() {
        return closed;
    }

    final boolean hasEnded() {
        return !thread.isAlive();
    }

    @Override
    public final void close() {
        closed = true;
    }
}
