package dev.millrace.databases.duckdb.internal.embedded;

/**
 * What the embedded database may take of the machine.
 *
 * @param memoryLimit in bytes, outside the Java heap
 * @param threads for one query
 * @param minFreeDisk in bytes; with less free, no more rows are written
 */
public record EmbeddedSettings(long memoryLimit, int threads, long minFreeDisk) {
    /** Half the cores, so that a query leaves the rest to the broker. More than four could not each hold a row group. */
    public static final EmbeddedSettings DEFAULTS = new EmbeddedSettings(
            512L << 20, Math.max(1, Math.min(4, Runtime.getRuntime().availableProcessors() / 2)), 512L << 20);
}
