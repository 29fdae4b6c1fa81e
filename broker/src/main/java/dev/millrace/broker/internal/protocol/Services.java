package dev.millrace.broker.internal.protocol;

import dev.millrace.broker.internal.access.Access;
import dev.millrace.broker.internal.codec.PublishEncoder;
import dev.millrace.broker.internal.state.BrokerState;
import java.time.InstantSource;
import java.util.Set;

/** What all connections share. */
record Services(
        BrokerSettings settings,
        InstantSource clock,
        Access access,
        BrokerState state,
        FlushScheduler turns,
        Router router,
        SessionLifecycle presence,
        LifecycleEvents events,
        SystemTopics systemTopics,
        PartialPackets partialPackets,
        OutboxMemory outboxes,
        PublishEncoder encoder,
        TrafficCounters traffic,
        Set<ClientConnection> connections) {}
