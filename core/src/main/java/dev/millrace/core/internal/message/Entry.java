package dev.millrace.core.internal.message;

import org.jspecify.annotations.Nullable;

/** One thing that a source hands to a sink. */
public sealed interface Entry permits Message, Event {
    /** Unique, and the same on every retry and replay. */
    String id();

    /** When it arrived, in milliseconds since the epoch. */
    long time();

    /** The node that first received it. */
    String node();

    Client client();

    /** Null unless it comes from a Millrace log: this node's, or that of the node that forwarded it. */
    @Nullable
    EntryPosition position();
}
