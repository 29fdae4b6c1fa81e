package dev.millrace.broker.internal.feed;

import dev.millrace.core.internal.pipeline.Gap;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * The gaps that a feed has met beyond its position. It meets them again whenever a commit fails, and by then they may
 * have grown at either end: records that it had in hand the first time can be gone too.
 */
final class Gaps {
    private final NavigableMap<Long, Long> endsByStart = new TreeMap<>();

    /** Returns the parts that were not met before. */
    synchronized List<Gap> add(Gap gap) {
        List<Gap> parts = new ArrayList<>();
        long from = gap.from();
        for (Map.Entry<Long, Long> known : endsByStart.headMap(gap.to()).entrySet()) {
            if (from < known.getKey()) {
                parts.add(new Gap(from, known.getKey()));
            }
            from = Math.max(from, known.getValue());
        }
        if (from < gap.to()) {
            parts.add(new Gap(from, gap.to()));
        }
        endsByStart.merge(gap.from(), gap.to(), Math::max);
        return parts;
    }

    synchronized void forgetBelow(long position) {
        endsByStart.values().removeIf(end -> end <= position);
    }
}
