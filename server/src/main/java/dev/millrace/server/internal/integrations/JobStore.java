package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.destination.Target.Pass;
import dev.millrace.server.internal.integrations.Job.Mark;
import dev.millrace.server.internal.store.ControlStore;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** One integration's jobs in the control store. A replay stays for a while after its end, in case its rows are lost. */
final class JobStore {
    static final int MAX_ENDED = 100;

    /** A step of the integrations' schema. A retry of release 0.1.0 covers the letters up to the number in its until. */
    static final String COLUMNS = """
            ALTER TABLE integrations ADD COLUMN jobs_destination TEXT NOT NULL DEFAULT '';
            ALTER TABLE integration_jobs ADD COLUMN tally TEXT NOT NULL DEFAULT '0 0 0 0';
            ALTER TABLE integration_jobs ADD COLUMN base_position TEXT NOT NULL DEFAULT '';
            ALTER TABLE integration_jobs ADD COLUMN base_tally TEXT NOT NULL DEFAULT '0 0 0 0';
            ALTER TABLE integration_jobs ADD COLUMN ended INTEGER;
            UPDATE integration_jobs SET base_position = position;
            INSERT INTO due_letters SELECT NULL, integration, sequence FROM dead_letters JOIN integration_jobs USING (integration)
                WHERE pass = 'RETRY' AND sequence <= CAST(until AS INTEGER) ORDER BY sequence;
            """;

    private static final String REBASE = "UPDATE integration_jobs SET base_position = position, base_tally = tally";

    private final ControlStore store;
    private final String id;

    JobStore(ControlStore store, String id) {
        this.store = store;
        this.id = id;
    }

    /** In the order in which they were asked for. */
    List<Job> open() {
        return select("integration = ? AND ended IS NULL", id);
    }

    List<Job> ended() {
        return select("integration = ? AND ended IS NOT NULL", id);
    }

    Optional<Job> find(String cursorId) {
        return select("cursor_id = ?", cursorId).stream().findFirst();
    }

    private List<Job> select(String condition, String argument) {
        return store.query(
                "SELECT * FROM integration_jobs WHERE " + condition + " ORDER BY rowid",
                row -> new Job(
                        row.getString("cursor_id"),
                        Pass.valueOf(row.getString("pass")),
                        row.getString("until"),
                        new Mark(row.getString("base_position"), Tally.parse(row.getString("base_tally"))),
                        new Mark(row.getString("position"), Tally.parse(row.getString("tally")))),
                argument);
    }

    void add(String cursorId, Pass pass, String position, String until) {
        store.update("""
                INSERT INTO integration_jobs (cursor_id, integration, pass, position, base_position, until)
                VALUES (?1, ?2, ?3, ?4, ?4, ?5)""", cursorId, id, pass.name(), position, until);
    }

    /** Where no cursor has moved, nothing could tell of a loss, so the job never goes back beyond here. */
    void advance(String cursorId, Mark latest, boolean cursorMoved) {
        store.transaction(() -> {
            store.update(
                    "UPDATE integration_jobs SET position = ?, tally = ? WHERE cursor_id = ?",
                    latest.position(),
                    latest.tally().stored(),
                    cursorId);
            if (!cursorMoved) {
                store.update(REBASE + " WHERE cursor_id = ?", cursorId);
            }
        });
    }

    void end(String cursorId, Instant time) {
        store.update("UPDATE integration_jobs SET ended = ? WHERE cursor_id = ?", time.toEpochMilli(), cursorId);
    }

    void reopen(String cursorId) {
        store.update("""
                UPDATE integration_jobs SET ended = NULL, position = base_position, tally = base_tally
                WHERE cursor_id = ?""", cursorId);
    }

    void delete(String cursorId) {
        store.update("DELETE FROM integration_jobs WHERE cursor_id = ?", cursorId);
    }

    /** Forgets the replays that ended before that time, and the oldest of too many. */
    void expire(Instant before) {
        store.update("""
                DELETE FROM integration_jobs WHERE integration = ?1 AND ended IS NOT NULL AND cursor_id NOT IN (
                    SELECT cursor_id FROM integration_jobs WHERE integration = ?1 AND ended >= ?2
                    ORDER BY ended DESC LIMIT ?3)""", id, before.toEpochMilli(), MAX_ENDED);
    }

    /** The address under which its jobs last wrote. */
    String destination() {
        return store.first("SELECT jobs_destination FROM integrations WHERE id = ?", row -> row.getString(1), id)
                .orElse("");
    }

    /** A database that is new has lost nothing, and the jobs go on there from where they are. */
    void moveTo(String destination, boolean isNew) {
        store.transaction(() -> {
            if (isNew) {
                store.update("DELETE FROM integration_jobs WHERE integration = ? AND ended IS NOT NULL", id);
                store.update(REBASE + " WHERE integration = ?", id);
            }
            store.update("UPDATE integrations SET jobs_destination = ? WHERE id = ?", destination, id);
        });
    }
}
