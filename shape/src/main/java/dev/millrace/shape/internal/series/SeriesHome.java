package dev.millrace.shape.internal.series;

import dev.millrace.core.internal.destination.Target;
import java.util.Collection;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * Where a flow's state lies: among the destination's receipts, where it commits with the rows and is lost with them, or
 * else in a store of the node's. Which of the two is known once a sink has been opened.
 *
 * @param owner of the receipts, which may take a source that is planned
 * @param ids never gives the same one twice
 */
public record SeriesHome(Target target, Supplier<String> owner, SeriesStore withoutCursors, Supplier<UUID> ids) {
    /** That of the live flow which keeps its cursors under this id. */
    public static String ownerFor(String cursorId) {
        return cursorId + "/series";
    }

    boolean isInDestination() {
        return target.keepsReceipts();
    }

    Map<String, String> all() {
        return isInDestination() ? target.receipts(receipts -> receipts.all(owner.get())) : withoutCursors.all();
    }

    Map<String, String> find(Collection<String> keys) {
        return isInDestination()
                ? target.receipts(receipts -> receipts.find(owner.get(), keys))
                : withoutCursors.find(keys);
    }
}
