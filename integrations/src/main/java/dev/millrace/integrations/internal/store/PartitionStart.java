package dev.millrace.integrations.internal.store;

import org.jspecify.annotations.Nullable;

/**
 * Where an integration began to fill a destination from one partition, which a destination that has lost its cursor
 * cannot say.
 *
 * @param floor what lies below it was written without a cursor, so a cursor that is older counts for nothing
 */
public record PartitionStart(
        String destination, String position, @Nullable String floor) {}
