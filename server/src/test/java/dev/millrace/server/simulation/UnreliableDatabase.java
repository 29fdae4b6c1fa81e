package dev.millrace.server.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.destination.CheckResult;
import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.core.internal.destination.DrainDetails;
import dev.millrace.core.internal.destination.JobRules;
import dev.millrace.core.internal.destination.Target;
import dev.millrace.core.internal.destination.Target.Pass;
import dev.millrace.core.internal.destination.TargetRequest;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.pipeline.OutageException;
import dev.millrace.core.internal.pipeline.Receipts;
import dev.millrace.core.internal.pipeline.RecordBatch;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.core.internal.pipeline.Sink.Rejections;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.sql.internal.DerivingRows;
import dev.millrace.sql.internal.JobRows;
import dev.millrace.sql.internal.Rows;
import dev.millrace.sql.internal.SqlWriter;
import dev.millrace.sql.internal.StoredReceipts;
import dev.millrace.sql.internal.automatic.LatestTable;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** A real SQLite behind the real sinks, cursors and receipts, with the faults of a database across a network. */
final class UnreliableDatabase {
    /** A payload that has this and then a number breaks a constraint, until the table has had more fixes than that. */
    static final String BAD = "!";

    /** Where messages are {@link #split}, the record that stands for its message, and is bad if that is. */
    static final int MIDDLE = 1;

    /** The records around it, which are always good. The one between {@link #MIDDLE} and the last is filtered out. */
    static final List<Integer> NEIGHBOURS = List.of(0, 3);

    static final String LIVE = "live";
    static final String RETRY = "retry";

    /**
     * One table stands for each destination that an integration has had.
     *
     * @param writer {@link #LIVE}, {@link #RETRY} or the cursor id of a replay
     */
    record Row(String destination, String writer, String id, String payload) {}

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

    int fixes;

    /** Whether its integrations make several records of each message. */
    boolean split;

    /** Settings for a step with state, as JSON. Its integrations then keep the table {@code latest} too. */
    String series;

    /** Of the same file. It serves the runs that begin while it is set. */
    SqlWriter atLeastOnce;

    UnreliableDatabase(SqlWriter sqlite, Random random) {
        this.sqlite = sqlite;
        this.random = random;
        // Opening a sink creates the cursor table.
        sqlite.sink("", (AnyRows) (session, records) -> {}).close();
        run(
                "CREATE TABLE IF NOT EXISTS landed (destination text, writer text, id text, payload text, bad integer CHECK (bad = 0))",
                "CREATE TABLE IF NOT EXISTS replica_landed AS SELECT * FROM landed",
                "CREATE TABLE IF NOT EXISTS replica_cursors AS SELECT * FROM millrace_cursors",
                "CREATE TABLE IF NOT EXISTS latest (_key text UNIQUE, time text, _id text, _time text, _topic text, k text, v real)",
                "CREATE TABLE IF NOT EXISTS replica_latest AS SELECT _key, time, _id, _time, _topic, k, v FROM latest",
                "DELETE FROM latest",
                "DELETE FROM landed",
                "DELETE FROM millrace_cursors");
    }

    private interface AnyRows extends Rows {
        @Override
        default void check(Session session) {}
    }

    /** The end of a payload that the table refuses, for one more fix or for two. */
    String badEnding() {
        return BAD + (fixes + random.nextInt(2));
    }

    private Rows rows(String destination, String writer) {
        Rows landed = landed(destination, writer);
        if (series == null) {
            return landed;
        }
        TargetRequest request = SimulatedPlan.request(series);
        return new DerivingRows(
                landed, List.of(new LatestTable(TableName.of("latest"), request.topics(), request.shape())));
    }

    private Rows landed(String destination, String writer) {
        return (AnyRows) (session, records) -> {
            for (DataRecord record : records) {
                String payload = new String(((Message) record.entry()).payload(), UTF_8);
                int mark = payload.indexOf(BAD);
                boolean bad = mark >= 0
                        && !NEIGHBOURS.contains(record.index())
                        && Integer.parseInt(payload.substring(mark + 1).replace("\"}", "")) >= fixes;
                session.update(
                        "INSERT INTO landed VALUES (?, ?, ?, ?, ?)",
                        destination,
                        writer,
                        record.id(),
                        payload,
                        bad ? 1 : 0);
            }
            if (dropping) {
                dropping = false;
                throw new SQLException("the connection dropped");
            }
        };
    }

    Target target(String destination) {
        SqlWriter writer = atLeastOnce == null ? sqlite : atLeastOnce;
        return new Target() {
            @Override
            public Supplier<Sink> sinks(String cursorId) {
                return () -> connect(writer, destination, cursorId, rows(destination, LIVE));
            }

            @Override
            public Function<JobRules, Sink> jobSinks(String integration, String cursorId, Pass pass) {
                Rows rows = rows(destination, pass == Pass.RETRY ? RETRY : cursorId);
                return rules -> connect(writer, destination, cursorId, new JobRows(rows, integration, rules, writer));
            }

            @Override
            public <T> T receipts(Function<Receipts, T> work) {
                requireUp();
                return keepsReceipts()
                        ? sqlite.transaction(session -> StoredReceipts.in(session, work))
                        : work.apply(Receipts.NONE);
            }

            @Override
            public CheckResult check() {
                throw new UnsupportedOperationException();
            }

            @Override
            public DrainDetails drainDetails() {
                throw new UnsupportedOperationException();
            }

            @Override
            public Delivery delivery() {
                return writer.delivery();
            }

            @Override
            public String notice() {
                return null;
            }

            @Override
            public void forget(String cursorId) {
                requireUp();
                sqlite.forget(cursorId);
            }

            @Override
            public void close() {}
        };
    }

    private Sink connect(SqlWriter writer, String destination, String cursorId, Rows rows) {
        requireUp();
        Sink real = writer.sink(cursorId, rows);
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
                return new Place(destination, destination, real.place().keepsCursors());
            }

            @Override
            public void commit(RecordBatch batch, Rejections rejections) {
                commitUnreliably(real, batch, rejections, rows instanceof JobRows);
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

    private void commitUnreliably(Sink real, RecordBatch batch, Sink.Rejections rejections, boolean ofAJob) {
        Fault drawn = nextFault();
        // A job's rules run inside its transaction, so that cannot be put off until its writer has gone.
        Fault fault = ofAJob && drawn == Fault.DELAYED ? Fault.ANSWER_LOST : drawn;
        if (fault == Fault.DELAYED) {
            // A writer that has given up cannot keep dead letters, so such a transaction fails.
            delayed.add(() -> real.commit(batch, new Sink.Rejections() {
                @Override
                public void reject(DataRecord record, String reason, String code) {
                    throw outage();
                }

                @Override
                public void committing(Receipts receipts) {
                    if (series != null) {
                        rejections.committing(receipts);
                    }
                }
            }));
            throw outage();
        }
        dropping = fault == Fault.DROPPED && !batch.records().isEmpty();
        try {
            real.commit(batch, rejections);
        } finally {
            dropping = false;
        }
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
            delayed.add(() ->
                    real.commitJoined(inPlaceOf(batches, () -> sent.hasNext() ? sent.next() : RecordBatch.EMPTY)));
            throw outage();
        }
        boolean stored = real.commitJoined(inPlaceOf(batches, () -> {
            RecordBatch batch = batches.next();
            dropping = fault == Fault.DROPPED && !batch.isEmpty() && random.nextBoolean();
            return batch;
        }));
        dropping = false;
        if (fault == Fault.ANSWER_LOST) {
            throw outage();
        }
        return stored;
    }

    private static Sink.Batches inPlaceOf(Sink.Batches batches, Supplier<RecordBatch> parts) {
        return new Sink.Batches() {
            @Override
            public RecordBatch next() {
                return parts.get();
            }

            @Override
            public void committing(Receipts receipts) {
                batches.committing(receipts);
            }
        };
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
        copyLatest("latest", "replica_latest");
        replicated = true;
    }

    /** Goes back to the replica. Returns false if there is none. */
    boolean failOver() {
        if (replicated) {
            copy("replica_landed", "landed", "replica_cursors", "millrace_cursors");
            copyLatest("replica_latest", "latest");
            delayed.clear();
        }
        return replicated;
    }

    /** Another database takes its place. The rows stay, under the name of their destination. */
    void replace() {
        run("DELETE FROM millrace_cursors");
        delayed.clear();
        replicated = false;
    }

    long cursorRows() {
        return sqlite.transaction(
                        session -> session.query("SELECT count(*) FROM millrace_cursors", row -> row.getLong(1)))
                .get(0);
    }

    /** One for each time that a message was written, in that order. */
    List<Row> rows() {
        return split ? rows(MIDDLE) : allRows();
    }

    /** Those of the records with this index, under their messages' ids. */
    List<Row> rows(int index) {
        return allRows().stream()
                .filter(row -> row.id().endsWith("." + index))
                .map(row -> new Row(row.destination(), row.writer(), row.id().replace("." + index, ""), row.payload()))
                .toList();
    }

    private List<Row> allRows() {
        return sqlite.transaction(session -> session.query(
                "SELECT * FROM landed ORDER BY rowid",
                row -> new Row(row.getString(1), row.getString(2), row.getString(3), row.getString(4))));
    }

    private void copy(String rowsFrom, String rowsTo, String cursorsFrom, String cursorsTo) {
        run(
                "DELETE FROM " + rowsTo,
                "INSERT INTO " + rowsTo + " SELECT * FROM " + rowsFrom + " ORDER BY rowid",
                "DELETE FROM " + cursorsTo,
                "INSERT INTO " + cursorsTo + " SELECT * FROM " + cursorsFrom);
    }

    private void copyLatest(String from, String to) {
        String columns = "_key, time, _id, _time, _topic, k, v";
        if (series != null) {
            run("DELETE FROM " + to, "INSERT INTO " + to + " (" + columns + ") SELECT " + columns + " FROM " + from);
        }
    }

    /** For each key, the id of its row. */
    List<String> latest() {
        return sqlite.transaction(
                session -> session.query("SELECT k || ' ' || _id FROM latest", row -> row.getString(1)));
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
