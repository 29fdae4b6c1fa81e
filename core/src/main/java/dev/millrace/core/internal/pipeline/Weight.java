package dev.millrace.core.internal.pipeline;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties.UserProperty;

/**
 * Estimates the most heap that an entry takes on its way into a destination. A payload can be shown to it in pieces, so
 * that it is weighed before it is loaded.
 */
public final class Weight {
    /** The entry's objects, and its row's. */
    private static final int OF_AN_ENTRY = 400;

    /** The bytes, a string of them or of their Base64, and a driver's encoding of that. */
    private static final double COPIES = 3.75;

    /** One letter past Latin-1 doubles a Java string, and encoding that takes three bytes a letter and then a copy. */
    private static final double COPIES_OF_WIDE_TEXT = 7;

    private static final int OF_A_KEY_OR_OBJECT = 256;
    private static final int OF_AN_ELEMENT = 24;

    /** No sink makes objects of more than 250,000 members of one payload. */
    private static final long MAX_STRUCTURE = 250_000L * (OF_A_KEY_OR_OBJECT + OF_AN_ELEMENT);

    private static final int WIDE = 1;
    private static final int BINARY = 2;
    private static final int[] STRUCTURE = new int[256];
    private static final int[] TRAITS = new int[256];

    static {
        STRUCTURE[':'] = OF_A_KEY_OR_OBJECT;
        STRUCTURE['{'] = OF_A_KEY_OR_OBJECT;
        STRUCTURE[','] = OF_AN_ELEMENT;
        // An escape can spell any letter.
        TRAITS['\\'] = WIDE;
        for (int lead = 0xC4; lead <= 0xFF; lead++) {
            TRAITS[lead] = lead <= 0xF4 ? WIDE : BINARY;
        }
    }

    private long bytes;
    private long structure;
    private int traits;

    public static long of(Entry entry) {
        if (entry instanceof Event event) {
            return ofText(event.details().length());
        }
        Message message = (Message) entry;
        long text = message.topic().length();
        for (UserProperty property : message.properties().user()) {
            text += OF_AN_ELEMENT + property.name().length() + property.value().length();
        }
        Weight weight = new Weight();
        weight.add(message.payload(), 0, message.payload().length);
        return weight.total() + (long) (text * COPIES);
    }

    /** Of that many bytes that nobody has looked at. */
    public static long ofText(long bytes) {
        return OF_AN_ENTRY + (long) (bytes * COPIES_OF_WIDE_TEXT);
    }

    /** Of payloads that are sent on as they are. */
    static long ofPassingOn(long bytes) {
        return bytes / 2 * 3;
    }

    /** Takes the next piece of a payload. */
    public void add(byte[] piece, int from, int to) {
        long found = 0;
        int seen = 0;
        for (int i = from; i < to; i++) {
            int next = piece[i] & 0xFF;
            found += STRUCTURE[next];
            seen |= TRAITS[next];
        }
        bytes += to - from;
        structure += found;
        traits |= seen;
    }

    public long total() {
        return OF_AN_ENTRY + ofCopies() + ((traits & BINARY) == 0 ? Math.min(structure, MAX_STRUCTURE) : 0);
    }

    /** Of the payload as one value, without the objects that its keys and elements may become. */
    public long ofCopies() {
        return (long) (bytes * (traits == WIDE ? COPIES_OF_WIDE_TEXT : COPIES));
    }
}
