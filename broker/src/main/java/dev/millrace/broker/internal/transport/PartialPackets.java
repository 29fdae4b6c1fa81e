package dev.millrace.broker.internal.transport;

import dev.millrace.broker.internal.codec.Reason;
import dev.millrace.broker.internal.state.HeapShares;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Bounds the memory of large packets that have only partly arrived. Past the budget they are read one at a time, oldest
 * first, and one that then hardly grows is cut off. Small packets never wait, and medium ones have a budget of their
 * own, so that they never wait behind huge ones.
 */
final class PartialPackets {
    static final int SMALL_BYTES = 4 << 10;
    private static final int MEDIUM_BYTES = 1 << 20;
    private static final int MAX_MILLIS_HOLDING_OTHERS_UP = 2000;

    /** The packet that others wait for has that time anew whenever it has grown by this much. */
    private static final int PROGRESS_BYTES = 256 << 10;

    private final Lane medium;
    private final Lane huge;
    private long roomForConnects;

    PartialPackets(HeapShares shares) {
        medium = new Lane(shares.partialMediumBytes());
        huge = new Lane(shares.partialHugeBytes());
        roomForConnects = shares.waitingConnectBytes();
    }

    /** Whether there is room for a CONNECT of this length to wait for its password check. A small one always has. */
    boolean holdConnect(int length) {
        boolean room = length <= SMALL_BYTES || length <= roomForConnects;
        roomForConnects -= room && length > SMALL_BYTES ? length : 0;
        return room;
    }

    void releaseConnect(int length) {
        roomForConnects += length > SMALL_BYTES ? length : 0;
    }

    /** Notes how much a connection holds of a packet's length. Returns whether it must stop reading until it is woken. */
    boolean mustWait(NetworkConnection connection, int bytes, int length) {
        if (bytes <= SMALL_BYTES) {
            release(connection);
            return false;
        }
        boolean isHuge = length > MEDIUM_BYTES;
        (isHuge ? medium : huge).release(connection);
        return (isHuge ? huge : medium).mustWait(connection, bytes);
    }

    /** The connection has finished a packet, or has gone. */
    void release(NetworkConnection connection) {
        medium.release(connection);
        huge.release(connection);
    }

    void tick(int millis) {
        medium.tick(millis);
        huge.tick(millis);
    }

    private static final class Lane {
        private final long budget;
        private final Map<NetworkConnection, Integer> sizes = new LinkedHashMap<>();
        private long total;
        private int heldUpMillis;
        private int oldestHad;

        Lane(long budget) {
            this.budget = budget;
        }

        boolean mustWait(NetworkConnection connection, int bytes) {
            Integer before = sizes.put(connection, bytes);
            total += bytes - (before == null ? 0 : before);
            return total > budget && !connection.equals(oldest());
        }

        void release(NetworkConnection connection) {
            if (sizes.isEmpty() || !sizes.containsKey(connection)) {
                return;
            }
            if (connection.equals(oldest())) {
                heldUpMillis = 0;
                oldestHad = 0;
            }
            boolean othersWait = total > budget;
            total -= sizes.getOrDefault(connection, 0);
            sizes.remove(connection);
            if (othersWait) {
                sizes.keySet().forEach(NetworkConnection::wake);
            }
        }

        void tick(int millis) {
            heldUpMillis = total > budget && sizes.size() > 1 ? heldUpMillis + millis : 0;
            if (heldUpMillis > 0) {
                int has = sizes.getOrDefault(oldest(), 0);
                if (has - oldestHad >= PROGRESS_BYTES || oldest().isPausedForLog()) {
                    oldestHad = has;
                    heldUpMillis = millis;
                }
            }
            if (heldUpMillis > MAX_MILLIS_HOLDING_OTHERS_UP) {
                oldest().close(Reason.SERVER_BUSY, "its unfinished packet holds memory that others are waiting for");
            }
        }

        private NetworkConnection oldest() {
            return sizes.keySet().iterator().next();
        }
    }
}
