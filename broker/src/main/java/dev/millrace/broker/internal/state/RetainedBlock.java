package dev.millrace.broker.internal.state;

import dev.millrace.broker.internal.journal.Locator;
import dev.millrace.broker.internal.journal.StateChange;
import dev.millrace.broker.internal.journal.StateChange.Retained;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads and rewrites a few dozen retained topics that are packed, in order, into one array. Each topic is stored as
 * what it adds to the one before, so that it takes about 20 bytes, where objects would take 170. An array never
 * changes, so a snapshot can read it from another thread.
 */
final class RetainedBlock {
    static final byte[] EMPTY = {};

    private final byte[] bytes;
    private int position;

    // The current entry.
    private int start;
    private int shared;
    private char[] topic = new char[64];
    private int length;
    private long id;
    private long location;
    private int size;
    private long expiresAt;

    /** Stands before the first entry. */
    RetainedBlock(byte[] bytes) {
        this.bytes = bytes;
    }

    static List<Retained> unpack(byte[] bytes) {
        List<Retained> entries = new ArrayList<>();
        for (RetainedBlock block = new RetainedBlock(bytes); block.next(); ) {
            entries.add(block.entry());
        }
        return entries;
    }

    static byte[] pack(List<Retained> entries) {
        ByteBuffer out = ByteBuffer.allocate(
                entries.stream().mapToInt(RetainedBlock::mostBytes).sum());
        String before = "";
        for (Retained entry : entries) {
            write(out, entry, sharedLength(before, entry.topic()));
            before = entry.topic();
        }
        return Arrays.copyOf(out.array(), out.position());
    }

    /** Moves to the next entry. Returns false if there is none. */
    boolean next() {
        start = position;
        if (position == bytes.length) {
            return false;
        }
        shared = (int) number();
        length = shared + (int) number();
        if (length > topic.length) {
            topic = Arrays.copyOf(topic, length);
        }
        for (int i = shared; i < length; i++) {
            topic[i] = (char) number();
        }
        id = number();
        location = id + number();
        size = (int) number();
        expiresAt = number() + StateChange.NEVER;
        return true;
    }

    Retained entry() {
        return new Retained(new String(topic, 0, length), new Locator(id, location, size), expiresAt);
    }

    long location() {
        return location;
    }

    long expiresAt() {
        return expiresAt;
    }

    /** Moves to the first entry whose topic is not below the given one, and returns it. Null if there is none. */
    @Nullable
    Retained seek(String wanted) {
        return pass(wanted) < 0 ? null : entry();
    }

    /**
     * Passes the entries below a topic. Returns how many characters the last of them shares with it, or the complement
     * of that if no entry is left.
     */
    private int pass(String wanted) {
        int matched = 0;
        while (next()) {
            // One that shares more with the last than that did with the topic is below it too.
            if (shared <= matched) {
                int same = shared;
                while (same < length && same < wanted.length() && topic[same] == wanted.charAt(same)) {
                    same++;
                }
                if (same == wanted.length() || (same < length && topic[same] > wanted.charAt(same))) {
                    return matched;
                }
                matched = same;
            }
        }
        return ~matched;
    }

    /**
     * A block after a change.
     *
     * @param replaced the entry that the topic had
     */
    record Edit(byte[] bytes, @Nullable Retained replaced) {}

    /** Gives a topic this entry, or with null none. */
    static Edit edit(byte[] bytes, String topic, @Nullable Retained entry) {
        RetainedBlock block = new RetainedBlock(bytes);
        int passed = block.pass(topic);
        int sharedWithLast = passed < 0 ? ~passed : passed;
        int from = block.start;
        Retained following = passed < 0 ? null : block.entry();
        Retained replaced = following != null && following.topic().equals(topic) ? following : null;
        if (replaced != null) {
            following = block.next() ? block.entry() : null;
        }
        // The entry that follows is written again, because what it shares with the one before may have changed.
        ByteBuffer out = ByteBuffer.allocate(mostBytes(entry) + mostBytes(following));
        if (entry != null) {
            write(out, entry, sharedWithLast);
        }
        if (following != null) {
            int sharedWithTopic = sharedLength(topic, following.topic());
            write(out, following, entry != null ? sharedWithTopic : Math.min(sharedWithLast, sharedWithTopic));
        }
        int rest = bytes.length - block.position;
        byte[] edited = Arrays.copyOf(bytes, from + out.position() + rest);
        System.arraycopy(out.array(), 0, edited, from, out.position());
        System.arraycopy(bytes, block.position, edited, edited.length - rest, rest);
        return new Edit(edited, replaced);
    }

    static int sharedLength(String one, String other) {
        int same = 0;
        while (same < one.length() && same < other.length() && one.charAt(same) == other.charAt(same)) {
            same++;
        }
        return same;
    }

    /** How much longer an entry is than before its message was first copied. */
    static int growthByMoving(Locator message) {
        return (63 - Long.numberOfLeadingZeros((message.location() - message.id()) | 1)) / 7;
    }

    private static int mostBytes(@Nullable Retained entry) {
        return entry == null ? 0 : 3 * entry.topic().length() + 48;
    }

    private static void write(ByteBuffer out, Retained entry, int shared) {
        String topic = entry.topic();
        write(out, shared);
        write(out, topic.length() - shared);
        for (int i = shared; i < topic.length(); i++) {
            write(out, topic.charAt(i));
        }
        Locator message = entry.message();
        write(out, message.id());
        write(out, message.location() - message.id());
        write(out, message.size());
        write(out, entry.expiresAt() - StateChange.NEVER); // So that never takes one byte.
    }

    private static void write(ByteBuffer out, long number) {
        long rest = number;
        for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
            out.put((byte) (rest | 0x80));
        }
        out.put((byte) rest);
    }

    private long number() {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = bytes[position++];
            value |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return value;
            }
        }
    }
}
