package dev.millrace.core.internal.connector;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.pipeline.Source;

/** A topic, stream or queue that can be read. Failures to reach it are {@link MillraceException}s, within 30 seconds. */
public interface SourceEndpoint {
    /** As far as is known. It may change with what the server says to {@link #probe} or {@link #open}. */
    Guarantee guarantee();

    /** Whether {@link Guarantee#SEEKS} holds, or may turn out to once the server has been asked. */
    default boolean maySeek() {
        return guarantee() == Guarantee.SEEKS;
    }

    /** Asks the server whether the source can seek, where the URI does not tell. It takes no message. */
    default void discover() {}

    /** Whether senders hand their messages to this reader alone and keep none, so that stopping early loses some. */
    default boolean losesWhatWaits() {
        return false;
    }

    /** Whose positions these are in the destination: the pipeline's own, unless several pipelines share the work. */
    String cursorId();

    /** Connects and logs in, but neither takes a message nor creates anything. */
    void probe();

    /** Returns once subscribed, so that idle time counts from then. */
    Source open();

    /**
     * For a reader that will ask for no more than {@code limit} entries in all. A source that fetches ahead heeds that
     * where the server holds an unused delivery against the message.
     */
    default Source openFor(long limit) {
        return open();
    }
}
