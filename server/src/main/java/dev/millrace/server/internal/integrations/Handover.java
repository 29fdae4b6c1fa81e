package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.ConflictException;
import dev.millrace.core.internal.pipeline.EntryFeed;
import dev.millrace.integrations.internal.EntryLog;
import dev.millrace.integrations.internal.Integration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The one offset in the log at which new settings take effect. The integrations that change are held back there, so what lies
 * below is written under the old settings and the rest under the new, however topics move between them. One that is known
 * to have come there has no commit in doubt.
 */
final class Handover implements AutoCloseable {
    private final Reconciliation plan;
    private final List<Redeclaration> changes;
    private final Function<String, Integration<PlannedDefinition>> named;
    private final EntryLog log;
    private final List<EntryFeed> feeds;
    private final long offset;

    Handover(
            Reconciliation plan,
            Function<String, Integration<PlannedDefinition>> named,
            EntryLog log,
            LongSupplier choice) {
        this.plan = plan;
        this.changes = plan.changes();
        this.named = named;
        this.log = log;
        feeds = changes.stream()
                .map(change -> integrationOf(change).feed())
                .filter(Objects::nonNull)
                .toList();
        // They all stop before the offset is chosen, so that none has read past it.
        feeds.forEach(feed -> feed.holdBackAt(0));
        offset = choice.getAsLong();
        feeds.forEach(feed -> feed.holdBackAt(offset));
    }

    Reconciliation plan() {
        return plan;
    }

    long offset() {
        return offset;
    }

    private Integration<PlannedDefinition> integrationOf(Redeclaration change) {
        return named.apply(change.was().name());
    }

    boolean isWorthWaitingFor() {
        return changes.stream().anyMatch(change -> integrationOf(change).isRunning() && isBehind(change));
    }

    private boolean isBehind(Redeclaration change) {
        EntryFeed feed = integrationOf(change).feed();
        if (feed == null) {
            return false;
        }
        // Its cursor must itself be there, or it would go over what the other has written with its new filters.
        return changes.stream().anyMatch(change::takesOverFrom)
                ? log.locate(feed.position()).shared() < offset
                : feed.isBehind(offset);
    }

    /** The name of one that has yet to land what lies below the offset. */
    Optional<String> awaited() {
        return changes.stream()
                .filter(change -> isBehind(change) && plan.mustArrive(change))
                .map(change -> change.was().name())
                .findFirst();
    }

    /** Throws if going ahead would write rows twice, however long it waited. */
    void requirePossible() {
        for (Redeclaration change : changes) {
            plan.returnsInPlaceOf(change).map(Definition::name).ifPresent(returning -> {
                throw new ConflictException("The integration " + returning
                        + " would go on from where it once stopped, and write again what "
                        + change.was().name() + " has written since, so nothing was changed. Delete the disabled "
                        + returning + " in the console or the API, and reload.");
            });
        }
    }

    /** Throws if going ahead now would pass over messages, or write rows twice. */
    void requireSafe() {
        requirePossible();
        awaited().ifPresent(name -> {
            throw new ConflictException("Messages still wait for the integration " + name
                    + ", and other filters or a successor could pass them over or write them twice, so nothing was"
                    + " changed. Reload once it has caught up, or without that change.");
        });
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
