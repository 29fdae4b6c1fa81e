package dev.millrace.broker.internal.feed;

import dev.millrace.broker.internal.journal.EntryDecoder;
import dev.millrace.log.internal.Log;
import dev.millrace.log.internal.LogReader;

/** Counts a feed's backlog by reading ahead of it, only when asked, so that publishing pays nothing for it. */
final class LagCounter {
    /** One answer reads this much at most, and assumes that the rest is like what has been counted. */
    private static final long MAX_BYTES_AT_A_TIME = 32 << 20;

    private final Log log;
    private final EntryDecoder decoder;
    private final Object counting = new Object();
    private long from;
    private long countedTo;
    private long counted;
    private int restarts;

    LagCounter(Log log, EntryDecoder decoder, long position) {
        this.log = log;
        this.decoder = decoder;
        this.from = position;
        this.countedTo = position;
    }

    synchronized void restartAt(long position) {
        from = position;
        countedTo = position;
        counted = 0;
        restarts++;
    }

    synchronized void advanceTo(long position, int entries) {
        if (position >= countedTo) {
            restartAt(position);
        } else {
            from = position;
            counted -= entries;
        }
    }

    /** The reading is done outside the lock that the pipeline takes, so asking never holds the pipeline up. */
    long count(long end) {
        synchronized (counting) {
            long start;
            int restartsBefore;
            synchronized (this) {
                start = countedTo;
                restartsBefore = restarts;
            }
            long found = 0;
            long reached = start;
            try (LogReader reader = log.reader()) {
                reader.seek(start);
                while (reached < end
                        && reached - start < MAX_BYTES_AT_A_TIME
                        && reader.next()
                        && reader.offset() < end) {
                    found += decoder.wants(reader) ? 1 : 0;
                    reached = reader.nextOffset();
                }
            }
            return add(restartsBefore, found, start, reached, end);
        }
    }

    private synchronized long add(int restartsBefore, long found, long start, long reached, long end) {
        if (restarts != restartsBefore) {
            // The pipeline overtook the count, which still tells how dense the entries are.
            return estimate(found, reached - start, end - from);
        }
        counted += found;
        countedTo = reached;
        return counted + estimate(counted, countedTo - from, end - countedTo);
    }

    static long estimate(long entries, long inBytes, long forBytes) {
        return inBytes <= 0 || forBytes <= 0 ? 0 : Math.round((double) entries / inBytes * forBytes);
    }
}
