package dev.millrace.server.internal.store;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.millrace.log.internal.Log;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A file that does nothing but take up room, and is cut back when something else has filled the disk. A start needs a
 * little room, and so does deleting from the log.
 */
public record SpareRoom(Path directory) {
    private static final Logger LOG = LoggerFactory.getLogger(SpareRoom.class);
    private static final String FILE = "spare-room";
    private static final int SIZE = 8 << 20;

    /** For SQLite's library, which is unpacked at each start, and for its write-ahead log. */
    private static final int FOR_A_START = 2 << 20;

    /** Takes the room whenever there is plenty, and gives half of it up when the log cannot write. */
    public void keepFor(Log log) {
        fill();
        AtomicBoolean mayBeCut = new AtomicBoolean(size() < SIZE);
        log.onProgress(() -> {
            if (log.outOfSpace()) {
                cutTo(SIZE / 2);
                mayBeCut.set(true);
            } else if (!log.full() && mayBeCut.getAndSet(false)) {
                fill();
            }
        });
    }

    private void fill() {
        long missing = SIZE - size();
        if (missing <= 0 || free() < missing + FOR_A_START) {
            return;
        }
        // A file system that compresses would store no zeros.
        byte[] noise = new byte[128 << 10];
        SplittableRandom random = new SplittableRandom();
        try {
            for (; missing > 0; missing -= noise.length) {
                random.nextBytes(noise);
                Files.write(file(), noise, CREATE, APPEND);
            }
        } catch (IOException e) {
            LOG.debug("Cannot fill {}", file(), e);
        }
    }

    /** Gives up what a start lacks, and returns whether that was enough. */
    boolean giveToAStart() {
        long lacking = FOR_A_START - free();
        if (lacking > 0) {
            cutTo(Math.max(0, size() - lacking));
        }
        return free() >= FOR_A_START / 4 * 3;
    }

    private void cutTo(long size) {
        if (size() > size) {
            try (FileChannel channel = FileChannel.open(file(), WRITE)) {
                channel.truncate(size);
                // Some file systems hand out freed blocks only once the change is durable.
                channel.force(true);
            } catch (IOException e) {
                LOG.warn("Cannot free the room that {} takes: {}", file(), e.toString());
            }
        }
    }

    private Path file() {
        return directory.resolve(FILE);
    }

    private long size() {
        return file().toFile().length();
    }

    private long free() {
        return directory.toFile().getUsableSpace();
    }
}
