package dev.millrace.testkit.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Selector;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/** Sends numbered messages, and remembers which were acknowledged. */
final class Publisher extends LoadClient {
    private static final int PACKET_IDS = 65_535;
    private static final int MAX_UNSENT_BYTES = 8192;

    /** Whether it stands in the run's queue of publishers that may send. */
    boolean queued;

    private final BitSet acknowledged = new BitSet();
    private final byte[][] topics;
    private int sent;
    private int inFlight;

    Publisher(Load load, LoadTally tally, int number, Selector selector) throws IOException {
        super(load, tally, number, selector, 512);
        String own = load.topics.apply(number);
        topics = new byte[Math.max(1, load.subtopics)][];
        Arrays.setAll(topics, index -> (load.subtopics == 0 ? own : own + "/" + index).getBytes(UTF_8));
    }

    @Override
    List<String> filters() {
        return IntStream.range(0, load.idleSubscriptions)
                .mapToObj(index -> "load/" + number + "/+/idle/" + index)
                .toList();
    }

    boolean maySend() {
        return sent < load.messagesEach
                && inFlight < Math.min(load.window, receiveMaximum)
                && unsentBytes() < MAX_UNSENT_BYTES;
    }

    /** Queues the next message. {@code scratch} has room for one reading. */
    void send(long dueMicros, byte[] scratch) {
        long sequence = load.firstSequence + sent;
        byte[] name = load.retainedTopics
                ? (load.topics.apply(number) + "/" + sequence).getBytes(UTF_8)
                : topics[sent % topics.length];
        byte[] payload = load.payloads == null ? scratch : load.payloads.of(number, sequence);
        int size = load.payloads == null
                ? new Reading(number, sequence, dueMicros).write(scratch, load.payloadSize)
                : payload.length;
        ByteBuffer body = begin(
                PUBLISH | load.qos << 1 | (load.retainedTopics ? 1 : 0),
                2 + name.length + (load.qos > 0 ? 2 : 0) + (load.mqtt5 ? 1 : 0) + size);
        body.putShort((short) name.length).put(name);
        if (load.qos > 0) {
            body.putShort((short) (sent % PACKET_IDS + 1));
            inFlight++;
        }
        if (load.mqtt5) {
            body.put((byte) 0);
        }
        body.put(payload, 0, size);
        sent++;
        tally.sent++;
    }

    @Override
    void onPacket(int header, ByteBuffer body) {
        int packetId = body.getChar();
        if (header == PUBCOMP) {
            settle();
        } else if (header != (load.qos == 1 ? PUBACK : PUBREC)) {
            throw new IllegalStateException("publisher %d got a packet of type 0x%02X".formatted(number, header));
        } else if (body.hasRemaining() && (body.get() & 0xFF) >= FIRST_FAILURE_CODE) {
            tally.refused++;
            settle();
        } else {
            acknowledge(packetId);
        }
    }

    private void acknowledge(int packetId) {
        // The latest message that had this id.
        int index = sent - 1 - Math.floorMod(sent - packetId, PACKET_IDS);
        if (index < 0 || acknowledged.get(index)) {
            throw new IllegalStateException("publisher " + number + " got an acknowledgement that it was not owed");
        }
        acknowledged.set(index);
        tally.acknowledged++;
        if (load.qos == 2) {
            begin(PUBREL, 2).putShort((short) packetId);
        } else {
            settle();
        }
    }

    private void settle() {
        inFlight--;
        tally.settled++;
    }

    LoadResult.Sent account() {
        return new LoadResult.Sent(sent, acknowledged);
    }
}
