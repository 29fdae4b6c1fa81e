package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.pipeline.Cursors;
import dev.millrace.server.internal.integrations.Starts.Start;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A destination's cursors as another broker's reader sees them, with the starts that the node remembers. */
record OutsideCursors(Cursors destination, Starts starts) implements Cursors {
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
        Optional<Start> known =
                starts.find(partition).filter(start -> start.destination().equals(place.access()));
        if (known.isEmpty()) {
            starts.save(partition, new Start(place.access(), offered, null));
        }
        return known.map(Start::position).orElse(offered);
    }

    @Override
    public @Nullable Place place() {
        return destination.place();
    }
}
