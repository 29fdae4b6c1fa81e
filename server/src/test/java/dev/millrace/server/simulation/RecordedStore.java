package dev.millrace.server.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.integrations.internal.store.IntegrationCommand;
import dev.millrace.integrations.internal.store.IntegrationStore;
import dev.millrace.integrations.internal.store.Job;
import dev.millrace.integrations.internal.store.PartitionStart;
import dev.millrace.integrations.internal.store.StoredLetters;
import dev.millrace.server.internal.Json;
import dev.millrace.server.internal.integrations.IntegrationTables;
import dev.millrace.server.internal.store.ControlStore;
import dev.millrace.server.internal.store.MemoryStores;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** The real control store, which also keeps each command as JSON. A copy is made from those alone. */
final class RecordedStore implements IntegrationStore, AutoCloseable {
    record Recorded(Class<? extends IntegrationCommand> type, String json) {}

    /** The process ends just before a command reaches the disk. */
    static final class Killed extends Error {
        private static final long serialVersionUID = 1L;
    }

    private final ControlStore control = MemoryStores.open();
    private final List<Recorded> history;
    final IntegrationTables tables = new IntegrationTables(control);

    /** Is shown each command, and may throw in its place. */
    Consumer<IntegrationCommand> before = command -> {};

    RecordedStore(List<Recorded> commands) {
        history = new ArrayList<>(commands);
        commands.forEach(command -> tables.apply(Json.MAPPER.readValue(command.json(), command.type())));
    }

    List<Recorded> history() {
        return List.copyOf(history);
    }

    void checkThatACopyIsEqual() {
        try (RecordedStore copy = new RecordedStore(history)) {
            assertThat(MemoryStores.dump(copy.control)).isEqualTo(MemoryStores.dump(control));
        }
    }

    @Override
    public void apply(List<IntegrationCommand> commands) {
        commands.forEach(before);
        tables.apply(commands);
        commands.forEach(
                command -> history.add(new Recorded(command.getClass(), Json.MAPPER.writeValueAsString(command))));
    }

    @Override
    public Delivery lastDelivery(String id) {
        return tables.lastDelivery(id);
    }

    @Override
    public String receiptsAddress(String id) {
        return tables.receiptsAddress(id);
    }

    @Override
    public Optional<PartitionStart> start(String id, String partition) {
        return tables.start(id, partition);
    }

    @Override
    public List<Job> jobs(String id) {
        return tables.jobs(id);
    }

    @Override
    public Map<String, String> series(String id) {
        return tables.series(id);
    }

    @Override
    public Optional<String> series(String id, String name) {
        return tables.series(id, name);
    }

    @Override
    public StoredLetters letters(String id) {
        return tables.letters(id);
    }

    @Override
    public void close() {
        control.close();
    }
}
