package dev.millrace.server.internal.console;

import dev.millrace.broker.internal.codec.Content;
import dev.millrace.broker.internal.codec.Topic;
import dev.millrace.broker.internal.journal.ApplicationMessage;
import dev.millrace.broker.internal.journal.EncodedClient;
import dev.millrace.core.internal.message.Message;
import java.util.Arrays;
import java.util.function.IntPredicate;

/**
 * A topic's latest message, copied into a buffer that is used again. Keeping the message itself would make the garbage
 * collector copy every message of a fleet with many topics, and the broker waits while it does.
 */
final class LastValue {
    static final int MAX_PAYLOAD_BYTES = 64 << 10;

    /** Every topic has this much room, which is enough to show in the tree. */
    static final int FIRST_BYTES = 192;

    private final String topic;
    private byte[] buffer = new byte[FIRST_BYTES];
    private int payloadKept;
    private int senderKept;
    private int propertiesKept;
    private int size;
    private int qos;
    private boolean retain;
    private long time;
    private long count;
    private boolean changed;

    /**
     * @param size of the whole payload, of which the message may hold only the start
     * @param count messages since the watch began
     */
    record Snapshot(Message message, int size, long count) {}

    LastValue(String topic) {
        this.topic = topic;
    }

    String topic() {
        return topic;
    }

    /**
     * Returns true if this is the first change since {@link #takeCount}.
     *
     * @param live false for a message from before the watch began, which is not counted and replaces no newer one
     * @param grow is asked for each further byte
     */
    synchronized boolean set(ApplicationMessage message, boolean live, IntPredicate grow) {
        if (!live && (count > 0 || message.time() < time)) {
            return false;
        }
        copy(message, grow);
        qos = message.qos();
        retain = message.retain();
        time = message.time();
        count += live ? 1 : 0;
        boolean first = !changed;
        changed = true;
        return first;
    }

    private void copy(ApplicationMessage message, IntPredicate grow) {
        byte[] payload = message.content().payload();
        byte[] sender = message.sender().encoded();
        byte[] properties = message.content().properties();
        size = payload.length;
        int wanted = Math.min(size, MAX_PAYLOAD_BYTES) + Math.min(sender.length + properties.length, MAX_PAYLOAD_BYTES);
        if (wanted > buffer.length && grow.test(wanted + wanted / 4 - buffer.length)) {
            buffer = new byte[wanted + wanted / 4];
        }
        payloadKept = Math.min(Math.min(size, MAX_PAYLOAD_BYTES), buffer.length);
        System.arraycopy(payload, 0, buffer, 0, payloadKept);
        senderKept = copyIfItFits(sender, payloadKept);
        propertiesKept = copyIfItFits(properties, payloadKept + senderKept);
    }

    private int copyIfItFits(byte[] part, int at) {
        int length = at + part.length <= buffer.length ? part.length : 0;
        System.arraycopy(part, 0, buffer, at, length);
        return length;
    }

    synchronized long takeCount() {
        changed = false;
        return count;
    }

    synchronized long time() {
        return time;
    }

    /** Decodes outside the lock, for which the broker's thread may be waiting. */
    Snapshot snapshot(int maxPayloadBytes, String node) {
        ApplicationMessage copy;
        int wholeSize;
        long seen;
        synchronized (this) {
            int propertiesAt = payloadKept + senderKept;
            copy = new ApplicationMessage(
                    time,
                    senderKept == 0
                            ? EncodedClient.UNKNOWN
                            : new EncodedClient(Arrays.copyOfRange(buffer, payloadKept, propertiesAt)),
                    new Topic(topic, Content.NO_BYTES),
                    qos,
                    retain,
                    new Content(
                            Arrays.copyOfRange(buffer, propertiesAt, propertiesAt + propertiesKept),
                            Content.NEVER,
                            Arrays.copyOf(buffer, Math.min(payloadKept, maxPayloadBytes))));
            wholeSize = size;
            seen = count;
        }
        return new Snapshot(copy.toMessage("example", null, node), wholeSize, seen);
    }
}
