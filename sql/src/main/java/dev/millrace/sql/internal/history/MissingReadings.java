package dev.millrace.sql.internal.history;

import static dev.millrace.sql.internal.schema.BuiltInTables.READINGS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.core.internal.Recent;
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
import java.util.function.BiConsumer;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Adds the readings that the table lacks. They have no ids, so a reading is known by what it says. Two messages can say
 * the same for the same millisecond, and so the second such reading is missing unless the table has two.
 */
final class MissingReadings extends HistoryRows {
    /** Not the device's name or the unit, which say nothing of which reading it is. */
    private static final List<String> KEY = List.of("time", "device_id", "entity", "value", "text");

    private static final int[] KEY_INDEXES =
            KEY.stream().mapToInt(READINGS.columnNames()::indexOf).toArray();

    /** Equal readings have one time, so they come close together. */
    private static final int REMEMBERED = 20_000;

    private final BiConsumer<DataRecord, List<@Nullable Object[]>> mapping;
    private final ObjIntConsumer<DataRecord> added;
    private final Map<String, Integer> met = Recent.map(REMEMBERED);
    private final IdentityHashMap<DataRecord, List<Candidate>> candidatesOf = new IdentityHashMap<>();

    /** The first of equal readings has the rank 1. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Candidate(@Nullable Object[] row, String key, int rank) {
        long millis() {
            return ((Instant) requireNonNull(row[KEY_INDEXES[0]])).toEpochMilli();
        }
    }

    MissingReadings(BiConsumer<DataRecord, List<@Nullable Object[]>> mapping, ObjIntConsumer<DataRecord> added) {
        super(READINGS, mapping);
        this.mapping = mapping;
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
            List<@Nullable Object[]> rows = new ArrayList<>();
            mapping.accept(record, rows);
            List<Candidate> candidates = new ArrayList<>(rows.size());
            for (@Nullable Object[] row : rows) {
                String key = key(
                        (Instant) requireNonNull(row[KEY_INDEXES[0]]),
                        row[KEY_INDEXES[1]],
                        row[KEY_INDEXES[2]],
                        row[KEY_INDEXES[3]],
                        row[KEY_INDEXES[4]]);
                candidates.add(new Candidate(row, key, met.merge(key, 1, Integer::sum)));
            }
            candidatesOf.put(record, candidates);
        }
    }

    @Override
    public void finished() {
        candidatesOf.clear();
    }

    @Override
    public void write(Session session, List<DataRecord> records) throws SQLException {
        Map<String, Long> stored = stored(
                session,
                records.stream().flatMap(record -> candidates(record).stream()).toList());
        List<@Nullable Object[]> missing = new ArrayList<>();
        for (DataRecord record : records) {
            int before = missing.size();
            for (Candidate candidate : candidates(record)) {
                if (candidate.rank() > stored.getOrDefault(candidate.key(), 0L)) {
                    missing.add(candidate.row());
                }
            }
            added.accept(record, missing.size() - before);
        }
        if (!missing.isEmpty()) {
            session.insert(READINGS, missing);
        }
    }

    private List<Candidate> candidates(DataRecord record) {
        return requireNonNull(candidatesOf.get(record), "The record was not prepared");
    }

    private static Map<String, Long> stored(Session session, List<Candidate> candidates) throws SQLException {
        Map<String, Long> stored = new HashMap<>();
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

    private static String key(ResultSet row) throws SQLException {
        Instant time = row.getObject(1) instanceof String text
                ? Instant.parse(text)
                : row.getObject(1, OffsetDateTime.class).toInstant();
        return key(time, row.getString(2), row.getString(3), row.getObject(4), row.getString(5));
    }

    /** A digest, so that what is remembered is small however long the texts are. */
    private static String key(
            Instant time,
            @Nullable Object device,
            @Nullable Object entity,
            @Nullable Object value,
            @Nullable Object text) {
        // Adding zero drops the sign of a zero, as some databases do.
        Double number = value == null ? null : ((Number) value).doubleValue() + 0.0;
        String all =
                time.toEpochMilli() + "\0" + device + "\0" + entity + "\0" + number + (text == null ? "" : "\0" + text);
        return UUID.nameUUIDFromBytes(all.getBytes(UTF_8)).toString();
    }
}
