package dev.millrace.databases.duckdb.internal;

import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * The locks of one DuckDB file, which would fail the second of two writers rather than make it wait. No other process can
 * have the file open to write, so locks in this one are enough.
 */
final class DuckLocks {
    private final Lock catalog = new ReentrantLock(true);
    private final Map<String, Lock> named = new ConcurrentHashMap<>();

    /** For a table or a cursor. The locks are fair, or a busy pipeline would keep its own replay out. */
    Lock of(String name) {
        return named.computeIfAbsent(name.toLowerCase(Locale.ROOT), key -> new ReentrantLock(true));
    }

    /** For creating and altering. Whoever holds it waits for no other, so there is no deadlock. */
    Lock catalog() {
        return catalog;
    }
}
