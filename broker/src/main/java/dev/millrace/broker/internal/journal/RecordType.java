package dev.millrace.broker.internal.journal;

/** The first byte of each record is its type's position here, so new ones go last. */
enum RecordType {
    STARTED,
    PUBLISHED,
    OCCURRED,
    CONNECTED,
    DISCONNECTED,
    ENDED,
    SUBSCRIBED,
    UNSUBSCRIBED,
    SENT,
    SENT_RETAINED,
    RETAINED_DONE,
    DEQUEUED,
    EXCHANGED,
    QUEUED,
    RETAINED,
    COPIED,
    PAGED,
    UNRETAINED;

    /** The version of all these layouts together. */
    static final int FORMAT = 1;
}
