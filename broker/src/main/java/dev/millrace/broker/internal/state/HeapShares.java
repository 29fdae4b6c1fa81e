package dev.millrace.broker.internal.state;

/**
 * How the broker divides its memory, so that no mix of clients and messages exhausts it. What lasts takes two fifths
 * of the heap with every limit reached, which leaves room for large packets as they pass and for the integrations.
 *
 * <p>Packets on their way in and out are in direct memory, of which the JVM allows as much again as the heap.
 *
 * @param heap in bytes
 */
public record HeapShares(long heap) {
    public static HeapShares ofThisProcess() {
        return new HeapShares(Runtime.getRuntime().maxMemory());
    }

    /** For the index of retained topics. */
    long retainedBytes() {
        return heap / 10;
    }

    /** For sessions, with their subscriptions, wills and topic aliases. */
    long sessionBytes() {
        return heap / 8;
    }

    /** A connection takes about 2.6 KiB beside its session. */
    public int connections() {
        return (int) Math.min(100_000, heap / 24_000);
    }

    /** Sockets beyond the limit on connections, so that a client can still be told why it is refused, or take over. */
    public int spareSockets() {
        return (int) Math.min(10_000, heap / 64_000);
    }

    /** Of all queues together. A page stands for up to 128 deliveries, and takes 50 bytes. */
    long queuePages() {
        return heap / 1024;
    }

    /** The deliveries at the ends of all queues, which take 70 bytes each until they are put in a page. */
    long unpagedDeliveries() {
        return heap / 4096;
    }

    /** Unacknowledged deliveries to all clients, which take 160 bytes each. */
    public long inflight() {
        return Math.min(400_000, heap / 8192);
    }

    /** For the wills and passwords of clients that wait for their check, where those are large. */
    public long waitingConnectBytes() {
        return heap / 64;
    }

    /** For packets of up to 1 MiB that have partly arrived. */
    public long partialMediumBytes() {
        return Math.min(16 << 20, heap / 16);
    }

    public long partialHugeBytes() {
        return Math.min(48 << 20, heap / 5);
    }

    /** For the small packets that all sockets have yet to take. */
    public long outboxBytes() {
        return heap / 8;
    }

    /** For messages of up to 1 MiB that sockets have yet to take. */
    public long outgoingMediumBytes() {
        return heap / 16;
    }

    public long outgoingHugeBytes() {
        return heap / 8;
    }
}
