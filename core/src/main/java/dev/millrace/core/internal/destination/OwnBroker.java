package dev.millrace.core.internal.destination;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.message.Message;
import java.util.concurrent.CompletableFuture;

/** This node's broker as a destination, for code that may not depend on it. */
@FunctionalInterface
public interface OwnBroker {

    /** Completes once the message is on disk, and fails with {@link InvalidInputException} if it is at fault. */
    CompletableFuture<?> publish(Message message);
}
