package dev.millrace.broker.internal.protocol;

import dev.millrace.broker.internal.access.Access.Grant;
import dev.millrace.broker.internal.codec.Packet.Capacity;
import dev.millrace.broker.internal.codec.ProtocolVersion;
import dev.millrace.broker.internal.codec.ReplyEncoder;
import dev.millrace.broker.internal.state.MqttSession;
import dev.millrace.broker.internal.transport.NetworkConnection;
import dev.millrace.broker.internal.transport.Outbox;
import java.time.Instant;

/**
 * A session on a connection, and what was settled when the two were joined.
 *
 * @param capacity of the client
 * @param admitted as it was when the client came in; the session has its present rules
 */
record ConnectedClient(
        NetworkConnection connection,
        MqttSession session,
        ProtocolVersion version,
        int keepAliveSeconds,
        Capacity capacity,
        Grant admitted,
        Instant since,
        ReplyEncoder replies) {
    Outbox outbox() {
        return connection.outbox();
    }

    EventSubject subject() {
        return EventSubject.of(session.latest());
    }

    /** What is written from now on waits until the session's changes are on disk, if they go there. */
    void holdIfJournaled() {
        if (session.isJournaled()) {
            outbox().holdUntilSynced();
        }
    }
}
