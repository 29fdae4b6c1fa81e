package dev.millrace.log.internal;

/**
 * Where the owner of a cursor goes on reading.
 *
 * @param offset never below the log's start
 * @param missingBytes how much it has not read and no longer can, because it was deleted
 * @param related false when the cursor comes from a log that shares no record with this one
 */
public record Resume(long offset, long missingBytes, boolean related) {
    /** The end of the last record that the cursor's log shares with this one, whether or not that is still kept. */
    public long shared() {
        return offset - missingBytes;
    }
}
