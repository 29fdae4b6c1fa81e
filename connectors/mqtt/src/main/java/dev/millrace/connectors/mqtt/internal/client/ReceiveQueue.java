package dev.millrace.connectors.mqtt.internal.client;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deliveries on their way from the network thread to their reader. When it is full the network thread waits, which
 * pushes back on the broker. The number of QoS 1 and 2 deliveries needs no bound here, since the window is one.
 */
final class ReceiveQueue {
    private static final Logger LOG = LoggerFactory.getLogger(ReceiveQueue.class);
    private static final long MAX_BYTES =
            Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 64);

    private final int qos0Capacity;
    private final Duration patience;
    private final CompletableFuture<@Nullable Void> filled = new CompletableFuture<>();
    private final Queue<ReceivedPublish> waiting = new ArrayDeque<>();
    private long bytes;
    private int qos0Count;
    private long dropped;
    private boolean closed;

    /** @param patience how long a QoS 0 delivery waits for room; it and those behind it are then dropped */
    ReceiveQueue(int qos0Capacity, Duration patience) {
        this.qos0Capacity = qos0Capacity;
        this.patience = patience;
    }

    /** Completes when the network thread first has to wait, after which it reads nothing more until a poll. */
    CompletableFuture<@Nullable Void> filled() {
        return filled;
    }

    synchronized void add(ReceivedPublish delivery) {
        boolean qos0 = delivery.publication().qos() == 0;
        long deadline = System.nanoTime() + patience.toNanos();
        while (!closed && (bytes >= MAX_BYTES || (qos0 && qos0Count >= qos0Capacity))) {
            filled.complete(null);
            long left = qos0 ? deadline - System.nanoTime() : Long.MAX_VALUE;
            // Waiting any longer would miss the keep-alive, and so lose the connection as well.
            if (qos0 && (dropped > 0 || left <= 0)) {
                if (dropped++ == 0) {
                    LOG.warn("QoS 0 messages are being dropped, because {} wait to be read", qos0Count);
                }
                return;
            }
            if (!await(left)) {
                return;
            }
        }
        waiting.add(delivery);
        bytes += delivery.publication().payload().length;
        qos0Count += qos0 ? 1 : 0;
        notifyAll();
    }

    /** Null if nothing came in time, or after {@link #close}. */
    synchronized @Nullable ReceivedPublish poll(Duration wait) {
        long deadline = waiting.isEmpty() ? System.nanoTime() + wait.toNanos() : 0;
        while (waiting.isEmpty()) {
            long left = deadline - System.nanoTime();
            if (closed || left <= 0 || !await(left)) {
                return null;
            }
        }
        ReceivedPublish delivery = waiting.remove();
        bytes -= delivery.publication().payload().length;
        qos0Count -= delivery.publication().qos() == 0 ? 1 : 0;
        reportDropped();
        notifyAll();
        return delivery;
    }

    /** Ends all waiting. What is left stays with the broker, except at QoS 0. */
    synchronized void close() {
        closed = true;
        reportDropped();
        notifyAll();
    }

    private void reportDropped() {
        if (dropped > 0) {
            LOG.warn("{} QoS 0 messages were dropped", dropped);
            dropped = 0;
        }
    }

    /** False if interrupted. */
    private boolean await(long nanos) {
        try {
            TimeUnit.NANOSECONDS.timedWait(this, nanos);
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
