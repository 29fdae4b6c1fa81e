package dev.millrace.server.internal.integrations;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What the node remembers for one integration, since a destination that has lost its cursor cannot say it. */
public interface Starts {
    /**
     * Where an integration began to fill a destination from one partition.
     *
     * @param floor what lies below it was written without a cursor, so a cursor that is older counts for nothing
     */
    record Start(
            String destination, String position, @Nullable String floor) {}

    Optional<Start> find(String partition);

    void save(String partition, Start start);
}
