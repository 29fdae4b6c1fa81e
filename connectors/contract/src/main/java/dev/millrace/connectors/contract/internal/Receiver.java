package dev.millrace.connectors.contract.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.destination.HostNode;
import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.EntryPosition;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties;
import java.util.List;
import java.util.Map;

/** A table or topic of one test's own, which is sent {@code {"n":0}}, {@code {"n":1}} and so on under {@link #TOPIC}. */
public interface Receiver extends AutoCloseable {
    String TOPIC = "contract/numbers";

    /** When they all arrived. As in a log, a message has the same time whenever it is read. */
    long START = Long.getLong("millrace.start", System.currentTimeMillis());

    String uri();

    /** The fields that the destination needs beside its URI. */
    default Map<String, String> settings() {
        return Map.of();
    }

    /** With the parts that a built-in destination needs. */
    default HostNode node() {
        return NumberWriter.NODE;
    }

    /** Every number that a reader finds there, in order, and as often as it is there. No target is open meanwhile. */
    List<Integer> landed();

    /** A message that this place will never take. */
    Entry bad(int number);

    /** Makes every write fail, through no fault of the records. Where there is a server, this kills it. */
    void breakDown();

    /** Returns once writing can succeed again. */
    void recover();

    @Override
    default void close() {}

    /** The message at that place in the log. */
    static Message message(int number, String topic, String payload) {
        EntryPosition position = new EntryPosition(1, number);
        return new Message(
                position.id(),
                START,
                "contract",
                Client.UNKNOWN,
                topic,
                payload.getBytes(UTF_8),
                1,
                false,
                MessageProperties.NONE,
                null,
                position);
    }

    static Message message(int number) {
        return message(number, TOPIC, "{\"n\":" + number + "}");
    }

    /** The number in a payload that arrived as it was sent. */
    static int numberIn(String payload) {
        return Integer.parseInt(payload.replaceFirst("^\\{\"n\":(\\d+)}$", "$1"));
    }
}
