package dev.millrace.core.internal.pipeline;

import java.util.Collection;
import java.util.List;
import java.util.Map;

/**
 * Small texts that a destination keeps beside its cursors, as one transaction sees them. They commit with the rows and
 * are lost with them, so they alone can tell what a replay or a retry has landed.
 */
public interface Receipts {
    /** Of a destination that keeps no cursors. */
    Receipts NONE = new Receipts() {
        @Override
        public boolean areKept() {
            return false;
        }

        @Override
        public Map<String, String> find(String owner, Collection<String> keys) {
            return Map.of();
        }

        @Override
        public Map<String, String> all(String owner) {
            return Map.of();
        }

        @Override
        public List<String> positionsOf(String cursorId) {
            return List.of();
        }

        @Override
        public void put(String owner, Map<String, String> texts) {}

        @Override
        public void remove(String owner, Collection<String> keys) {}
    };

    boolean areKept();

    /** The texts of those keys that have one. An owner is named like a pipeline, and is forgotten like one. */
    Map<String, String> find(String owner, Collection<String> keys);

    Map<String, String> all(String owner);

    /** What a pipeline has committed, in each of its partitions. */
    List<String> positionsOf(String cursorId);

    void put(String owner, Map<String, String> texts);

    void remove(String owner, Collection<String> keys);
}
