package dev.millrace.broker.internal.journal;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.Queue;
import java.util.function.Consumer;

/** The changes of a checkpoint as bytes, in parts, so that no step needs the whole in one array. */
final class StateSnapshot implements Iterator<byte[]> {
    private static final int PART_BYTES = 128 << 10;

    private final FieldWriter part = new FieldWriter();
    private final ChangeEncoder encoder = new ChangeEncoder(part);
    private final Queue<byte[]> encoded = new ArrayDeque<>();
    private final Iterator<? extends StateChange> frozen;
    private long encodedBytes;

    /**
     * @param changing lists the changes that are encoded at once
     * @param frozen those that follow them, which another thread encodes as it writes
     */
    StateSnapshot(Consumer<Consumer<StateChange>> changing, Iterator<? extends StateChange> frozen) {
        this.frozen = frozen;
        changing.accept(change -> {
            encoder.write(change);
            if (part.length() >= PART_BYTES) {
                setAside();
            }
        });
        setAside();
    }

    /** The size of the changes that were encoded at once. */
    long encodedBytes() {
        return encodedBytes;
    }

    private void setAside() {
        encodedBytes += part.length();
        encoded.add(takePart());
    }

    private byte[] takePart() {
        byte[] bytes = part.toArray();
        part.clear();
        return bytes;
    }

    @Override
    public boolean hasNext() {
        return !encoded.isEmpty() || frozen.hasNext();
    }

    @Override
    public byte[] next() {
        if (!encoded.isEmpty()) {
            return encoded.remove();
        }
        do {
            encoder.write(frozen.next());
        } while (part.length() < PART_BYTES && frozen.hasNext());
        return takePart();
    }

    /** Decodes a snapshot whose parts may end anywhere. */
    static void read(Iterator<byte[]> parts, Consumer<StateChange> apply) {
        ByteBuffer window = ByteBuffer.allocate(0);
        while (window.hasRemaining() || parts.hasNext()) {
            int start = window.position();
            StateChange change;
            try {
                change = ChangeDecoder.decode(window);
            } catch (BufferUnderflowException | IllegalArgumentException cutShort) {
                // A change does not state its length, so only decoding shows that it goes on in the next part.
                if (!parts.hasNext()) {
                    throw cutShort;
                }
                byte[] next = parts.next();
                window = ByteBuffer.allocate(window.limit() - start + next.length)
                        .put(window.position(start))
                        .put(next)
                        .flip();
                continue;
            }
            apply.accept(change);
        }
    }
}
