package dev.millrace.flink.internal.source;

import dev.millrace.connectors.mqtt.internal.client.SubscribingClient;

/**
 * Notices when the broker's in-flight window limits a session. No broker says what its window is, but a full one shows:
 * checkpoint after checkpoint, the same number of messages arrive at once, and then none until they are acknowledged.
 */
final class WindowWatch {
    /** Below this, a device that reports at a steady pace looks the same. */
    private static final int SMALLEST_WINDOW = 10;

    private static final int CHECKPOINTS_IN_A_ROW = 3;

    private long lastMessage;
    private long lastCheckpoint;
    private int lastCount;
    private int stalls;

    void messageArrived(long nanos) {
        lastMessage = nanos;
    }

    /** To be asked as each checkpoint completes, before its messages are acknowledged. */
    boolean isTheLimit(int unacknowledged, long nanos) {
        boolean fellSilent = nanos - lastMessage >= (nanos - lastCheckpoint) / 2;
        stalls = fellSilent && unacknowledged == lastCount && unacknowledged >= SMALLEST_WINDOW ? stalls + 1 : 0;
        lastCount = unacknowledged;
        lastCheckpoint = nanos;
        return stalls >= CHECKPOINTS_IN_A_ROW || unacknowledged >= SubscribingClient.MAX_UNACKNOWLEDGED;
    }
}
