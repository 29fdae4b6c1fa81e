package dev.millrace.core.internal.record;

import org.jspecify.annotations.Nullable;

/**
 * Takes a payload's values as rows. An object is one row, and an array of objects is a row for each. Anything else is one
 * row with the key {@code value}.
 */
public interface LeafVisitor {
    int NOT_IN_AN_ARRAY = -1;

    /** Comes first, and again if the payload turns out to be something else than it seemed. That voids the rows so far. */
    void start();

    /** Begins a row, at that place in the payload's array. */
    void row(int index);

    /** The leaves up to the matching {@link #leave} are members of the object under this key. */
    void enter(String key);

    void leave();

    /**
     * Takes a member that is not an object with members of its own.
     *
     * @param sent the value as the payload spells it; for bytes, their Base64
     */
    void leaf(String key, @Nullable Object value, String sent);
}
