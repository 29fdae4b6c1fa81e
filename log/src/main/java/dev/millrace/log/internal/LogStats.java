package dev.millrace.log.internal;

import java.time.Duration;

/**
 * The log's figures at one moment. Counts run from when it was opened.
 *
 * @param size bytes of records kept
 * @param droppedBytes bytes deleted while a hold still wanted them
 * @param damagedBytes bytes found damaged or missing
 */
public record LogStats(
        long size,
        int segments,
        long syncs,
        Duration syncTime,
        Duration maxSyncTime,
        long droppedBytes,
        long damagedBytes) {}
