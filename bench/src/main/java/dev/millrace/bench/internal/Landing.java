package dev.millrace.bench.internal;

import dev.millrace.testkit.ChildProcess;
import dev.millrace.testkit.load.Load;
import dev.millrace.testkit.load.LoadResult;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Rows a second from the first publish to the last committed row. The destination's tables grow from run to run. */
final class Landing implements Trial {
    static final int PUBLISHERS = 100;

    /** For a table that has the reading in a text column named payload. */
    static final String SEQUENCE_IN_PAYLOAD = "CAST(split_part(split_part(payload, '\"seq\":', 2), ',', 1) AS BIGINT)";

    /**
     * Where the messages go.
     *
     * @param committed how many messages have become rows since the start; it must be cheap, as it is polled
     * @param check gets the totals so far, and throws unless the tables agree
     */
    record Destination(ChildProcess writer, LongSupplier committed, Consumer<Totals> check) {
        Destination alsoChecking(Consumer<Totals> more) {
            return new Destination(writer, committed, check.andThen(more));
        }
    }

    /** How many messages were sent, and the sum of their sequence numbers. */
    record Totals(long rows, long sequenceSum) {
        /** {@code query} runs SQL that gives one number. */
        void requireIn(String table, String sequence, ToLongFunction<String> query) {
            Totals found = new Totals(
                    query.applyAsLong("SELECT count(*) FROM " + table),
                    query.applyAsLong("SELECT CAST(sum(" + sequence + ") AS BIGINT) FROM " + table));
            if (!found.equals(this)) {
                throw new IllegalStateException(table + " holds " + found + ", not " + this);
            }
        }
    }

    private final int port;
    private final int messagesEach;
    private final Destination destination;
    private int subtopics;
    private long sentEach;
    private Load.@Nullable Payloads payloads;
    private int rowsOfAMessage = 1;

    Landing(int port, int rows, Destination destination) {
        this.port = port;
        this.destination = destination;
        messagesEach = Math.max(1, rows / PUBLISHERS);
    }

    /** Spreads each publisher's messages over this many topics below its own. */
    Landing subtopics(int count) {
        subtopics = count;
        return this;
    }

    /** Sends these in place of readings. Each makes that many rows, which the rate counts. */
    Landing splitting(Load.Payloads batches, int rowsOfEach) {
        payloads = batches;
        rowsOfAMessage = rowsOfEach;
        return this;
    }

    @Override
    public double measure() {
        return land(messagesEach);
    }

    /** After one run the JVM's compiler is still taking a good part of a core. */
    @Override
    public void warmUp() {
        measure();
        measure();
    }

    /** Lands rows that are not measured. */
    void fill(int rows) {
        land(rows / PUBLISHERS);
    }

    private double land(int each) {
        Load load = Load.to(port)
                .publishers(PUBLISHERS)
                .messagesEach(each)
                .subtopics(subtopics)
                .firstSequence(sentEach);
        LoadResult result =
                (payloads == null ? load : load.payloads(payloads)).run().orFail();
        sentEach += each;
        long rows = sentEach * PUBLISHERS;
        Stopwatch watch = new Stopwatch(result.startNanos());
        destination.writer().awaitUntil(rows + " rows", () -> {
            long missing = rows - destination.committed().getAsLong();
            pace(missing, result.sent() - missing, watch);
            return missing <= 0;
        });
        double rate = result.sent() * rowsOfAMessage / watch.seconds();
        destination.check().accept(new Totals(rows * rowsOfAMessage, rows * (sentEach - 1) / 2 * rowsOfAMessage));
        return rate;
    }

    /** Asking takes the cores from the work that is timed, so it waits for a quarter of what the rest should take. */
    static void pace(long missing, long landed, Stopwatch watch) {
        double seconds = watch.seconds() * Math.min(1, (double) missing / Math.max(1, landed)) / 4;
        LockSupport.parkNanos((long) (seconds * 1e9));
    }
}
