package dev.millrace.broker.internal.protocol;

import dev.millrace.broker.internal.codec.Packet.Capacity;
import dev.millrace.broker.internal.codec.ProtocolVersion;
import java.time.Instant;

/**
 * What was settled when a client connected, and holds until it leaves.
 *
 * @param credential stands for the password that it came in with
 */
record ConnectionParameters(
        ProtocolVersion version, int keepAliveSeconds, Capacity capacity, long credential, Instant since) {}
