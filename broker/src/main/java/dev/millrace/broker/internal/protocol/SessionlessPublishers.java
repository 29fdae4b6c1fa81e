package dev.millrace.broker.internal.protocol;

import dev.millrace.broker.internal.access.Access;
import dev.millrace.broker.internal.access.Access.Grant;
import dev.millrace.broker.internal.access.Access.Refusal;
import dev.millrace.broker.internal.access.Access.Verdict;
import dev.millrace.core.internal.message.Client;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/** Holds those who publish without MQTT to the same rules as clients, and records their refusals in the same way. */
public final class SessionlessPublishers {
    private final Access access;
    private final LifecycleEvents events;
    private final InstantSource clock;

    /** A name, and the verdict on the password that came with it. */
    public record Publisher(String name, InetAddress address, Verdict verdict) {}

    SessionlessPublishers(Access access, LifecycleEvents events, InstantSource clock) {
        this.access = access;
        this.events = events;
        this.clock = clock;
    }

    /** The verdict as it stands now, or null if the publisher is known but may not use the topic. */
    public @Nullable Verdict judge(Publisher publisher, String topic) {
        Verdict verdict = access.confirm(publisher.verdict());
        if (verdict instanceof Grant grant && grant.expiresAt() <= clock.millis()) {
            verdict = Refusal.JWT_NOT_CURRENT;
        }
        if (verdict instanceof Grant grant && !Router.mayPublish(grant.permissions(), topic)) {
            events.authorizationFailed(
                    subject(publisher, grant.username()), LifecycleEvents.Action.PUBLISH, topic, grant.permissions());
            return null;
        }
        if (verdict instanceof Refusal refusal && refusal != Refusal.BUSY) {
            events.authenticationFailed(subject(publisher, publisher.name()), null, refusal);
        }
        return verdict;
    }

    private static EventSubject subject(Publisher publisher, @Nullable String name) {
        return new EventSubject(new Client(null, name, null), null, NetUtil.toAddressString(publisher.address()));
    }
}
