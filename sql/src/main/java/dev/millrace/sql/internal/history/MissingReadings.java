package dev.millrace.sql.internal.history;

import static dev.millrace.sql.internal.schema.BuiltInTables.READINGS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.sql.internal.RowLookup;
import dev.millrace.sql.internal.database.Session;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.BiPredicate;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Adds the readings that the table lacks. They have no ids, so a reading is known by what it says. Two messages can say
 * the same for the same millisecond, and so the second such reading is missing unless the table has two.
 */
public final class MissingReadings extends HistoryRows {
    /** Not the device's name or the unit, which say nothing of which reading it is. */
    private static final List<String> KEY = List.of("time", "device_id", "entity", "value", "text");

    private static final int[] KEY_INDEXES =
            KEY.stream().mapToInt(READINGS.columnNames()::indexOf).toArray();

    private final ReadingRanks ranks;
    private final ObjIntConsumer<DataRecord> added;
    private final IdentityHashMap<DataRecord, List<Candidate>> candidatesOf = new IdentityHashMap<>();

    @SuppressWarnings("ArrayRecordComponent")
    private record Candidate(@Nullable Object[] row, UUID key, int rank) {
        long millis() {
            return ((Instant) requireNonNull(row[KEY_INDEXES[0]])).toEpochMilli();
        }
    }

    public MissingReadings(ReadingRanks ranks, ObjIntConsumer<DataRecord> added) {
        super(READINGS, (record, rows) -> {});
        this.ranks = ranks;
        this.added = added;
    }

    @Override
    public boolean prepares() {
        return true;
    }

    /** Ranks them here, since a batch is prepared once and may be written several times. */
    @Override
    public void prepare(Session session, List<DataRecord> records) {
        for (DataRecord record : records) {
            candidatesOf.put(
                    record,
                    ranks.of(record).stream()
                            .map(ranked -> new Candidate(ranked.row(), key(ranked.row()), ranked.rank()))
                            .toList());
        }
    }

    @Override
    public void closed() {
        ranks.close();
    }

    @Override
    public void finished() {
        candidatesOf.clear();
    }

    @Override
    List<@Nullable Object[]> rowsToAdd(
            Session session, List<DataRecord> records, BiPredicate<DataRecord, @Nullable Object[]> restorable)
            throws SQLException {
        Map<UUID, Long> stored = stored(
                session,
                records.stream().flatMap(record -> candidates(record).stream()).toList());
        List<@Nullable Object[]> missing = new ArrayList<>();
        for (DataRecord record : records) {
            int before = missing.size();
            for (Candidate candidate : candidates(record)) {
                if (candidate.rank() > stored.getOrDefault(candidate.key(), 0L)
                        && restorable.test(record, candidate.row())) {
                    missing.add(candidate.row());
                }
            }
            added.accept(record, missing.size() - before);
        }
        return missing;
    }

    private List<Candidate> candidates(DataRecord record) {
        return requireNonNull(candidatesOf.get(record), "The record was not prepared");
    }

    private static Map<UUID, Long> stored(Session session, List<Candidate> candidates) throws SQLException {
        Map<UUID, Long> stored = new HashMap<>();
        for (RowLookup<Candidate> lookup : RowLookup.of(candidates, KEY.get(0), Candidate::millis)) {
            for (int i = 1; i < KEY.size(); i++) {
                int index = KEY_INDEXES[i];
                lookup.matching(KEY.get(i), candidate -> candidate.row()[index]);
            }
            lookup.count(session, READINGS.name(), KEY, row -> Map.entry(key(row), row.getLong(KEY.size() + 1)))
                    .forEach(found -> stored.put(found.getKey(), found.getValue()));
        }
        return stored;
    }

    /** The same for equal readings. */
    public static UUID key(@Nullable Object[] row) {
        return key(
                (Instant) requireNonNull(row[KEY_INDEXES[0]]),
                row[KEY_INDEXES[1]],
                row[KEY_INDEXES[2]],
                row[KEY_INDEXES[3]],
                row[KEY_INDEXES[4]]);
    }

    private static UUID key(ResultSet row) throws SQLException {
        Instant time = row.getObject(1) instanceof String text
                ? Instant.parse(text)
                : row.getObject(1, OffsetDateTime.class).toInstant();
        return key(time, row.getString(2), row.getString(3), row.getObject(4), row.getString(5));
    }

    /** A digest, so that what is remembered is small however long the texts are. */
    private static UUID key(
            Instant time,
            @Nullable Object device,
            @Nullable Object entity,
            @Nullable Object value,
            @Nullable Object text) {
        // Adding zero drops the sign of a zero, as some databases do.
        Double number = value == null ? null : ((Number) value).doubleValue() + 0.0;
        String all =
                time.toEpochMilli() + "\0" + device + "\0" + entity + "\0" + number + (text == null ? "" : "\0" + text);
        return UUID.nameUUIDFromBytes(all.getBytes(UTF_8));
    }
}
