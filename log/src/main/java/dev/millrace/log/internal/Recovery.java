package dev.millrace.log.internal;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.random.RandomGenerator;

/** Works out what a directory holds after a stop of any kind. It reads the records of the last segment only. */
final class Recovery {
    /** The state to go on from. Its lineage ends in a new epoch. */
    record Result(Extent extent, Lineage lineage, Checkpoints checkpoints, Bounds bounds) {}

    private record Gap(long from, long to) {}

    private final Disk disk;
    private final Damage damage;

    Recovery(Disk disk, Damage damage) {
        this.disk = disk;
        this.damage = damage;
    }

    Result run(RandomGenerator random) throws IOException {
        // Every version is checked before anything changes.
        List<String> names = disk.list();
        Checkpoints checkpoints = new Checkpoints(disk, names);
        List<Segment.Stored> stored = readHeaders(names);

        checkpoints.setAsideBroken(damage);
        deleteLeftovers(names, stored);
        // A killed process may have left entries that only the kernel's cache knows.
        disk.syncDirectory();

        Checkpoints.Durable checkpoint = checkpoints.durable();
        long end = checkpoint == null ? 0 : checkpoint.offset();
        if (!stored.isEmpty()) {
            end = recoverTail(stored.get(stored.size() - 1), end);
        }
        Segments segments = new Segments(
                stored.stream().map(Segment.Stored::segment).toList(),
                stored.isEmpty() ? end : stored.get(0).segment().base());
        Bounds bounds = new Bounds(disk, names);
        bounds.check(segments, damage);
        reportBrokenFiles(stored, segments, end);
        return new Result(new Extent(segments, end), lineage(stored, end, random), checkpoints, bounds);
    }

    private List<Segment.Stored> readHeaders(List<String> names) throws IOException {
        List<Segment.Stored> stored = new ArrayList<>();
        for (String name : names) {
            Segment.Stored segment = Segment.read(disk, name);
            if (segment != null) {
                stored.add(segment);
            }
        }
        stored.sort(
                Comparator.comparingLong((Segment.Stored each) -> each.segment().base())
                        .thenComparingLong(Segment.Stored::fileEnd));
        return stored;
    }

    /** Unfinished files, and empty segments whose replacement was already in place. */
    private void deleteLeftovers(List<String> names, List<Segment.Stored> stored) throws IOException {
        for (String name : names) {
            if (name.endsWith(FileHeader.UNFINISHED)) {
                disk.delete(name);
            }
        }
        for (int i = stored.size() - 2; i >= 0; i--) {
            Segment segment = stored.get(i).segment();
            if (segment.base() == stored.get(i + 1).segment().base()) {
                if (stored.remove(i).fileEnd() == segment.base()) {
                    disk.delete(segment.name());
                } else {
                    damage.reportFile(
                            segment.name(), 0, "It overlaps another segment, and is kept with .damaged added.");
                    disk.rename(segment.name(), segment.name() + ".damaged");
                }
            }
        }
    }

    /**
     * Returns the log's end. A gap below an offset that is known to have been synced is damage, and what follows it
     * stays. Any other gap is where a write was torn, and what follows it goes.
     */
    private long recoverTail(Segment.Stored last, long checkpointed) throws IOException {
        Segment segment = last.segment();
        long knownSynced = Math.max(segment.base(), checkpointed);
        List<Gap> gaps = new ArrayList<>();
        try (SegmentScanner scanner = new SegmentScanner(disk, segment)) {
            for (long offset = segment.base(); offset < last.fileEnd(); ) {
                if (scanner.read(offset, last.fileEnd())) {
                    knownSynced = scanner.isFirstOfWrite() ? Math.max(knownSynced, offset) : knownSynced;
                    offset += scanner.size();
                } else {
                    Gap gap = new Gap(offset, scanner.resynchronise(offset, last.fileEnd()));
                    gaps.add(gap);
                    offset = gap.to();
                }
            }
        }
        long end = last.fileEnd();
        for (Gap gap : gaps) {
            if (gap.from() < knownSynced) {
                damage.report(segment, gap.from(), Math.min(gap.to(), knownSynced));
            }
            if (gap.to() > knownSynced) {
                end = gap.from();
                break;
            }
        }
        end = Math.max(end, knownSynced);
        settle(last, knownSynced, end);
        return end;
    }

    /** Cuts the file at the end, and makes the last write durable, since it may never have been synced. */
    private void settle(Segment.Stored last, long lastWrite, long end) throws IOException {
        Segment segment = last.segment();
        try (DiskFile file = disk.open(segment.name())) {
            if (end < last.fileEnd()) {
                if (!isZeros(new FileRange(file, segment.filePosition(end), last.fileEnd() - end))) {
                    damage.reportTorn(segment, end, last.fileEnd());
                }
                file.truncate(segment.filePosition(end));
            }
            // After a failed sync the kernel serves pages that it will never write, unless they are written again.
            long position = segment.filePosition(lastWrite);
            FileRange.copy(file, position, file, position, end - lastWrite);
            file.sync();
        }
    }

    private static boolean isZeros(InputStream stream) throws IOException {
        for (byte[] block = stream.readNBytes(8192); block.length > 0; block = stream.readNBytes(8192)) {
            if (!Arrays.equals(block, new byte[block.length])) {
                return false;
            }
        }
        return true;
    }

    private void reportBrokenFiles(List<Segment.Stored> stored, Segments segments, long end) {
        for (int i = 0; i < stored.size(); i++) {
            Segment.Stored each = stored.get(i);
            if (!each.headerIntact()) {
                damage.reportFile(
                        "The header of " + each.segment().name(), Segment.HEADER_SIZE, "Its records are still read.");
            }
            if (each.fileEnd() < segments.endOf(i, end)) {
                damage.reportMissing(each.fileEnd(), segments.endOf(i, end));
            }
        }
    }

    private static Lineage lineage(List<Segment.Stored> stored, long end, RandomGenerator random) {
        NavigableMap<Long, Long> epochs = new TreeMap<>();
        for (Segment.Stored each : stored) {
            each.ancestry().forEach(epoch -> epochs.put(epoch.start(), epoch.id()));
            if (epochs.isEmpty()
                    || epochs.lastEntry().getValue() != each.segment().epoch()) {
                epochs.put(each.segment().base(), each.segment().epoch());
            }
        }
        // Where every trace of the earlier epochs is lost, a stand-in gives cursors something to refer to.
        if (end > 0 && epochs.lowerKey(end) == null) {
            epochs.put(0L, random.nextLong());
        }
        long epoch = random.nextLong();
        // A replica goes on in the epoch that it had. Any other takes the place of an epoch that wrote nothing.
        if (epochs.isEmpty() || epochs.lastEntry().getValue() != epoch) {
            epochs.put(end, epoch);
        }
        return new Lineage(epochs);
    }
}
