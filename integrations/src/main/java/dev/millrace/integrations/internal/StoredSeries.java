package dev.millrace.integrations.internal;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.pipeline.EntryFeed;
import dev.millrace.integrations.internal.store.IntegrationCommand;
import dev.millrace.integrations.internal.store.IntegrationCommand.ClearSeries;
import dev.millrace.integrations.internal.store.IntegrationCommand.SaveSeries;
import dev.millrace.integrations.internal.store.IntegrationCommand.SeriesText;
import dev.millrace.shape.internal.series.SeriesHome;
import dev.millrace.shape.internal.series.SeriesStore;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The state of an integration's series in the control store, for a destination that keeps no cursors. It is stored after the
 * destination has taken a batch, together with the position that this leads to. A kill between the two sends that batch again,
 * as it would without state, but never one under the state that it has made.
 */
final class StoredSeries implements SeriesStore {
    private static final Logger LOG = LoggerFactory.getLogger(StoredSeries.class);
    private static final String POSITION = "position";

    /** Is there while the destination may still hold a state that no longer counts. */
    private static final String OUTDATED = "outdated";

    private final RunContext run;
    private final Map<String, String> unsaved = new HashMap<>();

    StoredSeries(RunContext run) {
        this.run = run;
    }

    /** Has each series begin anew, wherever it is kept. */
    static List<IntegrationCommand> reset(String id) {
        return List.of(new ClearSeries(id), new SaveSeries(id, List.of(new SeriesText(OUTDATED, ""))));
    }

    SeriesHome home() {
        return new SeriesHome(
                run.target(),
                () -> SeriesHome.ownerFor(run.cursorId()),
                this,
                run.node().ids());
    }

    /** Completes a {@link #reset}, once a sink has been opened. */
    void forgetOutdated() {
        if (run.target().keepsReceipts()
                && run.store().series(run.id(), OUTDATED).isPresent()) {
            run.target().forget(SeriesHome.ownerFor(run.cursorId()));
            run.store().apply(new ClearSeries(run.id()));
        }
    }

    /** The stored progress may be behind the state. */
    String furthest(String progress) {
        long offset = run.log().locate(progress).shared();
        return run.store()
                .series(run.id(), POSITION)
                .filter(position -> run.log().locate(position).related()
                        && run.log().locate(position).shared() > offset)
                .orElse(progress);
    }

    @Override
    public Map<String, String> all() {
        return run.store().series(run.id());
    }

    @Override
    public Map<String, String> find(Collection<String> keys) {
        Map<String, String> found = new HashMap<>();
        keys.forEach(key -> run.store().series(run.id(), key).ifPresent(text -> found.put(key, text)));
        return found;
    }

    @Override
    public void save(Map<String, String> texts, Map<String, String> positions) {
        unsaved.putAll(texts);
        String position = positions.get(EntryFeed.PARTITION);
        if (position != null && run.plan().readsTheLog()) {
            unsaved.put(POSITION, position);
        }
        try {
            List<SeriesText> changed = unsaved.entrySet().stream()
                    .map(text -> new SeriesText(text.getKey(), text.getValue()))
                    .toList();
            run.store().apply(new SaveSeries(run.id(), changed));
            unsaved.clear();
        } catch (MillraceException e) {
            // The disk may be full. To fail would send the batch again and again, and keep the log from being freed.
            LOG.debug(
                    "The state of {} is stored with its next change", run.plan().name(), e);
        }
    }
}
