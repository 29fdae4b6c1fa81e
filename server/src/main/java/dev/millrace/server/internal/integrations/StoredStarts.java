package dev.millrace.server.internal.integrations;

import dev.millrace.server.internal.store.ControlStore;
import java.util.Optional;

/** One integration's starts, in the control store. */
final class StoredStarts implements Starts {
    static final String TABLE = """
            CREATE TABLE integration_starts (
                integration TEXT NOT NULL REFERENCES integrations ON DELETE CASCADE, source_partition TEXT NOT NULL,
                destination TEXT NOT NULL, position TEXT NOT NULL, floor TEXT,
                PRIMARY KEY (integration, source_partition))""";

    private final ControlStore store;
    private final String id;

    StoredStarts(ControlStore store, String id) {
        this.store = store;
        this.id = id;
    }

    @Override
    public Optional<Start> find(String partition) {
        return store.first(
                "SELECT destination, position, floor FROM integration_starts"
                        + " WHERE integration = ? AND source_partition = ?",
                row -> new Start(row.getString(1), row.getString(2), row.getString(3)),
                id,
                partition);
    }

    @Override
    public void save(String partition, Start start) {
        store.update(
                "INSERT OR REPLACE INTO integration_starts VALUES (?, ?, ?, ?, ?)",
                id,
                partition,
                start.destination(),
                start.position(),
                start.floor());
    }

    void clear() {
        store.update("DELETE FROM integration_starts WHERE integration = ?", id);
    }
}
