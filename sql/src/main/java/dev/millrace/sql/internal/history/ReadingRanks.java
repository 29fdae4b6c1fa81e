package dev.millrace.sql.internal.history;

import dev.millrace.core.internal.record.DataRecord;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Numbers equal readings in the order of the log, which is all that tells them apart. */
public interface ReadingRanks extends AutoCloseable {
    /** A row of {@code readings}. The first of equal ones has the rank 1. */
    @SuppressWarnings("ArrayRecordComponent")
    record Ranked(@Nullable Object[] row, int rank) {}

    /** The answer does not depend on what was asked before, or on where a replay began. */
    List<Ranked> of(DataRecord record);

    @Override
    void close();
}
