package dev.millrace.shape.internal.format;

import dev.millrace.shape.internal.tree.TreeBudget;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Decodes a whole payload into {@link Trees trees}. */
public interface PayloadFormat {
    /** Gives a document, or each row in turn. Throws {@link BadEntryException} if the payload as a whole is at fault. */
    void read(byte[] payload, TreeBudget budget, Parts parts);

    interface Parts {
        /** The time is one that the format itself gives the row. */
        void add(@Nullable Object tree, @Nullable Instant time);

        /** Takes the place of a row that cannot be read. */
        void refuse(String reason);
    }
}
