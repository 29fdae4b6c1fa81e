package dev.millrace.core.internal.destination;

/** How often an entry may become a row. */
public enum Delivery {
    /** Exactly once if the destination can hold our cursors, otherwise at least once. */
    AUTO,
    AT_LEAST_ONCE,
    EXACTLY_ONCE
}
