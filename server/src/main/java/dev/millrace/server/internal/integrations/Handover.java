package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.ConflictException;
import dev.millrace.core.internal.pipeline.EntryFeed;
import dev.millrace.integrations.internal.EntryLog;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The one offset in the log at which a reload takes effect. The integrations that change are held back there, so what lies
 * below is written under the old settings and the rest under the new, however topics move between them. One that is known
 * to have come there has no commit in doubt.
 */
final class Handover implements AutoCloseable {
    private final List<Redeclaration> changes;
    private final List<Definition> additions;
    private final EntryLog log;
    private final List<EntryFeed> feeds;
    private final long offset;

    Handover(List<Redeclaration> changes, List<Definition> additions, EntryLog log) {
        this.changes = changes;
        this.additions = additions;
        this.log = log;
        feeds = changes.stream()
                .map(change -> change.integration().feed())
                .filter(Objects::nonNull)
                .toList();
        // They all stop before the offset is chosen, so that none has read past it.
        feeds.forEach(feed -> feed.holdBackAt(0));
        offset = log.end();
        feeds.forEach(feed -> feed.holdBackAt(offset));
    }

    boolean isWorthWaitingFor() {
        return changes.stream().anyMatch(change -> change.integration().isRunning() && isBehind(change));
    }

    private boolean isBehind(Redeclaration change) {
        EntryFeed feed = change.integration().feed();
        if (feed == null) {
            return false;
        }
        // Its cursor must itself be there, or it would go over what the other has written with its new filters.
        return changes.stream().anyMatch(change::takesOverFrom)
                ? log.locate(feed.position()).shared() < offset
                : feed.isBehind(offset);
    }

    /** Throws if going ahead would pass over messages, or write rows twice. */
    void requireSafe() {
        for (Redeclaration change : changes) {
            boolean mustArrive = change.mayNarrow()
                    || additions.stream().anyMatch(change::isSucceededBy)
                    || changes.stream().anyMatch(other -> other.takesOverFrom(change) || change.takesOverFrom(other));
            if (mustArrive && isBehind(change)) {
                throw new ConflictException("Messages still wait for the integration "
                        + change.was().name()
                        + ", and a new name or other filters could pass them over or write them twice, so nothing was"
                        + " changed. Reload once it has caught up, or without that change.");
            }
            for (Redeclaration other : changes) {
                if (other.isReturn() && change.isSucceededBy(other.now())) {
                    throw new ConflictException("The integration " + other.now().name()
                            + " would go on from where it once stopped, and write again what "
                            + change.was().name() + " has written since, so nothing was changed. Delete the disabled "
                            + other.now().name() + " in the console or the API, and reload.");
                }
            }
        }
    }

    /** Where a new integration begins; null if its own settings say. It must be made while the old ones hold the log. */
    @Nullable
    String startOf(Definition added) {
        boolean startsNow = added.settings().start() == IntegrationSettings.Start.NOW;
        boolean succeeds = changes.stream().anyMatch(change -> change.isSucceededBy(added));
        return !feeds.isEmpty() && (startsNow || succeeds) ? log.positionOf(offset) : null;
    }

    /** Lets those go on that were not replaced. */
    @Override
    public void close() {
        feeds.forEach(feed -> feed.holdBackAt(Long.MAX_VALUE));
    }
}
