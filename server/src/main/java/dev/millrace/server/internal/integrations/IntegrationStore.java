package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.server.internal.Json;
import dev.millrace.server.internal.integrations.Definition.Home;
import dev.millrace.server.internal.store.ControlStore;
import java.time.InstantSource;
import java.util.List;

/** What the control store knows of each integration: its id, its definition, and how far it has come. */
public final class IntegrationStore {
    private static final String TABLES = """
            CREATE TABLE integrations (
                id TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE, home TEXT NOT NULL, settings TEXT NOT NULL,
                position TEXT NOT NULL, processed INTEGER NOT NULL, errors INTEGER NOT NULL);
            CREATE TABLE integration_jobs (
                cursor_id TEXT PRIMARY KEY, integration TEXT NOT NULL REFERENCES integrations ON DELETE CASCADE,
                pass TEXT NOT NULL, position TEXT NOT NULL, until TEXT NOT NULL);
            CREATE TABLE integration_events (
                sequence INTEGER PRIMARY KEY AUTOINCREMENT,
                integration TEXT NOT NULL REFERENCES integrations ON DELETE CASCADE,
                time INTEGER NOT NULL, type TEXT NOT NULL, message TEXT NOT NULL, code TEXT);
            CREATE INDEX integration_events_in_order ON integration_events (integration, sequence);
            CREATE TABLE dead_letters (
                sequence INTEGER PRIMARY KEY AUTOINCREMENT,
                integration TEXT NOT NULL REFERENCES integrations ON DELETE CASCADE, entry_id TEXT NOT NULL,
                time INTEGER NOT NULL, size INTEGER NOT NULL, code TEXT, reason TEXT NOT NULL, entry TEXT NOT NULL,
                UNIQUE (integration, entry_id));
            CREATE INDEX dead_letters_in_order ON dead_letters (integration, sequence, size);
            CREATE TABLE removed_dead_letters (
                integration TEXT NOT NULL REFERENCES integrations ON DELETE CASCADE, entry_id TEXT NOT NULL,
                PRIMARY KEY (integration, entry_id));
            """;

    private static final String LAST_DELIVERY =
            "ALTER TABLE integrations ADD COLUMN last_delivery TEXT NOT NULL DEFAULT 'AUTO'";

    private final ControlStore store;

    /**
     * How far an integration has come.
     *
     * @param position in the log; where it starts if the destination has no cursor for it
     */
    record Progress(String position, long processed, long errors) {}

    record Stored(String id, Definition definition, Progress progress) {}

    public IntegrationStore(ControlStore store) {
        this.store = store;
        store.define(
                "integrations", TABLES, LAST_DELIVERY, StoredStarts.TABLE, DeadLetterStore.STATES, JobStore.COLUMNS);
    }

    DeadLetterStore deadLetters(String id) {
        return new DeadLetterStore(store, id, DeadLetterStore.LIMIT);
    }

    StoredStarts starts(String id) {
        return new StoredStarts(store, id);
    }

    JobStore jobs(String id) {
        return new JobStore(store, id);
    }

    Diary diary(String id, String name, InstantSource clock) {
        return new Diary(store, id, name, clock);
    }

    List<Stored> all() {
        return store.query(
                "SELECT * FROM integrations ORDER BY name",
                row -> new Stored(
                        row.getString("id"),
                        new Definition(
                                IntegrationSettings.read(Fields.of(Json.MAPPER.readTree(row.getString("settings")))),
                                Home.valueOf(row.getString("home")),
                                null),
                        new Progress(row.getString("position"), row.getLong("processed"), row.getLong("errors"))));
    }

    /** Those that were made through the API. */
    public List<Definition> fromApi() {
        return all().stream()
                .map(Stored::definition)
                .filter(definition -> definition.home() == Home.API)
                .toList();
    }

    /** Secrets that the file or the environment supplies at each start are not copied here. */
    void save(String id, Definition definition, Progress progress) {
        IntegrationSettings settings = definition.settings();
        store.update(
                """
                INSERT INTO integrations (id, name, home, settings, position, processed, errors)
                VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
                ON CONFLICT (id) DO UPDATE SET home = ?3, settings = ?4, position = ?5, processed = ?6, errors = ?7""",
                id,
                definition.name(),
                definition.home().name(),
                (definition.home() == Home.API ? settings.toJson() : settings.toJsonWithoutSecrets()).toString(),
                progress.position(),
                progress.processed(),
                progress.errors());
    }

    void save(String id, Progress progress) {
        store.update(
                "UPDATE integrations SET position = ?, processed = ?, errors = ? WHERE id = ?",
                progress.position(),
                progress.processed(),
                progress.errors(),
                id);
    }

    /** The guarantee under which it last wrote; {@link Delivery#AUTO} if there is none to go by. */
    Delivery lastDelivery(String id) {
        return store.first(
                        "SELECT last_delivery FROM integrations WHERE id = ?",
                        row -> Delivery.valueOf(row.getString(1)),
                        id)
                .orElse(Delivery.AUTO);
    }

    void saveLastDelivery(String id, Delivery delivery) {
        store.update("UPDATE integrations SET last_delivery = ? WHERE id = ?", delivery.name(), id);
    }

    /** With its jobs, events and dead letters. */
    void delete(String id) {
        store.update("DELETE FROM integrations WHERE id = ?", id);
    }
}
