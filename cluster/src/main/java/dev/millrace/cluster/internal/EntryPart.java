package dev.millrace.cluster.internal;

import java.nio.ByteBuffer;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.apache.ratis.thirdparty.com.google.protobuf.UnsafeByteOperations;

/**
 * One Raft entry: the whole or a part of a group write, a command or a checkpoint. The parts of one kind follow each
 * other, and those of different kinds may alternate.
 *
 * @param term of the leadership that made it. Ratis would append it in any later term that the same member leads, too
 * @param offset where the records begin, or what the checkpoint covers
 * @param keepFrom the oldest offset that the leader's holds, or the checkpoint, need
 */
record EntryPart(PartKind kind, long term, boolean first, boolean last, long offset, long keepFrom, ByteString bytes) {
    static final int MAX_BYTES = 512 << 10;

    private static final int HEADER = 2 + 3 * Long.BYTES;

    /** Stored by ordinal. */
    enum PartKind {
        RECORDS,
        COMMAND,
        CHECKPOINT,
        /** Changes nothing. Once it is committed, so is all that any leader had committed before. */
        MARK
    }

    @SuppressWarnings("EnumOrdinal") // A kind is only ever added at the end.
    ByteString encode() {
        ByteBuffer entry = ByteBuffer.allocate(HEADER + bytes.size())
                .put((byte) kind.ordinal())
                .put((byte) ((first ? 1 : 0) | (last ? 2 : 0)))
                .putLong(term)
                .putLong(offset)
                .putLong(keepFrom);
        bytes.copyTo(entry);
        return UnsafeByteOperations.unsafeWrap(entry.array());
    }

    static EntryPart decode(ByteString entry) {
        ByteBuffer header = entry.substring(0, HEADER).asReadOnlyByteBuffer();
        PartKind kind = PartKind.values()[header.get()];
        int flags = header.get();
        return new EntryPart(
                kind,
                header.getLong(),
                (flags & 1) != 0,
                (flags & 2) != 0,
                header.getLong(),
                header.getLong(),
                entry.substring(HEADER));
    }
}
