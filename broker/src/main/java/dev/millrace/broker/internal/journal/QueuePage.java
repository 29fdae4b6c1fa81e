package dev.millrace.broker.internal.journal;

/**
 * All that the heap keeps of a stretch of a queue whose deliveries are listed in the log.
 *
 * @param location of the list
 * @param bytes of the messages
 * @param oldest the lowest offset that the list or its messages are at
 */
public record QueuePage(long location, int count, long bytes, long oldest) {}
