package dev.millrace.sql.internal.automatic;

import dev.millrace.core.internal.ConflictException;
import dev.millrace.core.internal.Printable;
import dev.millrace.core.internal.message.EntryPosition;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.core.internal.pipeline.SmallerBatchException;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.record.Payload;
import dev.millrace.core.internal.record.ShapeSettings;
import dev.millrace.core.internal.series.SeriesKey;
import dev.millrace.core.internal.template.TopicSelector;
import dev.millrace.sql.internal.DerivedTable;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.database.TableAccess;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An automatic table with one row for each key: the record with the greatest time, and of those the last. All the records of
 * a transaction come down to one look-up, one DELETE and one bulk load, since an upsert is slow wherever there is no index.
 */
public final class LatestTable implements DerivedTable {
    private static final String KEY = Stamp.KEY.column();

    /** A joined commit holds each key's newest row, and with that its whole message. */
    private static final long MAX_HEAP = Runtime.getRuntime().maxMemory() / 16;

    private static final int HEAP_OF_A_ROW = 600;
    private static final int HEAP_OF_A_CELL = 150;

    private final TableName name;
    private final TopicSelector topics;
    private final ShapeSettings shape;
    private final boolean outOfTurn;
    private final SeriesKey keys;
    private final GrowingTable table;
    private final IdentityHashMap<DataRecord, Row> prepared = new IdentityHashMap<>();
    private final Map<String, Row> newest = new LinkedHashMap<>();
    private long heap;

    /** A record as this table holds it. An event has no topic, and a database keeps no more than microseconds. */
    record Candidate(Message entry, int index, Instant time, String seriesKey, Payload payload) implements DataRecord {}

    /** Where a record stands among those of its key. */
    private record Rank(Instant time, long arrival, long offset, long index) {
        static final Comparator<Rank> BY_TIME = Comparator.comparing(Rank::time);
        static final Comparator<Rank> BY_TIME_AND_TURN = BY_TIME.thenComparingLong(Rank::arrival)
                .thenComparingLong(Rank::offset)
                .thenComparingLong(Rank::index);

        static long offsetIn(@Nullable String id) {
            EntryPosition position = id == null ? null : EntryPosition.ofId(id);
            return position == null ? 0 : position.offset();
        }
    }

    public LatestTable(TableName name, TopicSelector topics, ShapeSettings shape) {
        this(name, topics, shape, false);
    }

    private LatestTable(TableName name, TopicSelector topics, ShapeSettings shape, boolean outOfTurn) {
        this.name = name;
        this.topics = topics;
        this.shape = shape;
        this.outOfTurn = outOfTurn;
        this.keys = new SeriesKey(shape);
        this.table = new GrowingTable(name, Origin.LATEST, shape);
    }

    @Override
    public DerivedTable forJob() {
        return new LatestTable(name, topics, shape, true);
    }

    @Override
    public void check(Session session) throws SQLException {
        table.check(session);
        requireSameKey(session);
    }

    @Override
    public void open(Session session) throws SQLException {
        requireSameKey(session);
        table.open(session);
    }

    /** Rows under another key would never be replaced, and are not ours to delete. */
    private void requireSameKey(Session session) throws SQLException {
        List<Session.Existing> columns = TableAccess.of(session, name).columns();
        if (columns.isEmpty()) {
            return;
        }
        boolean keyed = columns.stream().anyMatch(column -> column.name().equals(KEY));
        String sql = "SELECT " + (keyed ? KEY : "NULL") + " FROM " + session.sql(name) + " LIMIT 1";
        for (Optional<String> key : session.query(sql, row -> Optional.ofNullable(row.getString(1)))) {
            if (key.filter(keys::isLike).isEmpty()) {
                throw new ConflictException("the table " + Printable.quote(name.name()) + " holds rows that "
                        + (key.isEmpty() ? "latest did not write" : "go by another key")
                        + "; empty it, or give latest another table");
            }
        }
    }

    /** For every record, since any may be the newest of a part in the search for a bad one. */
    @Override
    public void prepare(Session session, List<DataRecord> records) throws SQLException {
        RowBuilder builder = new RowBuilder(topics, shape);
        List<Row> rows = new ArrayList<>(records.size());
        for (int i = 0; i < records.size(); i++) {
            DataRecord record = records.get(i);
            if (builder.membersRead() > RowBuilder.MAX_MEMBERS
                    && !record.entry().equals(records.get(i - 1).entry())) {
                throw new SmallerBatchException(i - i / 8);
            }
            Row row;
            try {
                row = rowOf(record, builder);
            } catch (BadEntryException refusedWhenFed) {
                continue;
            }
            if (row != null) {
                prepared.put(record, row);
                rows.add(row);
            }
        }
        table.makeRoom(session, rows);
    }

    /** An empty payload makes none. Of an array of objects, the last is the newest. */
    private @Nullable Row rowOf(DataRecord record, RowBuilder builder) {
        Payload content = record.content();
        Message message = record.entry() instanceof Event event ? event.asMessage("") : (Message) record.entry();
        Instant time = record.time().truncatedTo(ChronoUnit.MICROS);
        List<Row> rows = builder.rowsOf(new Candidate(message, record.index(), time, keys.of(record), content));
        return rows.isEmpty() ? null : rows.get(rows.size() - 1);
    }

    @Override
    public void lock(Session session) throws SQLException {
        TableAccess.of(session, name).lockForMerging();
    }

    @Override
    public void feed(List<DataRecord> records) {
        RowBuilder builder = new RowBuilder(topics, shape);
        for (DataRecord record : records) {
            Row row = prepared.containsKey(record) ? prepared.get(record) : rowOf(record, builder);
            if (row == null) {
                continue;
            }
            String key = ((Candidate) row.record()).seriesKey();
            Row rival = newest.get(key);
            if (rival == null || replaces(rankOf(row), rankOf(rival))) {
                newest.put(key, row);
                heap += heapOf(row) - (rival == null ? 0 : heapOf(rival));
            }
        }
    }

    private static long heapOf(Row row) {
        return HEAP_OF_A_ROW
                + (long) HEAP_OF_A_CELL * row.cells().size()
                + 2L * row.message().payload().length;
    }

    private Rank rankOf(Row row) {
        Message message = row.message();
        return new Rank(
                row.record().time(),
                message.time(),
                outOfTurn ? Rank.offsetIn(row.shownId()) : 0,
                Math.max(0, row.shownIndex()));
    }

    private boolean replaces(Rank later, Rank earlier) {
        return (outOfTurn ? Rank.BY_TIME_AND_TURN : Rank.BY_TIME).compare(later, earlier) >= 0;
    }

    @Override
    public boolean isFull() {
        return heap > MAX_HEAP;
    }

    @Override
    public void flush(Session session) throws SQLException {
        if (newest.isEmpty()) {
            return;
        }
        TableAccess access = TableAccess.of(session, name);
        List<String> outdated = new ArrayList<>();
        for (Map.Entry<String, Rank> stored : stored(access)) {
            Row row = newest.get(stored.getKey());
            if (row != null && replaces(rankOf(row), stored.getValue())) {
                outdated.add(stored.getKey());
            } else {
                newest.remove(stored.getKey());
            }
        }
        List<Row> rows = List.copyOf(newest.values());
        if (!table.hasRoomFor(rows)) {
            // Only in a joined commit, whose batches then come again one by one, and are prepared for.
            throw new BadEntryException(name.name() + " lacks a column");
        }
        if (!outdated.isEmpty()) {
            access.delete(KEY, outdated);
        }
        Insertion insertion = new Insertion(name, table.layout(), rows);
        insertion.run(session);
        if (insertion.hasUnsafeInteger() && table.wasWidened(session)) {
            throw new SmallerBatchException(rows.size());
        }
    }

    private List<Map.Entry<String, Rank>> stored(TableAccess access) throws SQLException {
        boolean indexed = outOfTurn
                && access.columns().stream().anyMatch(column -> column.name().equals(Stamp.INDEX.column()));
        List<String> wanted = Stream.of(Stamp.KEY, Stamp.RECORD_TIME, Stamp.TIME, Stamp.ID, Stamp.INDEX)
                .limit(indexed ? 5 : outOfTurn ? 4 : 2)
                .map(Stamp::column)
                .toList();
        return access.rows(List.of(KEY), newest.keySet().stream().map(List::of).toList(), wanted, row -> {
            Instant time = Objects.requireNonNullElse(access.time(row, 2), Instant.MIN);
            Instant arrival = outOfTurn ? access.time(row, 3) : null;
            return Map.entry(
                    row.getString(1),
                    arrival == null
                            ? new Rank(time, 0, 0, 0)
                            : new Rank(
                                    time,
                                    arrival.toEpochMilli(),
                                    Rank.offsetIn(row.getString(4)),
                                    indexed ? row.getLong(5) : 0));
        });
    }

    @Override
    public void clear() {
        newest.clear();
        heap = 0;
    }

    @Override
    public void finished() {
        prepared.clear();
    }
}
