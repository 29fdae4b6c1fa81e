package dev.millrace.broker.internal.state;

import dev.millrace.broker.internal.codec.Packet.Request;
import dev.millrace.broker.internal.journal.PendingDelivery;
import org.jspecify.annotations.Nullable;

/** One session's subscription to one filter. */
public final class SessionSubscription implements FilterTarget {
    private final MqttSession session;
    private final Request request;
    private final int[] identifiers;
    private final @Nullable SharedGroup group;

    SessionSubscription(MqttSession session, Request request, @Nullable SharedGroup group) {
        this.session = session;
        this.request = request;
        this.identifiers = request.identifier() == 0 ? PendingDelivery.NO_IDS : new int[] {request.identifier()};
        this.group = group;
    }

    public MqttSession session() {
        return session;
    }

    public Request request() {
        return request;
    }

    /** Its identifier, or none, in the form that a delivery takes. */
    public int[] identifiers() {
        return identifiers;
    }

    public @Nullable SharedGroup group() {
        return group;
    }
}
