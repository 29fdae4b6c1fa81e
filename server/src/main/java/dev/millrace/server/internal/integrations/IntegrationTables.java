package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.integrations.internal.IntegrationPlan;
import dev.millrace.integrations.internal.store.IntegrationCommand;
import dev.millrace.integrations.internal.store.IntegrationCommand.AddEvent;
import dev.millrace.integrations.internal.store.IntegrationCommand.ClearSeries;
import dev.millrace.integrations.internal.store.IntegrationCommand.ClearStarts;
import dev.millrace.integrations.internal.store.IntegrationCommand.Define;
import dev.millrace.integrations.internal.store.IntegrationCommand.Delete;
import dev.millrace.integrations.internal.store.IntegrationCommand.JobCommand;
import dev.millrace.integrations.internal.store.IntegrationCommand.LetterCommand;
import dev.millrace.integrations.internal.store.IntegrationCommand.SaveDelivery;
import dev.millrace.integrations.internal.store.IntegrationCommand.SaveProgress;
import dev.millrace.integrations.internal.store.IntegrationCommand.SaveReceiptsAddress;
import dev.millrace.integrations.internal.store.IntegrationCommand.SaveSeries;
import dev.millrace.integrations.internal.store.IntegrationCommand.SaveStart;
import dev.millrace.integrations.internal.store.IntegrationProgress;
import dev.millrace.integrations.internal.store.IntegrationStore;
import dev.millrace.integrations.internal.store.Job;
import dev.millrace.integrations.internal.store.PartitionStart;
import dev.millrace.server.internal.Json;
import dev.millrace.server.internal.store.ControlStore;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The integrations' part of the control store. */
public final class IntegrationTables implements IntegrationStore {
    public static final String FEATURE = "integrations";

    private final ControlStore store;
    private final ControlStore.Commands<IntegrationCommand> commands;
    private final Map<String, LetterTables> letters = new ConcurrentHashMap<>();

    /** The home and the settings are as an {@link IntegrationPlan} gave them. */
    public record Stored(String id, String home, String settings, IntegrationProgress progress) {}

    /** The code is the destination's own, such as a SQLState. */
    public record StoredEvent(
            long id,
            Instant time,
            String type,
            String message,
            @Nullable String code) {}

    public IntegrationTables(ControlStore store) {
        this.store = store;
        this.commands = store.define(FEATURE, IntegrationCommand.class, new TableApplier(), IntegrationSchema.steps());
    }

    @Override
    public void apply(List<IntegrationCommand> some) {
        commands.apply(some);
    }

    private final class TableApplier implements ControlStore.Applier<IntegrationCommand> {
        @Override
        public void apply(IntegrationCommand command, ControlStore.Writer writer) {
            carryOut(command, writer);
        }

        @Override
        public void rolledBack(IntegrationCommand command) {
            letters(command.id()).forgetUsage();
        }
    }

    private void carryOut(IntegrationCommand command, ControlStore.Writer writer) {
        String id = command.id();
        if (command instanceof LetterCommand ofLetters) {
            letters(id).apply(ofLetters, writer);
        } else if (command instanceof JobCommand ofJobs) {
            JobTable.apply(ofJobs, writer);
        } else if (command instanceof Define define) {
            IntegrationProgress progress = define.progress();
            writer.update(
                    """
                    INSERT INTO integrations (id, name, home, settings, position, processed, errors, filtered)
                    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
                    ON CONFLICT (id) DO UPDATE
                    SET name = ?2, home = ?3, settings = ?4, position = ?5, processed = ?6, errors = ?7, filtered = ?8,
                        edits = edits + (settings <> ?4)""",
                    id,
                    define.name(),
                    define.home(),
                    define.settings(),
                    progress.position(),
                    progress.processed(),
                    progress.errors(),
                    progress.filtered());
        } else if (command instanceof Delete) {
            writer.update("DELETE FROM integrations WHERE id = ?", id);
            letters.remove(id);
        } else if (command instanceof SaveProgress save) {
            IntegrationProgress progress = save.progress();
            writer.update(
                    "UPDATE integrations SET position = ?, processed = ?, errors = ?, filtered = ? WHERE id = ?",
                    progress.position(),
                    progress.processed(),
                    progress.errors(),
                    progress.filtered(),
                    id);
        } else if (command instanceof SaveDelivery save) {
            writer.update(
                    "UPDATE integrations SET last_delivery = ? WHERE id = ?",
                    save.delivery().name(),
                    id);
        } else if (command instanceof SaveReceiptsAddress save) {
            writer.update("UPDATE integrations SET jobs_destination = ? WHERE id = ?", save.address(), id);
        } else if (command instanceof SaveStart save) {
            PartitionStart start = save.start();
            writer.update(
                    "INSERT OR REPLACE INTO integration_starts VALUES (?, ?, ?, ?, ?)",
                    id,
                    save.partition(),
                    start.destination(),
                    start.position(),
                    start.floor());
        } else if (command instanceof ClearStarts) {
            writer.update("DELETE FROM integration_starts WHERE integration = ?", id);
        } else if (command instanceof SaveSeries save) {
            writer.update(
                    "INSERT OR REPLACE INTO integration_series SELECT ?, value ->> 'key', value ->> 'text' FROM json_each(?)",
                    id,
                    Json.MAPPER.writeValueAsString(save.texts()));
        } else if (command instanceof ClearSeries) {
            writer.update("DELETE FROM integration_series WHERE integration = ?", id);
        } else {
            add((AddEvent) command, writer);
        }
    }

    private static void add(AddEvent event, ControlStore.Writer writer) {
        writer.update(
                "INSERT INTO integration_events VALUES (NULL, ?, ?, ?, ?, ?)",
                event.id(),
                event.millis(),
                event.type(),
                event.message(),
                event.code());
        writer.update("""
                DELETE FROM integration_events WHERE integration = ?1 AND sequence <= (
                    SELECT sequence FROM integration_events WHERE integration = ?1
                    ORDER BY sequence DESC LIMIT 1 OFFSET ?2)""", event.id(), event.keep());
    }

    /** In order of name. */
    public List<Stored> all() {
        return store.query(
                "SELECT * FROM integrations ORDER BY name",
                row -> new Stored(
                        row.getString("id"),
                        row.getString("home"),
                        row.getString("settings"),
                        new IntegrationProgress(
                                row.getString("position"),
                                row.getLong("processed"),
                                row.getLong("errors"),
                                row.getLong("filtered"))));
    }

    /** How often its stored settings have changed, counting changes of only a secret. */
    long edits(String id) {
        return store.first("SELECT edits FROM integrations WHERE id = ?", row -> row.getLong(1), id)
                .orElse(0L);
    }

    /** Newest first. */
    public List<StoredEvent> events(String id, long below, int limit) {
        return store.query(
                "SELECT * FROM integration_events WHERE integration = ? AND sequence < ? ORDER BY sequence DESC LIMIT ?",
                row -> new StoredEvent(
                        row.getLong("sequence"),
                        Instant.ofEpochMilli(row.getLong("time")),
                        row.getString("type"),
                        row.getString("message"),
                        row.getString("code")),
                id,
                below,
                limit);
    }

    @Override
    public Delivery lastDelivery(String id) {
        return store.first(
                        "SELECT last_delivery FROM integrations WHERE id = ?",
                        row -> Delivery.valueOf(row.getString(1)),
                        id)
                .orElse(Delivery.AUTO);
    }

    @Override
    public String receiptsAddress(String id) {
        return store.first("SELECT jobs_destination FROM integrations WHERE id = ?", row -> row.getString(1), id)
                .orElse("");
    }

    @Override
    public Optional<PartitionStart> start(String id, String partition) {
        return store.first(
                "SELECT destination, position, floor FROM integration_starts WHERE integration = ? AND source_partition = ?",
                row -> new PartitionStart(row.getString(1), row.getString(2), row.getString(3)),
                id,
                partition);
    }

    @Override
    public List<Job> jobs(String id) {
        return JobTable.of(id, store);
    }

    @Override
    public Map<String, String> series(String id) {
        return store
                .query(
                        "SELECT name, state FROM integration_series WHERE integration = ?",
                        row -> Map.entry(row.getString(1), row.getString(2)),
                        id)
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    @Override
    public Optional<String> series(String id, String name) {
        return store.first(
                "SELECT state FROM integration_series WHERE integration = ? AND name = ?",
                row -> row.getString(1),
                id,
                name);
    }

    @Override
    public LetterTables letters(String id) {
        return letters.computeIfAbsent(id, any -> new LetterTables(store, id));
    }
}
