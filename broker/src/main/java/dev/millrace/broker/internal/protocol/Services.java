package dev.millrace.broker.internal.protocol;

import dev.millrace.broker.internal.BrokerSettings;
import dev.millrace.broker.internal.access.Access;
import dev.millrace.broker.internal.codec.PublishEncoder;
import dev.millrace.broker.internal.state.State;
import java.time.InstantSource;
import java.util.Set;

/** What all connections share. */
record Services(
        BrokerSettings settings,
        InstantSource clock,
        Access access,
        State state,
        Turns turns,
        Router router,
        Presence presence,
        Events events,
        SystemTopics systemTopics,
        PartialPackets partialPackets,
        OutboxMemory outboxes,
        PublishEncoder encoder,
        Traffic traffic,
        Set<Connection> connections) {}
