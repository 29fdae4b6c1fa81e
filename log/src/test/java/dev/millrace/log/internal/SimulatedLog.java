package dev.millrace.log.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.log.internal.LogSettings.WhenFull;
import dev.millrace.log.internal.simulation.SimulatedClock;
import dev.millrace.log.internal.simulation.SimulatedDisk;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.NavigableMap;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.TreeMap;

/** A log on a simulated disk and clock, turned by hand, beside a model of what was appended to it. */
final class SimulatedLog {
    static final int MAX_SIZE = 64 << 10;
    static final int SEGMENT_SIZE = MAX_SIZE / 16;
    static final Duration KEEP = Duration.ofDays(7);

    /** What a reader saw from some offset to the end. */
    record Reading(NavigableMap<Long, ByteBuffer> records, long skippedBytes) {}

    final Random random;
    final SimulatedClock clock = new SimulatedClock();
    final NavigableMap<Long, ByteBuffer> appended = new TreeMap<>();
    final LogSettings settings;
    SimulatedDisk disk;
    Log log;

    SimulatedLog(long seed) {
        this(seed, MAX_SIZE, WhenFull.REFUSE);
    }

    SimulatedLog(long seed, long maxSize, WhenFull whenFull) {
        // The first draws of Random barely differ between small seeds.
        random = new Random(new SplittableRandom(seed).nextLong());
        settings = new LogSettings(maxSize, KEEP, whenFull);
        disk = new SimulatedDisk(random.nextLong());
        open();
    }

    void open() {
        log = Log.open(disk, clock, random, settings);
        appended.tailMap(log.end()).clear();
    }

    void restart() {
        log.close();
        open();
    }

    void cutPower() {
        disk.powerCut();
        restart();
    }

    long append(int size) {
        byte[] body = new byte[size];
        random.nextBytes(body);
        long offset = log.append(ByteBuffer.wrap(body));
        appended.put(offset, ByteBuffer.wrap(body));
        return offset;
    }

    /** Appends and syncs at least that many bytes, a few records at a time. */
    void write(long bytes) {
        for (long end = log.end() + bytes; log.end() < end; ) {
            for (int i = random.nextInt(3); i >= 0; i--) {
                append(random.nextInt(200));
            }
            log.turn();
        }
    }

    /** Writes as {@link #write} does, with a checkpoint that pins nothing after every step, as the broker would. */
    void writeAndCheckpoint(long bytes) {
        for (long end = log.end() + bytes; log.end() < end; ) {
            write(1);
            checkpointAtEnd();
        }
    }

    void checkpointAtEnd() {
        log.checkpoint(log.end(), log.end(), new byte[0]);
        settle();
    }

    void settle() {
        int turns = 0;
        while (log.turn()) {
            assertThat(++turns).as("turns until the writer is idle").isLessThan(1000);
        }
    }

    Reading read(long from) {
        return read(log, from);
    }

    static Reading read(Log log, long from) {
        NavigableMap<Long, ByteBuffer> records = new TreeMap<>();
        long skipped = 0;
        try (LogReader reader = log.reader()) {
            reader.seek(from);
            while (reader.next()) {
                skipped += reader.skippedBytes();
                ByteBuffer body = reader.body();
                records.put(
                        reader.offset(),
                        ByteBuffer.allocate(body.remaining()).put(body).flip());
            }
            return new Reading(records, skipped + reader.skippedBytes());
        }
    }

    /** Every synced record from the log's start reads back as it was appended, and nothing else does. */
    void assertWhole() {
        Reading reading = read(log.start());
        assertThat(reading.records()).isEqualTo(appended.subMap(log.start(), log.synced()));
        assertThat(reading.skippedBytes()).isZero();
    }

    List<String> files(String suffix) {
        return disk.names().stream().filter(name -> name.endsWith(suffix)).toList();
    }

    static long baseOf(String segmentName) {
        return Long.parseLong(segmentName, 0, 19, 10);
    }

    static byte[] stateOf(Checkpoint checkpoint) {
        ByteArrayOutputStream state = new ByteArrayOutputStream();
        checkpoint.state().forEachRemaining(state::writeBytes);
        return state.toByteArray();
    }
}
