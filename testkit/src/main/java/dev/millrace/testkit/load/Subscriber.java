package dev.millrace.testkit.load;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Selector;
import java.util.BitSet;
import java.util.List;

/** Acknowledges deliveries, and checks that each publisher's messages come once and in order. */
final class Subscriber extends LoadClient {
    private final int[] received;
    // Retained messages come in no order, so they are ticked off instead.
    private final BitSet retained = new BitSet();

    Subscriber(Load load, LoadTally tally, int number, Selector selector) throws IOException {
        super(load, tally, number, selector, 1 << 16);
        received = new int[load.publishers];
    }

    @Override
    List<String> filters() {
        return List.of(load.filter);
    }

    @Override
    void onPacket(int header, ByteBuffer body) {
        if (header == PUBREL) {
            begin(PUBCOMP, 2).putShort(body.getShort());
            return;
        }
        if ((header & 0xF0) != PUBLISH) {
            throw new IllegalStateException("subscriber %d got a packet of type 0x%02X".formatted(number, header));
        }
        Buffers.skip(body, body.getChar());
        int qos = header >> 1 & 3;
        if (qos > 0) {
            begin(qos == 1 ? PUBACK : PUBREC, 2).putShort(body.getShort());
        }
        if (load.mqtt5) {
            Buffers.skip(body, Buffers.getVariable(body));
        }
        if (load.payloads == null) {
            check(Reading.read(body));
        }
        tally.delivered++;
    }

    private void check(Reading reading) {
        int index = (int) (reading.sequence() - load.firstSequence);
        boolean expected = reading.publisher() < received.length
                && (load.retainedTopics
                        ? tickOff(index * load.publishers + reading.publisher())
                        : index == received[reading.publisher()]++);
        if (!expected) {
            throw new IllegalStateException(
                    "a message was lost, repeated or reordered: subscriber %d got %d of publisher %d"
                            .formatted(number, reading.sequence(), reading.publisher()));
        }
        if (load.rate > 0) {
            tally.recordLatency(reading.dueMicros());
        }
    }

    private boolean tickOff(int message) {
        boolean isNew = !retained.get(message);
        retained.set(message);
        return isNew;
    }
}
