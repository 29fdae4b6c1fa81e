package dev.millrace.broker.internal.feed;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.broker.internal.journal.EntryDecoder;
import dev.millrace.broker.internal.journal.EntryIds;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.pipeline.PausedException;
import dev.millrace.core.internal.pipeline.Source;
import dev.millrace.log.internal.Hold;
import dev.millrace.log.internal.Log;
import dev.millrace.log.internal.Resume;
import java.time.InstantSource;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One pipeline's claim on the log. It keeps the records from the pipeline's position on, whether or not a source is
 * open, and while it lives the QoS 0 messages that it selects are logged.
 */
public final class LogFeed implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(LogFeed.class);

    private final Log log;
    private final InstantSource clock;
    private final String name;
    private final Predicate<String> topics;
    private final Supplier<EntryDecoder> decoders;
    private final Consumer<LogFeed> closed;
    private final Hold hold;
    private final LagCounter lag;
    private final Gaps gaps = new Gaps();
    private volatile long position;
    private volatile long end = Long.MAX_VALUE;
    private volatile Consumer<Gap> gapListener = gap -> {};

    LogFeed(
            Log log,
            InstantSource clock,
            String name,
            String start,
            Predicate<String> topics,
            Supplier<EntryDecoder> decoders,
            Consumer<LogFeed> closed) {
        this.log = log;
        this.clock = clock;
        this.name = name;
        this.topics = topics;
        this.decoders = decoders;
        this.closed = closed;
        Resume resume = log.resolve(start);
        this.position = resume.related() ? wanted(resume) : resume.offset();
        this.hold = log.hold(name, position);
        this.lag = new LagCounter(log, decoders.get(), position);
    }

    public Source open() {
        return new LogSource(this, log, clock, decoders.get());
    }

    /** For a reader that has no use for a payload of this length or more, and so needs no more of one. */
    public Source openCuttingPayloadsAt(int bytes) {
        return new LogSource(this, log, clock, decoders.get()).cuttingPayloadsAt(bytes);
    }

    /** What was last acknowledged. Stored, it is where to start when a destination has no cursor. */
    public String position() {
        return log.cursor(position);
    }

    /** How many selected entries lie between the position and the end. For a long backlog it is at first an estimate. */
    public long lag() {
        return lag.count(Math.min(end, log.synced()));
    }

    /** Ends the feed at a position, as a replay does. */
    public void until(String last) {
        end = wanted(log.resolve(last));
        closed.accept(this);
    }

    /** Whether the entry lies before the position, so that the feed will not pass it on. */
    public boolean hasPassed(Entry entry) {
        return EntryIds.offsetOf(entry.id()) < position;
    }

    public boolean finished() {
        return position >= end;
    }

    /** Is told, on the pipeline's thread, of each part of the log that was gone before it could be read. */
    public void onGap(Consumer<Gap> listener) {
        gapListener = listener;
    }

    @Override
    public void close() {
        closed.accept(this);
        hold.close();
    }

    boolean wants(String topic) {
        return topics.test(topic);
    }

    long end() {
        return end;
    }

    /** Goes to the destination's cursor, backwards too, and returns the offset to read from. */
    long resume(@Nullable String cursor) {
        Resume found = cursor == null ? null : log.resolve(cursor);
        if (found == null || !found.related()) {
            return position;
        }
        long wanted = wanted(found);
        if (wanted != position) {
            hold.advance(wanted);
            if (wanted < position && wanted < log.start()) {
                hold.advance(position);
                throw new PausedException("The destination has lost rows that it had committed, and "
                        + (Math.min(position, log.start()) - wanted) + " bytes of the log that made them are gone."
                        + " Restore the destination or, to go on without those rows, delete this integration's row"
                        + " from its millrace_cursors.");
            }
            position = wanted;
            lag.restartAt(wanted);
        }
        return wanted;
    }

    void acknowledge(long offset, int entries) {
        position = offset;
        hold.advance(offset);
        lag.advanceTo(offset, entries);
        gaps.forgetBelow(offset);
    }

    void missed(Gap gap) {
        for (Gap part : gaps.add(gap)) {
            lag.restartAt(position);
            LOG.warn(
                    "{} missed {} bytes of the log, which were deleted or damaged before it read them.",
                    quote(name),
                    part.bytes());
            gapListener.accept(part);
        }
    }

    private static long wanted(Resume resume) {
        return resume.offset() - resume.missingBytes();
    }
}
