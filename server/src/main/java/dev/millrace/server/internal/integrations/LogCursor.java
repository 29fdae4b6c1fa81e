package dev.millrace.server.internal.integrations;

import dev.millrace.broker.internal.feed.LogFeed;
import dev.millrace.core.internal.pipeline.Allowance;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.Cursors;
import dev.millrace.core.internal.pipeline.PausedException;
import dev.millrace.core.internal.pipeline.Source;
import dev.millrace.log.internal.Log;
import dev.millrace.log.internal.LogPosition;
import dev.millrace.log.internal.Resume;
import dev.millrace.server.internal.integrations.Starts.Start;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The rules for where an integration goes on in the log.
 *
 * <p>Copies of a log share their records up to the moment of copying, and then branch. A destination has a cursor for
 * each branch, and has every record that lies on the way to any of them. A node goes on from the furthest such record of
 * its own log. If a cursor stands there it takes that one, and the token keeps out any copy that has the same records
 * ahead of it. If they have all turned off into other branches, it adds one. So no two cursors ever pass the same record.
 */
public final class LogCursor {
    private static final Logger LOG = LoggerFactory.getLogger(LogCursor.class);

    private final String id;
    private final LogFeed feed;
    private final Log log;
    private final Starts starts;
    private final BiConsumer<String, String> events;
    private final SecondNodeWatch watch;
    private String branch = LogFeed.PARTITION;

    /** The events are each a type and a message. */
    public LogCursor(String id, LogFeed feed, Starts starts, BiConsumer<String, String> events, InstantSource clock) {
        this.id = id;
        this.feed = feed;
        this.log = feed.log();
        this.starts = starts;
        this.events = events;
        this.watch = new SecondNodeWatch(events, clock);
    }

    public Source open() {
        return new BranchSource(feed.open());
    }

    /** Rows were written up to here without moving a cursor, so going back to one would write them all again. */
    public void passUncursoredRows() {
        starts.save(LogFeed.PARTITION, new Start("", feed.position(), feed.position()));
    }

    /** Null unless a copy of this node is running. Any thread may ask. */
    public @Nullable String warning() {
        return watch.warning();
    }

    /** Stored before the first claim, so that it is there whatever the destination loses. */
    private Start startIn(String destination) {
        Optional<Start> known = starts.find(LogFeed.PARTITION);
        if (known.isPresent() && known.get().destination().equals(destination)) {
            return known.get();
        }
        Start start =
                new Start(destination, feed.position(), known.map(Start::floor).orElse(null));
        starts.save(LogFeed.PARTITION, start);
        return start;
    }

    private Cursors.Branch choose(List<Cursors.Stored> cursors, Start start) {
        long landed = -1;
        long perhapsLanded = -1;
        String own = null;
        String unused = cursors.isEmpty() ? LogFeed.PARTITION : null;
        for (Cursors.Stored cursor : cursors) {
            String text = cursor.position();
            if (text == null) {
                unused = cursor.name();
                continue;
            }
            LogPosition position = LogPosition.parse(text);
            Resume resume = log.resolve(text);
            boolean onThisBranch = resume.shared() == position.offset();
            if (!resume.related() && position.knownFrom() > log.start()) {
                // It may have branched off longer ago than it remembers, so the node's own position is the best guess.
                perhapsLanded = Math.max(perhapsLanded, Math.min(position.knownFrom(), offsetOf(feed.position())));
            } else if (resume.related() && (resume.shared() > landed || (resume.shared() == landed && onThisBranch))) {
                landed = resume.shared();
                own = onThisBranch ? cursor.name() : null;
            }
        }
        if (own == null) {
            landed = Math.max(landed, perhapsLanded);
            own = unused != null ? unused : LogFeed.PARTITION + "/" + UUID.randomUUID();
        }
        long floor = start.floor() == null ? 0 : offsetOf(start.floor());
        long offset = Math.max(floor, landed < 0 ? withoutCursor(start) : landed);
        branch = own;
        watch.saw(cursors, own);
        return new Cursors.Branch(own, log.cursor(offset));
    }

    /** The destination is new, or has gone back to before the first claim. */
    private long withoutCursor(Start start) {
        long first = offsetOf(start.position());
        String position = feed.position();
        if (first >= log.start() || first >= offsetOf(position)) {
            return first;
        }
        // It does not pause: to delete the cursor is one way to go on from a pause, and a new database has no backup.
        String gap = "the destination has no cursor, and the log no longer reaches back to the first row written there."
                + " If it has lost rows too, replay what the log still holds";
        LOG.warn("Integration {} may have a gap: {}", feed.name(), gap);
        events.accept("gap", gap);
        starts.save(LogFeed.PARTITION, new Start(start.destination(), position, start.floor()));
        return offsetOf(position);
    }

    private long offsetOf(String position) {
        return log.resolve(position).shared();
    }

    /** It moves the cursor, since a deleted one could not tell a restored node which rows are there. */
    private String remedy() {
        return " Or, to go on without those rows, run this in it: UPDATE millrace_cursors SET source_position = '"
                + feed.position() + "' WHERE pipeline = '" + id + "' AND source_partition = '" + branch + "'";
    }

    private final class BranchSource implements Source {
        private final Source source;
        private boolean hasCursor;

        BranchSource(Source source) {
            this.source = source;
        }

        @Override
        public void drawOn(Allowance memory) {
            source.drawOn(memory);
        }

        @Override
        public void resume(Cursors cursors) {
            String position = claim(cursors);
            hasCursor = position != null;
            try {
                source.resume(partition -> position);
            } catch (PausedException lostRows) {
                throw new PausedException(lostRows.getMessage() + remedy());
            }
        }

        private @Nullable String claim(Cursors cursors) {
            Cursors.Place place = cursors.place();
            if (place == null || !place.keepsCursors()) {
                return cursors.claim(LogFeed.PARTITION);
            }
            Start start = startIn(place.access());
            return cursors.claimBranch(LogFeed.PARTITION, found -> choose(found, start));
        }

        @Override
        public boolean isClaimDue() {
            return hasCursor && watch.isLookDue();
        }

        @Override
        public Batch poll(int maxEntries, Duration wait) {
            return source.poll(maxEntries, wait);
        }

        @Override
        public void acknowledge(Batch batch) {
            source.acknowledge(batch);
        }

        @Override
        public boolean readsAhead() {
            return source.readsAhead();
        }

        @Override
        public OptionalLong lag() {
            return source.lag();
        }

        @Override
        public void close() {
            source.close();
        }
    }
}
