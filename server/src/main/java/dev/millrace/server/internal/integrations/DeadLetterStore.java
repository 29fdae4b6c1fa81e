package dev.millrace.server.internal.integrations;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.core.internal.destination.Target;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.pipeline.DeadLetter;
import dev.millrace.core.internal.pipeline.DeadLetters;
import dev.millrace.core.internal.pipeline.PausedException;
import dev.millrace.server.internal.Json;
import dev.millrace.server.internal.store.ControlStore;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * One integration's dead letters. A letter is listed until it is deleted or has landed, and is due while a retry has yet
 * to try it. One that has landed is kept out of sight for a while, in case the destination loses its rows.
 *
 * <p>A letter is stored before its batch commits, so the pipeline may meet the entry again, and must then pass over it
 * even if the letter has been retried or deleted since. A removed letter's id is therefore kept until {@link #passed}.
 */
final class DeadLetterStore implements DeadLetters {
    /** Of the letters that are listed, and again of those that have landed. */
    static final Usage LIMIT = new Usage(100_000, 256L << 20);

    /** A step of the integrations' schema. */
    static final String STATES = """
            ALTER TABLE dead_letters ADD COLUMN payload BLOB;
            CREATE TABLE due_letters (
                turn INTEGER PRIMARY KEY AUTOINCREMENT, integration TEXT NOT NULL,
                sequence INTEGER NOT NULL UNIQUE REFERENCES dead_letters ON DELETE CASCADE);
            CREATE INDEX due_letters_in_order ON due_letters (integration, turn);
            CREATE TABLE landed_letters (
                sequence INTEGER PRIMARY KEY REFERENCES dead_letters ON DELETE CASCADE, integration TEXT NOT NULL,
                landed INTEGER NOT NULL, pass TEXT NOT NULL, size INTEGER NOT NULL);
            CREATE INDEX landed_letters_in_order ON landed_letters (integration, landed, size);
            """;

    private static final String LANDED = "sequence IN (SELECT sequence FROM landed_letters)";
    static final String LISTED = "NOT " + LANDED;
    private static final String AMONG = " IN (SELECT value FROM json_each(?))";

    /** Release 0.1.0 kept it inside the entry, as text or Base64. SQLite takes it out, which spares the heap. */
    static final String PAYLOAD = "coalesce(payload, CAST(entry ->> 'payload' AS BLOB))";

    private final ControlStore store;
    private final String id;
    private final Usage limit;
    private volatile Usage usage;
    private volatile boolean holdsRemoved = true;

    record Usage(long letters, long bytes) {
        Usage plus(int sign, Usage other) {
            return new Usage(letters + sign * other.letters, bytes + sign * other.bytes);
        }
    }

    /** The time is that of the first refusal, and the reason that of the last. An event's payload is empty. */
    record Letter(
            long sequence,
            Instant time,
            String reason,
            @Nullable String code,
            JsonNode entry,
            byte[] payload) {}

    record Kept(LetterKey key, boolean landed) {}

    DeadLetterStore(ControlStore store, String id, Usage limit) {
        this.store = store;
        this.id = id;
        this.limit = limit;
        this.usage = measure("TRUE");
    }

    /** Those that are listed. */
    long count() {
        return usage.letters();
    }

    @Override
    public synchronized void add(DeadLetter letter) {
        byte[] payload = letter.entry() instanceof Message message ? message.payload() : new byte[0];
        String entryId = letter.entry().id();
        // A sender that chooses its ids may use one for two messages.
        if (!select("1", "entry_id = ? AND payload <> ?", row -> true, entryId, payload)
                .isEmpty()) {
            entryId += " " + UUID.nameUUIDFromBytes(payload);
        }
        Usage replaced = measure("entry_id = ?", entryId);
        if (replaced.letters() == 0 && (usage.letters() >= limit.letters() || usage.bytes() >= limit.bytes())) {
            throw new PausedException(
                    "its store of dead letters is full, with " + usage.letters() + " of them; retry or delete some");
        }
        String entry = StoredEntry.toJson(letter.entry()).toString();
        String reason = Diary.shortened(letter.reason());
        long size = (long) entry.getBytes(UTF_8).length + payload.length + reason.length();
        store.update(
                "INSERT OR REPLACE INTO dead_letters VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                id,
                entryId,
                letter.time().toEpochMilli(),
                size,
                letter.code(),
                reason,
                entry,
                payload);
        usage = usage.plus(-1, replaced).plus(1, new Usage(1, size));
    }

    /** A letter that was deleted meanwhile stays so. */
    void refusedAgain(LetterKey key, String reason, @Nullable String code) {
        store.update(
                "UPDATE dead_letters SET reason = ?1, code = ?2 WHERE sequence = ?3 AND (reason, code) IS NOT (?1, ?2)",
                Diary.shortened(reason),
                code,
                key.sequence());
    }

    /** Also those that have landed: if the live flow goes back over one, its loss is made good by whatever landed it. */
    @Override
    public Set<String> recordIds() {
        return new HashSet<>(store.query("""
                SELECT entry_id FROM dead_letters WHERE integration = ?1
                UNION ALL SELECT entry_id FROM removed_dead_letters WHERE integration = ?1""", row -> row.getString(1), id));
    }

    /** Removes the listed letters from one sequence number to another, and returns how many there were. */
    synchronized long remove(long first, long last) {
        String range = "sequence BETWEEN ? AND ?";
        return unlist(range, new Object[] {first, last}, () -> update("DELETE", LISTED + " AND " + range, first, last));
    }

    /** Takes the letters off the list, but keeps them. */
    synchronized void landed(List<LetterKey> keys, Target.Pass pass, Instant time) {
        String sequences = sequences(keys);
        unlist("sequence" + AMONG, new Object[] {sequences}, () -> {
            store.update("DELETE FROM due_letters WHERE sequence" + AMONG, sequences);
            store.update(
                    "INSERT OR IGNORE INTO landed_letters SELECT sequence, integration, ?, ?, size FROM dead_letters"
                            + " WHERE sequence" + AMONG,
                    time.toEpochMilli(),
                    pass.name(),
                    sequences);
        });
    }

    private long unlist(String condition, Object[] arguments, Runnable change) {
        Usage removed = measure(condition, arguments);
        if (removed.letters() > 0) {
            store.transaction(() -> {
                update(
                        "INSERT OR IGNORE INTO removed_dead_letters SELECT integration, entry_id",
                        LISTED + " AND " + condition,
                        arguments);
                change.run();
            });
            usage = usage.plus(-1, removed);
            holdsRemoved = true;
        }
        return removed.letters();
    }

    /** Lists letters again that had landed. Those that a retry landed are due. */
    synchronized void lost(List<LetterKey> keys) {
        if (keys.isEmpty()) {
            return;
        }
        String these = " FROM landed_letters WHERE sequence" + AMONG;
        store.transaction(() -> {
            store.update(
                    "INSERT OR REPLACE INTO due_letters SELECT NULL, integration, sequence" + these
                            + " AND pass = 'RETRY' ORDER BY sequence",
                    sequences(keys));
            store.update("DELETE" + these, sequences(keys));
        });
        usage = measure("TRUE");
    }

    /** Deletes the letters that landed before that time, and the oldest of those beyond the limit. */
    synchronized void forgetLanded(long beforeMillis) {
        boolean any = store.first(
                        "SELECT min(landed) < ? OR count(*) > ? OR sum(size) > ? FROM landed_letters WHERE integration = ?",
                        row -> row.getBoolean(1),
                        beforeMillis,
                        limit.letters(),
                        limit.bytes(),
                        id)
                .orElse(false);
        if (any) {
            store.update("""
                    DELETE FROM dead_letters WHERE sequence IN (
                        SELECT sequence FROM (
                            SELECT sequence, landed, count(*) OVER newer AS letters, sum(size) OVER newer - size AS bytes
                            FROM landed_letters WHERE integration = ? WINDOW newer AS (ORDER BY landed DESC, sequence DESC))
                        WHERE landed < ? OR letters > ? OR bytes >= ?)""", id, beforeMillis, limit.letters(), limit.bytes());
        }
    }

    /** The pipeline has committed past every entry that has had a letter. */
    void passed() {
        if (holdsRemoved) {
            synchronized (this) {
                store.update("DELETE FROM removed_dead_letters WHERE integration = ?", id);
                holdsRemoved = false;
            }
        }
    }

    DueLetters due() {
        return new DueLetters(store, id);
    }

    /** The listed letters of these entries of the log, by the identity of the entry. */
    Map<Entry, LetterKey> keysOf(List<Entry> entries) {
        IdentityHashMap<Entry, LetterKey> keys = new IdentityHashMap<>();
        if (count() > 0) {
            Map<String, Entry> byId = new HashMap<>();
            entries.forEach(entry -> byId.put(entry.id(), entry));
            select(
                            "entry_id, sequence, time",
                            LISTED + " AND entry_id" + AMONG,
                            row -> Map.entry(row.getString("entry_id"), key(row)),
                            Json.MAPPER.writeValueAsString(byId.keySet()))
                    .forEach(found -> keys.put(Objects.requireNonNull(byId.get(found.getKey())), found.getValue()));
        }
        return keys;
    }

    /** Listed or landed, oldest first. */
    List<Kept> keptAfter(long sequence, int most) {
        return select(
                "sequence, time, " + LANDED,
                "sequence > ? ORDER BY sequence LIMIT ?",
                row -> new Kept(key(row), row.getBoolean(3)),
                sequence,
                most);
    }

    /** Newest first. */
    List<Long> sequencesBelow(long below, int most) {
        return select(
                "sequence",
                LISTED + " AND sequence < ? ORDER BY sequence DESC LIMIT ?",
                row -> row.getLong(1),
                below,
                most);
    }

    /** One at a time, since each may be as large as a message. A payload that is cut keeps at least that many bytes. */
    Optional<Letter> get(long sequence, int payloadBytes) {
        // Whole groups of Base64.
        long stored = (payloadBytes / 3 + 1L) * 4;
        return select(
                        "time, reason, code, json_remove(entry, '$.payload'), substr(" + PAYLOAD + ", 1, "
                                + Math.min(stored, 1 << 30) + ")",
                        LISTED + " AND sequence = ?",
                        row -> {
                            JsonNode entry = StoredEntry.parse(row.getString(4));
                            return new Letter(
                                    sequence,
                                    Instant.ofEpochMilli(row.getLong("time")),
                                    row.getString("reason"),
                                    row.getString("code"),
                                    entry,
                                    StoredEntry.payload(entry, bytes(row, 5)));
                        },
                        sequence)
                .stream()
                .findFirst();
    }

    static byte[] bytes(ResultSet row, int column) throws SQLException {
        return Objects.requireNonNullElse(row.getBytes(column), new byte[0]);
    }

    static LetterKey key(ResultSet row) throws SQLException {
        return new LetterKey(row.getLong("sequence"), row.getLong("time"));
    }

    private static String sequences(List<LetterKey> keys) {
        return keys.stream().map(LetterKey::sequence).toList().toString();
    }

    /** Of the listed letters. */
    private Usage measure(String condition, Object... arguments) {
        return select(
                        "count(*), sum(size)",
                        LISTED + " AND " + condition,
                        row -> new Usage(row.getLong(1), row.getLong(2)),
                        arguments)
                .get(0);
    }

    private <T> List<T> select(String what, String rest, ControlStore.RowReader<T> reader, Object... arguments) {
        return store.query(over("SELECT " + what, rest), reader, withId(arguments));
    }

    private void update(String what, String rest, Object... arguments) {
        store.update(over(what, rest), withId(arguments));
    }

    private static String over(String what, String rest) {
        return what + " FROM dead_letters WHERE integration = ? AND " + rest;
    }

    private Object[] withId(Object[] arguments) {
        return Stream.concat(Stream.of(id), Stream.of(arguments)).toArray();
    }
}
