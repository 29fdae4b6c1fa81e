package dev.millrace.devices.internal.registry;

import dev.millrace.core.internal.message.TopicFilter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The readers of topic filters. Each filter is filed under the rarest of its fixed levels, so that a message is matched
 * against few of them. One thread changes it; any may ask {@link #matches}.
 */
final class Wildcards {
    private record Filed(String level, List<TopicReader> readers) {}

    private final Map<TopicFilter, Filed> filed = new HashMap<>();
    private final Map<String, Set<TopicFilter>> byLevel = new ConcurrentHashMap<>();

    void add(TopicFilter filter, TopicReader reader) {
        filed.computeIfAbsent(filter, this::file).readers().add(reader);
    }

    private Filed file(TopicFilter filter) {
        String level = filter.levels().stream()
                .filter(TopicFilter::isTopic)
                .min(Comparator.comparingInt(
                        fixed -> byLevel.getOrDefault(fixed, Set.of()).size()))
                .orElseThrow();
        byLevel.computeIfAbsent(level, first -> ConcurrentHashMap.newKeySet()).add(filter);
        return new Filed(level, new ArrayList<>(1));
    }

    void remove(TopicFilter filter, TopicReader reader) {
        Filed entry = filed.get(filter);
        if (entry != null && entry.readers().remove(reader) && entry.readers().isEmpty()) {
            filed.remove(filter);
            byLevel.computeIfPresent(entry.level(), (level, filters) -> {
                filters.remove(filter);
                return filters.isEmpty() ? null : filters;
            });
        }
    }

    boolean matches(String topic) {
        return !matching(topic).isEmpty();
    }

    /** In no particular order. */
    List<TopicReader> readersOf(String topic) {
        List<TopicFilter> filters = matching(topic);
        if (filters.isEmpty()) {
            return List.of();
        }
        List<TopicReader> readers = new ArrayList<>();
        filters.forEach(filter ->
                readers.addAll(Objects.requireNonNull(filed.get(filter)).readers()));
        return readers;
    }

    private List<TopicFilter> matching(String topic) {
        if (byLevel.isEmpty()) {
            return List.of();
        }
        List<TopicFilter> found = new ArrayList<>();
        for (String level : Set.copyOf(TopicFilter.levelsOf(topic))) {
            for (TopicFilter filter : byLevel.getOrDefault(level, Set.of())) {
                if (filter.matches(topic)) {
                    found.add(filter);
                }
            }
        }
        return found;
    }
}
