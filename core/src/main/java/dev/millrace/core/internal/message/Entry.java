package dev.millrace.core.internal.message;

import org.jspecify.annotations.Nullable;

/** One thing that a source hands to a sink. */
public sealed interface Entry permits Message, Event {
    /** Unique, and the same on every retry and replay. */
    String id();

    /** The {@link #part} of an entry that is all that its sender sent. */
    int NO_PART = -1;

    /** Its index among the records that another node split one entry into before forwarding them, or {@link #NO_PART}. */
    int part();

    /** Its id without the dot and the index that a {@link #part} ends in. */
    default String idOfWhole() {
        return part() == NO_PART ? id() : id().substring(0, id().lastIndexOf('.'));
    }

    /** When it arrived, in milliseconds since the epoch. */
    long time();

    /** The node that first received it. */
    String node();

    Client client();

    /** Null unless it comes from a Millrace log: this node's, or that of the node that forwarded it. */
    @Nullable
    EntryPosition position();
}
