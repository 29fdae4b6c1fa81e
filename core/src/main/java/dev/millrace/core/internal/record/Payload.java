package dev.millrace.core.internal.record;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A record's values, in the model that {@code Values} describes. Nothing is decoded until it is asked for, and a method
 * that finds the payload broken or past a limit throws {@code BadEntryException}.
 */
public interface Payload {
    /** All of it as text, or as Base64 if it is binary. However often it is asked for, there is one copy. */
    String text();

    /** Its value if it is one number, bare or in double quotes. */
    @Nullable
    Double number();

    /**
     * One field, or null if there is none. Plain text and binary have no fields.
     *
     * @param path keys as strings, and indexes as integers
     */
    @Nullable
    Object at(List<Object> path);

    /** Shows every value as a table would hold it, in one pass that builds no tree. An empty payload has none. */
    void walk(LeafVisitor visitor);
}
