package dev.millrace.cluster.internal;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.millrace.cluster.internal.ClusterFiles.Applied;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.thirdparty.com.google.protobuf.CodedInputStream;
import org.apache.ratis.thirdparty.com.google.protobuf.InvalidProtocolBufferException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JacksonException;

/**
 * Looks at Ratis's files before Ratis does, which would either refuse a torn write or pass over real damage. A broken
 * entry with no intact one after it is a torn write, which this member never confirmed, and is cut.
 */
final class RaftStorageCheck {
    private static final Logger LOG = LoggerFactory.getLogger(RaftStorageCheck.class);
    private static final byte[] HEADER = "RaftLog1".getBytes(US_ASCII);

    /** An entry's first field is its term, and this is that field's tag. */
    private static final byte TERM_TAG = 0x08;

    private RaftStorageCheck() {}

    /** Cuts a torn write. Returns what is damaged, if anything is. */
    static @Nullable String run(ClusterFiles files, MemberIdentity identity) throws IOException {
        Applied applied;
        try {
            applied = files.applied();
        } catch (JacksonException e) {
            return files.appliedFile() + " cannot be read";
        }
        if (applied == null && !identity.founder()) {
            return files.appliedFile() + " is missing";
        }
        if (applied != null && !TermMark.isKnown(files, identity)) {
            return files.vote(identity.clusterId()) + " is missing or cannot be read";
        }
        if (applied != null && indexOfVoters(files.voters(identity.clusterId())) < 0) {
            return files.voters(identity.clusterId()) + " is missing or cannot be read";
        }
        return checkSegments(
                RaftSegment.list(files.raftState(identity.clusterId())), applied == null ? -1 : applied.index());
    }

    /** The index of the entry whose list of members the file holds, or -1. */
    static long indexOfVoters(Path file) throws IOException {
        try {
            LogEntryProto entry = LogEntryProto.parseFrom(Files.readAllBytes(file));
            return entry.hasConfigurationEntry() ? entry.getIndex() : -1;
        } catch (NoSuchFileException | InvalidProtocolBufferException e) {
            return -1;
        }
    }

    static @Nullable String checkSegments(List<RaftSegment> segments, long applied) throws IOException {
        long next = segments.isEmpty() ? applied + 1 : Math.min(segments.get(0).first(), applied + 1);
        for (RaftSegment segment : segments) {
            if (segment.first() != next) {
                return "the entries before " + segment.file() + " are missing";
            }
            byte[] bytes = Files.readAllBytes(segment.file());
            int end = 0;
            if (Arrays.equals(bytes, 0, Math.min(bytes.length, HEADER.length), HEADER, 0, HEADER.length)) {
                end = HEADER.length;
                for (int size = entrySize(bytes, end); size > 0; size = entrySize(bytes, end)) {
                    end += size;
                    next++;
                }
            }
            boolean open = segment.last() == RaftSegment.OPEN;
            if (open ? hasEntryAfter(bytes, end) || next <= applied : next != segment.last() + 1) {
                return segment.file() + " is damaged at byte " + end;
            }
            if (open || end < bytes.length) {
                cut(segment.file(), bytes, end);
            }
        }
        return next <= applied ? "the newest entries are missing" : null;
    }

    /** The size of the intact entry at this position, or 0. An entry is its length, its fields, and a CRC32C of both. */
    private static int entrySize(byte[] bytes, int position) {
        int length;
        int start;
        try {
            CodedInputStream in = CodedInputStream.newInstance(bytes, position, bytes.length - position);
            length = in.readRawVarint32();
            start = position + in.getTotalBytesRead();
        } catch (IOException cutShort) {
            return 0;
        }
        if (length <= 0 || length > bytes.length - start - Integer.BYTES || bytes[start] != TERM_TAG) {
            return 0;
        }
        CRC32C checksum = new CRC32C();
        checksum.update(bytes, position, start + length - position);
        return (int) checksum.getValue() == ByteBuffer.wrap(bytes).getInt(start + length)
                ? start + length + Integer.BYTES - position
                : 0;
    }

    private static boolean hasEntryAfter(byte[] bytes, int broken) {
        return IntStream.range(broken + 1, bytes.length).anyMatch(at -> bytes[at] != 0 && entrySize(bytes, at) > 0);
    }

    /** It also syncs, since a killed process may have left entries that only the kernel's cache knows. */
    private static void cut(Path file, byte[] bytes, int end) throws IOException {
        if (IntStream.range(end, bytes.length).anyMatch(at -> bytes[at] != 0)) {
            LOG.warn("{} ends in a write that was torn by a crash. It was never confirmed, and is cut.", file);
        }
        if (end == 0) {
            Files.delete(file);
            return;
        }
        try (FileChannel channel = FileChannel.open(file, WRITE)) {
            channel.truncate(end);
            channel.force(true);
        }
    }
}
