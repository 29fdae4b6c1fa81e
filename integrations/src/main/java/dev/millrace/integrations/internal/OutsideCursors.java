package dev.millrace.integrations.internal;

import dev.millrace.core.internal.pipeline.Cursors;
import dev.millrace.integrations.internal.store.IntegrationCommand.SaveStart;
import dev.millrace.integrations.internal.store.PartitionStart;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A destination's cursors as another broker's reader sees them, with the starts that the node remembers. */
record OutsideCursors(Cursors destination, RunContext run) implements Cursors {
    @Override
    public @Nullable String claim(String partition) {
        return destination.claim(partition);
    }

    @Override
    public String start(String partition, String offered) {
        Place place = place();
        if (place == null || !place.keepsCursors()) {
            return offered;
        }
        Optional<PartitionStart> known = run.store()
                .start(run.id(), partition)
                .filter(start -> start.destination().equals(place.access()));
        if (known.isEmpty()) {
            run.store().apply(new SaveStart(run.id(), partition, new PartitionStart(place.access(), offered, null)));
        }
        return known.map(PartitionStart::position).orElse(offered);
    }

    @Override
    public @Nullable Place place() {
        return destination.place();
    }
}
