package dev.millrace.log.internal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One file of records. It ends where the next begins.
 *
 * @param base the offset of its first record
 * @param openedMillis every record of the segments before it was appended by this time
 */
record Segment(long base, long epoch, long openedMillis) {
    /** Fixed, so that the records of a segment with a broken header can still be found. */
    static final int HEADER_SIZE = FileHeader.SIZE + 12 + Lineage.DEPTH * 16;

    private static final Pattern NAME = Pattern.compile("([0-8]\\d{18})-([0-9a-f]{16})\\.segment");

    /**
     * A segment as found on disk.
     *
     * @param fileEnd the offset at which the file ends
     * @param ancestry the epochs before its base; empty if the header is broken
     */
    record Stored(Segment segment, long fileEnd, List<Epoch> ancestry, boolean headerIntact) {}

    /** Returns null if the name is not a segment's. */
    static @Nullable Stored read(Disk disk, String name) throws IOException {
        Matcher matcher = NAME.matcher(name);
        if (!matcher.matches()) {
            return null;
        }
        long base = Long.parseLong(matcher.group(1));
        long epoch = Long.parseUnsignedLong(matcher.group(2), 16);
        ByteBuffer header = ByteBuffer.allocate(HEADER_SIZE);
        long fileEnd;
        try (DiskFile file = disk.open(name)) {
            file.read(header, 0);
            fileEnd = base + Math.max(0, file.size() - HEADER_SIZE);
        }
        if (!FileHeader.SEGMENT.isIntact(name, header, FileHeader.contents(header))) {
            // A time in the future makes retention and searches by time rely on the neighbours.
            return new Stored(new Segment(base, epoch, Long.MAX_VALUE), fileEnd, List.of(), false);
        }
        Segment segment = new Segment(
                base, epoch, header.clear().position(FileHeader.SIZE).getLong());
        List<Epoch> ancestry = new ArrayList<>();
        for (int count = header.getInt(); count > 0; count--) {
            ancestry.add(new Epoch(header.getLong(), header.getLong()));
        }
        return new Stored(segment, fileEnd, ancestry, true);
    }

    ByteBuffer header(List<Epoch> ancestry) {
        ByteBuffer header = ByteBuffer.allocate(HEADER_SIZE).position(FileHeader.SIZE);
        header.putLong(openedMillis).putInt(ancestry.size());
        ancestry.forEach(ancestor -> header.putLong(ancestor.id()).putLong(ancestor.start()));
        FileHeader.SEGMENT.seal(header.clear(), FileHeader.contents(header));
        return header;
    }

    String name() {
        return name(base, "segment");
    }

    /** Names a file that holds this segment's bytes from {@code offset} on. */
    String name(long offset, String extension) {
        return String.format(Locale.ROOT, "%019d-%016x.%s", offset, epoch, extension);
    }

    long filePosition(long offset) {
        return HEADER_SIZE + offset - base;
    }
}
