package dev.millrace.broker.internal.state;

/** Something that points into the log, and so keeps old segments from being deleted until it has moved. */
interface LogReferrer {
    /** The lowest offset pointed to, or {@link Long#MAX_VALUE}. */
    long oldestNeeded();

    /** Moves what it points to. Returns false if the mover was exhausted first, and is then asked again. */
    boolean moveOut(MessageCopier mover);
}
