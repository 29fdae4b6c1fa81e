package dev.millrace.server.internal.integrations;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.feed.LogFeed;
import dev.millrace.core.internal.destination.Receipts;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.EntryPosition;
import dev.millrace.core.internal.pipeline.Allowance;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.Cursors;
import dev.millrace.core.internal.pipeline.DeadLetter;
import dev.millrace.core.internal.pipeline.OutageException;
import dev.millrace.core.internal.pipeline.Source;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.log.internal.Resume;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A part of the log, read again. It stays behind the live flow, which writes without looking at what is there, and so
 * would double whatever a replay had written ahead of it.
 */
final class ReplaySource implements JobSource {
    private final Job job;
    private final JobContext context;
    private final Function<String, LogFeed> feeds;
    private final BooleanSupplier givesWay;
    private LogFeed feed;
    private boolean released;
    private @Nullable Allowance memory;
    private @Nullable Source reader;
    private long awaited = -1;

    /** Holds the log from here on. The function opens a feed at a position. */
    ReplaySource(Job job, JobContext context, Function<String, LogFeed> feeds, BooleanSupplier givesWay) {
        this.job = job;
        this.context = context;
        this.feeds = feeds;
        this.givesWay = givesWay;
        this.feed = feeds.apply(job.latest().position());
        feed.until(job.until());
    }

    @Override
    public void drawOn(Allowance allowance) {
        memory = allowance;
    }

    @Override
    public void resume(Cursors cursors) {
        close();
        String committed = cursors.claim(LogFeed.PARTITION);
        Job stored = context.jobs().find(job.cursorId()).orElse(job);
        String start = stored.start(context.target().keepsReceipts()).position();
        Source opened = moveTo(committed == null ? start : committed).open();
        reader = opened;
        if (memory != null) {
            opened.drawOn(memory);
        }
        rewind();
    }

    /** By a new feed, which reports a gap if the log no longer reaches back that far, where the old one would pause. */
    private synchronized LogFeed moveTo(String position) {
        if (!released && !position.equals(feed.position())) {
            try (LogFeed ignored = feed) {
                feed = feeds.apply(position);
                feed.until(job.until());
            }
        }
        return feed;
    }

    private void rewind() {
        requireNonNull(reader).resume(partition -> null);
    }

    @Override
    public Batch poll(int maxEntries, Duration wait) {
        if (givesWay.getAsBoolean() || !liveFlowHasPassed(awaited)) {
            LockSupport.parkNanos(wait.toNanos());
            return Batch.EMPTY;
        }
        Batch batch = requireNonNull(reader).poll(maxEntries, wait);
        awaited = lastOffset(batch.entries());
        if (liveFlowHasPassed(awaited)) {
            return batch;
        }
        // The wait may be long, so the entries are read again after it rather than kept in memory.
        rewind();
        return Batch.EMPTY;
    }

    private static long lastOffset(List<Entry> entries) {
        return entries.isEmpty() ? -1 : EntryPosition.offsetOf(entries.get(entries.size() - 1));
    }

    private boolean liveFlowHasPassed(long offset) {
        LogFeed live = context.liveFeed();
        return live == null || offset < 0 || isPast(live.position(), offset);
    }

    private boolean isPast(String position, long offset) {
        Resume resume = feed.log().resolve(position);
        return resume.related() && resume.shared() > offset;
    }

    @Override
    public Map<Entry, LetterKey> lettersOf(List<Entry> entries) {
        return context.letters().keysOf(entries);
    }

    /** After a failover the live flow may not know yet that it has to go back, so only the destination can be asked. */
    @Override
    public List<DataRecord> admit(List<DataRecord> records, Map<Entry, LetterKey> letters, Receipts receipts) {
        long last = lastOffset(records.stream().map(DataRecord::entry).toList());
        if (context.liveFeed() != null
                && receipts.areKept()
                && receipts.positionsOf(context.id()).stream().noneMatch(position -> isPast(position, last))) {
            context.reconnectLiveFlow().run();
            throw new OutageException(
                    "the destination lacks rows that the live flow has to write first", null, false, null);
        }
        return records;
    }

    @Override
    public int leftOut() {
        return 0;
    }

    @Override
    public void keepRefused(DeadLetter letter) {
        LetterKey known = lettersOf(List.of(letter.entry())).get(letter.entry());
        if (known == null) {
            context.letters().add(letter);
        } else {
            context.letters().refusedAgain(known, letter.reason(), letter.code());
        }
    }

    @Override
    public void acknowledge(Batch batch) {
        requireNonNull(reader).acknowledge(batch);
    }

    @Override
    public boolean isFinished() {
        return reader != null && feed.finished();
    }

    @Override
    public OptionalLong lag() {
        Source open = reader;
        return open == null ? OptionalLong.empty() : open.lag();
    }

    @Override
    public void close() {
        if (reader != null) {
            reader.close();
            reader = null;
        }
    }

    @Override
    public synchronized void release() {
        released = true;
        feed.close();
    }
}
