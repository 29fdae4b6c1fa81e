package dev.millrace.sql.internal.rollup;

import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** Buckets of one length, in memory. */
final class Buckets {
    private static final int HEAP_OF_A_BUCKET = 250;
    private static final int HEAP_OF_FIGURES = 50;

    private final BucketGrid grid;
    private final int measures;
    private final Map<Place, Bucket> byPlace = new LinkedHashMap<>();
    private long heap;

    private record Place(long start, List<@Nullable Object> key) {}

    private static final class Figures {
        long count;
        double sum;
        double min = Double.POSITIVE_INFINITY;
        double max = Double.NEGATIVE_INFINITY;
    }

    final class Bucket {
        private final long start;
        private final @Nullable Figures[] figures = new Figures[measures];

        private Bucket(long start) {
            this.start = start;
            heap += HEAP_OF_A_BUCKET + 4L * measures;
        }

        boolean spans(long second) {
            return second >= start && second - start < grid.seconds();
        }

        void add(int measure, long count, double sum, double min, double max) {
            Figures of = figures[measure];
            if (of == null) {
                of = new Figures();
                figures[measure] = of;
                heap += HEAP_OF_FIGURES;
            }
            of.count += count;
            of.sum += sum;
            of.min = Math.min(of.min, min);
            of.max = Math.max(of.max, max);
        }

        private long count() {
            long count = 0;
            for (Figures of : figures) {
                count += of == null ? 0 : of.count;
            }
            return count;
        }
    }

    Buckets(BucketGrid grid, int measures) {
        this.grid = grid;
        this.measures = measures;
    }

    Bucket at(long second, List<@Nullable Object> key) {
        return byPlace.computeIfAbsent(new Place(grid.floor(second), key), place -> new Bucket(place.start()));
    }

    long heap() {
        return heap;
    }

    /** How many numbers there are in the buckets of each start, in seconds since 1970. */
    Map<Long, Long> counts() {
        Map<Long, Long> counts = new LinkedHashMap<>();
        byPlace.values().forEach(bucket -> counts.merge(bucket.start, bucket.count(), Long::sum));
        return counts;
    }

    void removeIf(LongPredicate start) {
        byPlace.keySet().removeIf(place -> start.test(place.start()));
    }

    /** In the order of {@link RollupTable}'s columns. */
    List<@Nullable Object[]> rows() {
        List<@Nullable Object[]> rows = new ArrayList<>(byPlace.size());
        byPlace.forEach((place, bucket) -> {
            @Nullable Object[] row = new Object[1 + place.key().size() + RollupTable.FIGURES.size() * measures];
            int next = 0;
            row[next++] = Instant.ofEpochSecond(place.start());
            for (Object part : place.key()) {
                row[next++] = part;
            }
            for (Figures of : bucket.figures) {
                row[next] = of == null ? 0L : of.count;
                if (of != null) {
                    row[next + 1] = of.min;
                    row[next + 2] = of.max;
                    row[next + 3] = of.sum / of.count;
                    row[next + 4] = of.sum;
                }
                next += RollupTable.FIGURES.size();
            }
            rows.add(row);
        });
        return rows;
    }
}
