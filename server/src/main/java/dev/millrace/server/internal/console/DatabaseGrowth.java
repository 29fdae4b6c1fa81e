package dev.millrace.server.internal.console;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.OptionalDouble;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** How fast the embedded database has grown within the last week. Its sizes are noted in a file, so that a restart loses none. */
final class DatabaseGrowth {
    private static final Logger LOG = LoggerFactory.getLogger(DatabaseGrowth.class);
    private static final Duration WINDOW = Duration.ofDays(7);
    private static final Duration BETWEEN_NOTES = Duration.ofHours(1);
    private static final Duration LEAST_TIME = Duration.ofSeconds(15);

    /** More than a checkpoint takes away with the write-ahead log, so rows were deleted, and the sizes before say nothing. */
    private static final long DROP_BYTES = 128L << 20;

    private final Path file;
    private final Deque<Size> sizes = new ArrayDeque<>();

    private record Size(Instant time, long bytes) {}

    DatabaseGrowth(Path file) {
        this.file = file;
        try {
            for (String line : Files.readAllLines(file)) {
                String[] parts = line.split(" ", 2);
                sizes.add(new Size(Instant.parse(parts[0]), Long.parseLong(parts[parts.length - 1])));
            }
        } catch (NoSuchFileException first) {
            // There is nothing to go by yet.
        } catch (IOException | DateTimeException | NumberFormatException e) {
            LOG.debug("Only a part of {} can be read", file, e);
        }
    }

    synchronized void note(Instant now, long bytes) {
        Size last = sizes.peekLast();
        if (last != null && (bytes < last.bytes() - DROP_BYTES || now.isBefore(last.time()))) {
            sizes.clear();
        } else if (last != null && now.isBefore(last.time().plus(BETWEEN_NOTES))) {
            return;
        }
        sizes.removeIf(size -> size.time().isBefore(now.minus(WINDOW)));
        sizes.add(new Size(now, bytes));
        try {
            Files.write(
                    file,
                    sizes.stream().map(size -> size.time() + " " + size.bytes()).toList());
        } catch (IOException e) {
            // On a full disk the sizes in memory are all the more needed.
            LOG.debug("Cannot write {}", file, e);
        }
    }

    /** Until it has taken that much more. It is empty if the database does not grow, or that is not known yet. */
    synchronized OptionalDouble daysToFill(long room, Instant now, long bytes) {
        Size first = sizes.peekFirst();
        if (first == null || now.isBefore(first.time().plus(LEAST_TIME))) {
            return OptionalDouble.empty();
        }
        double days = (double) Duration.between(first.time(), now).toMillis()
                / Duration.ofDays(1).toMillis();
        if (room <= 0) {
            return OptionalDouble.of(0);
        }
        return bytes > first.bytes()
                ? OptionalDouble.of(days * room / (bytes - first.bytes()))
                : OptionalDouble.empty();
    }
}
