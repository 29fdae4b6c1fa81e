package dev.millrace.broker.internal.journal;

import dev.millrace.core.internal.pipeline.Weight;
import dev.millrace.log.internal.LogReader;
import java.nio.ByteBuffer;

/**
 * A publication in the log that is too large to load for a look at it. It is read field by field, in the order that
 * {@link ChangeEncoder} writes them.
 */
final class LargeRecord {
    private static final int MAX_NUMBER_BYTES = 10;

    private final LogReader reader;
    private final String topic;
    private final int payloadStart;
    private final int payloadLength;
    private int position;

    LargeRecord(LogReader reader) {
        this.reader = reader;
        skipNumbers(2); // The type and the time.
        skipBytes(); // The sender.
        int topicStart = position;
        skipBytes();
        topic = new FieldReader(reader.body(topicStart, position - topicStart)).text();
        skipNumbers(2); // The QoS and the retain flag.
        skipBytes(); // The properties.
        skipNumbers(1); // The expiry.
        payloadLength = number();
        payloadStart = position;
    }

    String topic() {
        return topic;
    }

    /** The record up to its payload's first byte. */
    ByteBuffer head() {
        return reader.body(0, payloadStart);
    }

    byte[] payload(int maxBytes) {
        return reader.copy(payloadStart, Math.min(maxBytes, payloadLength));
    }

    long weight() {
        Weight weight = new Weight();
        for (int done = 0; done < payloadLength; done += LogReader.WINDOW) {
            ByteBuffer piece = reader.body(payloadStart + done, Math.min(LogReader.WINDOW, payloadLength - done));
            weight.add(piece.array(), piece.arrayOffset(), piece.arrayOffset() + piece.limit());
        }
        return weight.total() + Weight.ofText(payloadStart);
    }

    private int number() {
        ByteBuffer bytes = reader.body(position, Math.min(MAX_NUMBER_BYTES, reader.length() - position));
        int value = new FieldReader(bytes).integer();
        position += bytes.position();
        return value;
    }

    private void skipNumbers(int count) {
        for (int i = 0; i < count; i++) {
            number();
        }
    }

    private void skipBytes() {
        int length = number();
        position += length;
    }
}
