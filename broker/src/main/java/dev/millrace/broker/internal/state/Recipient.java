package dev.millrace.broker.internal.state;

import dev.millrace.broker.internal.journal.ApplicationMessage;

/** The sending side of a session's connection. It is an interface so that state knows nothing of sockets. */
public interface Recipient {
    /** Whether nothing waits for this client and its socket has room, so that a message may skip the queue. */
    boolean isCaughtUp();

    /** Whether the client may be sent another message that it must acknowledge. */
    boolean hasWindow();

    /** Whether there is memory to hold the message until the socket has taken it. */
    boolean hasMemoryFor(ApplicationMessage message);

    /** Sends a message at QoS 0. */
    void sendNow(ApplicationMessage message, boolean retain, int[] subscriptionIds);

    /** Sends what waits for the session, as far as the client can take it. */
    void pump();

    /** Sends the oldest message of a group in which the session is a member. Returns false if it must wait. */
    boolean takeFrom(SharedGroup group, SessionSubscription membership);
}
