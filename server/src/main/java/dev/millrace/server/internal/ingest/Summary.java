package dev.millrace.server.internal.ingest;

import dev.millrace.core.internal.destination.DrainDetails;
import java.time.Duration;
import java.util.Locale;

/**
 * What a drain has committed.
 *
 * @param messages all of them, the empty, the merged and the rejected too
 * @param merged those that the table had already
 */
record Summary(long messages, long empty, long merged, long rejected, Duration took) {

    String line(DrainDetails target) {
        long loaded = messages - empty - merged - rejected;
        return String.format(
                        Locale.ROOT,
                        "Loaded %d message%s into %s in %.1f s",
                        loaded,
                        loaded == 1 ? "" : "s",
                        target.shown(),
                        took.toMillis() / 1000.0)
                + (merged == 0 ? "" : "; " + merged + " merged, being there already")
                + (empty == 0 ? "" : "; " + empty + " empty made no row")
                + (rejected == 0 ? "" : "; " + rejected + " rejected, see " + target.rejects())
                + ".";
    }
}
