package dev.millrace.server.internal.integrations;

/** Names a dead letter for good. The number alone would not, since a restored node gives out its numbers again. */
record LetterKey(long sequence, long millis) {
    /** The key of its receipt in the destination. */
    String receipt() {
        return sequence + "@" + millis;
    }
}
