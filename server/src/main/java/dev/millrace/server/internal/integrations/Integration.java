package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.server.internal.ConflictException;
import dev.millrace.server.internal.integrations.IntegrationStore.Progress;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** One integration, through all its edits. Reading it never waits for one. */
final class Integration {
    private final String id;
    private final Services services;
    private final DeadLetterStore letters;
    private final Diary diary;
    /** Not this object's own lock, or an edit that waits for its pipeline would hold up the saving of all others. */
    private final Object saving = new Object();

    private volatile Definition definition;
    private volatile Progress saved;
    private volatile @Nullable Run run;

    /** It is in the store already, and does nothing until {@link #start}. */
    Integration(IntegrationStore.Stored stored, Services services) {
        this.id = stored.id();
        this.definition = stored.definition();
        this.saved = stored.progress();
        this.services = services;
        this.letters = services.store().deadLetters(id);
        this.diary = services.store().diary(id, definition.name(), services.clock());
    }

    String id() {
        return id;
    }

    Definition definition() {
        return definition;
    }

    DeadLetterStore letters() {
        return letters;
    }

    Diary diary() {
        return diary;
    }

    synchronized void start() {
        Run next = definition.isEnabled() ? new Run(id, definition, saved, letters, diary, services) : null;
        run = next;
        if (next != null) {
            next.start(this::save);
        }
    }

    /** Keeps the id and the position. The old run holds the log until the new one does, so nothing slips between. */
    synchronized void edit(Definition edited) {
        Run old = run;
        if (old != null) {
            old.finish();
        }
        synchronized (saving) {
            try (old) {
                try {
                    save();
                    saved = services.redefine(id, definition, edited, saved);
                    definition = edited;
                    diary.add("updated", "updated");
                } finally {
                    start();
                }
            }
        }
    }

    /** Stores how far it has come, if that has changed. */
    void save() {
        synchronized (saving) {
            Run current = run;
            if (current != null) {
                Progress progress = current.progress();
                if (!progress.equals(saved)) {
                    services.store().save(id, progress);
                    saved = progress;
                    current.stored(progress);
                }
            }
        }
    }

    synchronized void replay(Instant since) {
        if (!definition.settings().readsTheLog()) {
            throw new InvalidInputException("Only an integration that reads from broker can replay the log.");
        }
        running().jobs().replay(since);
    }

    synchronized void retry() {
        running().jobs().retry();
    }

    private Run running() {
        Run current = run;
        if (current == null) {
            throw new ConflictException("The integration " + definition.name() + " is disabled. Enable it first.");
        }
        return current;
    }

    Status status() {
        Run current = run;
        if (current != null) {
            return current.status();
        }
        String reason =
                definition.home() == Definition.Home.REMOVED_FROM_FILE ? "it is no longer in the settings file" : null;
        return new Status(
                Status.DISABLED, reason, null, saved.processed(), saved.errors(), null, letters.count(), 0, false);
    }

    boolean isCatchingUp() {
        Run current = run;
        return current != null && current.isCatchingUp();
    }

    /** Asks it to end, without waiting for that. */
    synchronized void stop() {
        Run current = run;
        if (current != null) {
            current.stop();
        }
    }

    synchronized void close() {
        try (Run last = run) {
            if (last != null) {
                last.finish();
                save();
            }
        } finally {
            run = null;
        }
    }
}
