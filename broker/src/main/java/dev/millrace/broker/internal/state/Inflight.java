package dev.millrace.broker.internal.state;

import dev.millrace.broker.internal.journal.PendingDelivery;

/**
 * A delivery that was sent and is not yet complete.
 *
 * @param queue the key of the queue that it came from
 * @param received QoS 2 only: the client has it, so what is sent again is PUBREL
 */
public record Inflight(int packetId, long queue, PendingDelivery delivery, boolean received) {}
