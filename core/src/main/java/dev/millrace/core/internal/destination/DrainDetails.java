package dev.millrace.core.internal.destination;

import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What {@code ingest} needs to know of its target.
 *
 * @param shown where the messages go, in a word
 * @param identity the same in every run into this place, and in no other; it holds no password
 * @param rejects where the sinks store what they refuse. If nowhere, a drain needs a file for that, or stops there
 * @param mergedInLastBatch how many of its messages were there already
 */
public record DrainDetails(
        String shown, String identity, @Nullable String rejects, IntSupplier mergedInLastBatch) {
    public DrainDetails withRejectsIn(String place) {
        return new DrainDetails(shown, identity, place, mergedInLastBatch);
    }
}
