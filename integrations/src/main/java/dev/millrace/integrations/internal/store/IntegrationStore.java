package dev.millrace.integrations.internal.store;

import dev.millrace.core.internal.destination.Delivery;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What the node remembers of its integrations. Any thread may call. */
public interface IntegrationStore {
    /** The only way to change it. All of the commands are on disk when it returns, or it throws and none is. */
    void apply(List<IntegrationCommand> commands);

    default void apply(IntegrationCommand command) {
        apply(List.of(command));
    }

    /** The guarantee under which it last wrote; {@link Delivery#AUTO} if there is none to go by. */
    Delivery lastDelivery(String id);

    /** The address of the destination that holds its receipts. */
    String receiptsAddress(String id);

    Optional<PartitionStart> start(String id, String partition);

    /** In the order in which they were asked for. */
    List<Job> jobs(String id);

    /** The texts of its series, for a destination that cannot keep them. */
    Map<String, String> series(String id);

    Optional<String> series(String id, String name);

    StoredLetters letters(String id);
}
