package dev.millrace.server.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.pipeline.OutageException;
import dev.millrace.core.internal.pipeline.RecordBatch;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.core.internal.pipeline.Sink.Rejections;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.sql.internal.Rows;
import dev.millrace.sql.internal.SqlWriter;
import dev.millrace.sql.internal.database.Session;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A real SQLite behind the real sink and cursor table, with the faults of a database across a network. Rows carry the
 * cursor id that wrote them, so that one table stands for each destination that an integration has had.
 */
final class UnreliableDatabase {
    /** Payloads that end with this break a constraint. */
    static final String BAD = "!";

    record Row(String destination, String id, String payload) {}

    private enum Fault {
        /** The connection drops after some rows, before the commit. */
        DROPPED,
        /** The commit succeeds, and its answer is lost. */
        ANSWER_LOST,
        /** The writer gives up, and its transaction reaches the database later. */
        DELAYED
    }

    private final SqlWriter sqlite;
    private final Random random;
    private final List<Runnable> delayed = new ArrayList<>();
    private boolean dropping;
    private boolean replicated;

    /** Of every hundred commits, how many meet a fault. */
    int faultPercent;

    boolean down;

    UnreliableDatabase(SqlWriter sqlite, Random random) {
        this.sqlite = sqlite;
        this.random = random;
        // Opening a sink creates the cursor table.
        sqlite.sink("", (AnyRows) (session, records) -> {}).close();
        run(
                "CREATE TABLE IF NOT EXISTS landed (destination text, id text, payload text CHECK (payload NOT LIKE '%"
                        + BAD + "'))",
                "CREATE TABLE IF NOT EXISTS replica_landed AS SELECT * FROM landed",
                "CREATE TABLE IF NOT EXISTS replica_cursors AS SELECT * FROM millrace_cursors",
                "DELETE FROM landed",
                "DELETE FROM millrace_cursors");
    }

    private interface AnyRows extends Rows {
        @Override
        default void check(Session session) {}
    }

    Sink connect(String destination) {
        requireUp();
        Sink real = sqlite.sink(destination, (AnyRows) (session, records) -> {
            for (DataRecord record : records) {
                Entry entry = record.entry();
                String payload = new String(((Message) entry).payload(), UTF_8);
                session.update("INSERT INTO landed VALUES (?, ?, ?)", destination, entry.id(), payload);
            }
            if (dropping) {
                dropping = false;
                throw new SQLException("the connection dropped");
            }
        });
        return new Sink() {
            @Override
            public String claim(String partition) {
                requireUp();
                return real.claim(partition);
            }

            @Override
            public String claimBranch(String partition, Function<List<Stored>, Branch> choice) {
                Fault fault = nextFault();
                String position = real.claimBranch(partition, found -> {
                    Branch chosen = choice.apply(found);
                    if (fault == Fault.DROPPED) {
                        throw outage();
                    }
                    return chosen;
                });
                if (fault == Fault.ANSWER_LOST) {
                    throw outage();
                }
                return position;
            }

            @Override
            public Place place() {
                return new Place(destination, destination, true);
            }

            @Override
            public void commit(RecordBatch batch, Rejections rejections) {
                commitUnreliably(real, batch, rejections);
            }

            /** SQLite gains nothing by it, but stands here for the databases that do. */
            @Override
            public Duration joinsFor() {
                return Duration.ofHours(1);
            }

            @Override
            public boolean commitJoined(Batches batches) {
                return commitJoinedUnreliably(real, batches);
            }

            @Override
            public void close() {}
        };
    }

    private void commitUnreliably(Sink real, RecordBatch batch, Sink.Rejections rejections) {
        Fault fault = nextFault();
        if (fault == Fault.DELAYED) {
            // A writer that has given up cannot keep dead letters, so such a transaction fails.
            delayed.add(() -> real.commit(batch, (entry, reason, code) -> {
                throw outage();
            }));
            throw outage();
        }
        dropping = fault == Fault.DROPPED && !batch.records().isEmpty();
        real.commit(batch, rejections);
        if (fault == Fault.ANSWER_LOST) {
            throw outage();
        }
    }

    private boolean commitJoinedUnreliably(Sink real, Sink.Batches batches) {
        Fault fault = nextFault();
        if (fault == Fault.DELAYED) {
            Iterator<RecordBatch> sent = Stream.generate(batches::next)
                    .takeWhile(batch -> !batch.isEmpty())
                    .toList()
                    .iterator();
            delayed.add(() -> real.commitJoined(() -> sent.hasNext() ? sent.next() : RecordBatch.EMPTY));
            throw outage();
        }
        boolean stored = real.commitJoined(() -> {
            RecordBatch batch = batches.next();
            dropping = fault == Fault.DROPPED && !batch.isEmpty() && random.nextBoolean();
            return batch;
        });
        dropping = false;
        if (fault == Fault.ANSWER_LOST) {
            throw outage();
        }
        return stored;
    }

    private Fault nextFault() {
        requireUp();
        return random.nextInt(100) < faultPercent ? List.of(Fault.values()).get(random.nextInt(3)) : null;
    }

    /** Lets one transaction arrive whose writer has given up on it. */
    void deliverDelayed() {
        try {
            if (!delayed.isEmpty()) {
                delayed.remove(random.nextInt(delayed.size())).run();
            }
        } catch (OutageException refused) {
            // Nobody is left to hear it.
        }
    }

    /** Brings the replica up to date. */
    void replicate() {
        copy("landed", "replica_landed", "millrace_cursors", "replica_cursors");
        replicated = true;
    }

    /** Goes back to the replica. Returns false if there is none. */
    boolean failOver() {
        if (replicated) {
            copy("replica_landed", "landed", "replica_cursors", "millrace_cursors");
            delayed.clear();
        }
        return replicated;
    }

    void dropReplica() {
        replicated = false;
    }

    /** In the order written. */
    List<Row> rows() {
        return sqlite.transaction(session -> session.query(
                "SELECT * FROM landed ORDER BY rowid",
                row -> new Row(row.getString(1), row.getString(2), row.getString(3))));
    }

    private void copy(String rowsFrom, String rowsTo, String cursorsFrom, String cursorsTo) {
        run(
                "DELETE FROM " + rowsTo,
                "INSERT INTO " + rowsTo + " SELECT * FROM " + rowsFrom + " ORDER BY rowid",
                "DELETE FROM " + cursorsTo,
                "INSERT INTO " + cursorsTo + " SELECT * FROM " + cursorsFrom);
    }

    void run(String... statements) {
        sqlite.transaction(session -> {
            for (String statement : statements) {
                session.update(statement);
            }
            return statements;
        });
    }

    private void requireUp() {
        if (down) {
            throw outage();
        }
    }

    private static OutageException outage() {
        return new OutageException("the database did not answer", null, false, null);
    }
}
