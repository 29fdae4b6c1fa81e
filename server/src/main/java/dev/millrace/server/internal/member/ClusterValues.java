package dev.millrace.server.internal.member;

import dev.millrace.server.internal.store.ControlStore;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** The few texts that a cluster keeps about itself. */
final class ClusterValues {
    private final ControlStore store;
    private final ControlStore.Commands<SetValue> commands;

    enum Subject {
        /** What {@code node} is for every leader. */
        NODE,

        /** The digests of the leader's settings. */
        SETTINGS,

        /** An id that changes with each reload. */
        RELOAD
    }

    record SetValue(Subject key, String text) {}

    ClusterValues(ControlStore store) {
        this.store = store;
        this.commands = store.define(
                "cluster",
                SetValue.class,
                (set, writer) -> writer.update(
                        "INSERT OR REPLACE INTO cluster_values VALUES (?, ?)",
                        set.key().name(),
                        set.text()),
                "CREATE TABLE cluster_values (key TEXT PRIMARY KEY, text TEXT NOT NULL)");
    }

    Optional<String> get(Subject key) {
        return store.first("SELECT text FROM cluster_values WHERE key = ?", row -> row.getString(1), key.name());
    }

    void set(Subject key, String text) {
        commands.apply(List.of(new SetValue(key, text)));
    }

    void watch(Consumer<SetValue> watcher) {
        commands.watch(watcher);
    }
}
