package dev.millrace.broker.internal.transport;

import dev.millrace.broker.internal.codec.Packet;
import dev.millrace.broker.internal.codec.Reason;

/** What a {@link NetworkConnection}'s packets mean. It is not called again once the connection is closing. */
public interface PacketHandler {
    /** Throws {@link dev.millrace.broker.internal.codec.ProtocolException} to have the connection closed. */
    void handle(Packet packet);

    /** The outbox may have room for more. */
    void pump();

    /**
     * Time has passed. It is counted in ticks, so that neither a jump of the clock nor a stall of the broker ends a
     * connection.
     *
     * @param silent the client was being read all that time, and sent nothing
     */
    void tick(int millis, boolean silent);

    /** The broker ends the connection. What this writes to the outbox is the last that the client is sent. */
    void closing(Reason reason, String explanation);

    /** The socket has closed, and all that came before has been handled. */
    void lost();
}
