package dev.millrace.server.internal.integrations;

import dev.millrace.broker.internal.feed.LogFeed;
import dev.millrace.core.internal.destination.Target;
import org.jspecify.annotations.Nullable;

/**
 * What the jobs of one integration work with.
 *
 * @param id the integration's
 * @param liveFeed null if the integration reads another system
 * @param reconnectLiveFlow has the live flow go on from its destination's cursor
 */
record JobContext(
        String id,
        JobStore jobs,
        DeadLetterStore letters,
        Landings landings,
        Target target,
        @Nullable LogFeed liveFeed,
        Runnable reconnectLiveFlow) {}
