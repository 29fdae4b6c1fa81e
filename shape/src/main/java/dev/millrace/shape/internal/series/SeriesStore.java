package dev.millrace.shape.internal.series;

import java.util.Collection;
import java.util.Map;

/** Keeps the state of a flow whose destination has no cursors. That flow is its only writer. */
public interface SeriesStore {
    /** For a flow whose state need not outlast it. */
    SeriesStore NONE = new SeriesStore() {
        @Override
        public Map<String, String> all() {
            return Map.of();
        }

        @Override
        public Map<String, String> find(Collection<String> keys) {
            return Map.of();
        }

        @Override
        public void save(Map<String, String> texts, Map<String, String> positions) {}
    };

    Map<String, String> all();

    Map<String, String> find(Collection<String> keys);

    /** The destination has taken all up to these positions, which must not be read again under the new state. */
    void save(Map<String, String> texts, Map<String, String> positions);
}
