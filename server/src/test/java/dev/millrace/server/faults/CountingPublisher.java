package dev.millrace.server.faults;

import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/**
 * Publishes 1, 2, 3 and so on as retained messages on a topic of its own. At QoS 2 it sees each one through. At QoS 1 it
 * never sends one twice, so any double is the cluster's.
 */
final class CountingPublisher extends ReturningDevice {
    static final String PREFIX = "count/";

    private static final int WINDOW = 4;
    private static final Duration PACE = Duration.ofMillis(50);

    /** The times are by {@link System#nanoTime}. */
    record Acknowledged(int number, int port, long sentAt, long at) {}

    final int qos;
    final Queue<Acknowledged> acknowledged = new ConcurrentLinkedQueue<>();

    /** The numbers under way, and whether each has had its PUBREC. */
    private final NavigableMap<Integer, Boolean> open = new TreeMap<>();

    private volatile int last;
    private volatile long lastAcknowledgedSentAt = System.nanoTime();
    private volatile boolean finishing;

    CountingPublisher(String name, int qos, List<Integer> ports) {
        super(name, ports);
        this.qos = qos;
    }

    String topic() {
        return PREFIX + name;
    }

    int last() {
        return last;
    }

    boolean hasBeenServedSince(long nanoTime) {
        return lastAcknowledgedSentAt - nanoTime > 0;
    }

    /** It ends once its next messages are through. */
    void finish() {
        finishing = true;
    }

    @Override
    void work(SessionSocket socket, int port) throws IOException {
        if (qos == 1) {
            open.clear();
        }
        exchange(socket, port, true);
        do {
            LockSupport.parkNanos(PACE.toNanos());
            IntStream.rangeClosed(last + 1, last + WINDOW).forEach(number -> open.put(number, false));
            last = open.lastKey();
            exchange(socket, port, false);
        } while (!finishing && !isClosed());
    }

    private void exchange(SessionSocket socket, int port, boolean again) throws IOException {
        long sentAt = System.nanoTime();
        Map<Integer, Integer> byId = new HashMap<>();
        for (Map.Entry<Integer, Boolean> message : open.entrySet()) {
            int id = 1 + message.getKey() % 60_000;
            byId.put(id, message.getKey());
            if (message.getValue()) {
                socket.answer(SessionSocket.PUBREL, id);
            } else {
                socket.publish(topic(), message.getKey().toString(), qos, id, again);
            }
        }
        while (!open.isEmpty()) {
            SessionSocket.WirePacket reply = socket.read();
            int number = byId.get(reply.id());
            if (reply.type() != SessionSocket.PUBCOMP) {
                acknowledged.add(new Acknowledged(number, port, sentAt, System.nanoTime()));
                lastAcknowledgedSentAt = sentAt;
            }
            if (reply.type() == SessionSocket.PUBREC) {
                open.put(number, true);
                socket.answer(SessionSocket.PUBREL, reply.id());
            } else {
                open.remove(number);
            }
        }
    }
}
