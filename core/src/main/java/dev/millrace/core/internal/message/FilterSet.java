package dev.millrace.core.internal.message;

import dev.millrace.core.internal.InvalidInputException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Topic filters, of which any number may be plain topics at no cost. */
public final class FilterSet implements Predicate<String> {
    private final Set<String> topics = new HashSet<>();
    private final List<TopicFilter> filters = new ArrayList<>();

    /** A text that is no filter matches nothing. */
    public FilterSet(Collection<String> texts) {
        for (String text : Set.copyOf(texts)) {
            if (TopicFilter.isTopic(text)) {
                topics.add(text);
            } else {
                parse(text).ifPresent(filters::add);
            }
        }
    }

    private static Optional<TopicFilter> parse(String text) {
        try {
            return Optional.of(TopicFilter.parse(text));
        } catch (InvalidInputException noFilter) {
            return Optional.empty();
        }
    }

    @Override
    public boolean test(String topic) {
        return topics.contains(topic) || filters.stream().anyMatch(filter -> filter.matches(topic));
    }

    /** Whether some topic matches both this and that filter. */
    public boolean overlaps(String text) {
        return TopicFilter.isTopic(text)
                ? test(text)
                : parse(text)
                        .filter(other -> filters.stream().anyMatch(other::overlaps)
                                || topics.stream().anyMatch(other::matches))
                        .isPresent();
    }
}
