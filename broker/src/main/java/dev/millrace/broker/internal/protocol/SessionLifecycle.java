package dev.millrace.broker.internal.protocol;

import dev.millrace.broker.internal.access.Access;
import dev.millrace.broker.internal.access.Access.Grant;
import dev.millrace.broker.internal.access.Access.Refusal;
import dev.millrace.broker.internal.access.ClientCertificate;
import dev.millrace.broker.internal.codec.Packet;
import dev.millrace.broker.internal.codec.Packet.Filter;
import dev.millrace.broker.internal.codec.Packet.Will;
import dev.millrace.broker.internal.codec.Reason;
import dev.millrace.broker.internal.journal.ApplicationMessage;
import dev.millrace.broker.internal.journal.StateChange;
import dev.millrace.broker.internal.journal.StateChange.Disconnected;
import dev.millrace.broker.internal.journal.StateChange.Ended;
import dev.millrace.broker.internal.journal.StateChange.Unsubscribed;
import dev.millrace.broker.internal.state.BrokerState;
import dev.millrace.broker.internal.state.Drop;
import dev.millrace.broker.internal.state.MqttSession;
import dev.millrace.broker.internal.state.Recipient;
import dev.millrace.broker.internal.state.SessionSubscription;
import dev.millrace.broker.internal.state.SharedGroup;
import dev.millrace.core.internal.message.MqttText;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What becomes of sessions as their clients come and go: takeover, wills, expiry, and logins that change. */
final class SessionLifecycle {

    private final BrokerState state;
    private final Router router;
    private final LifecycleEvents events;
    private final Access access;
    private final InstantSource clock;
    private final Map<MqttSession, ConnectedClient> online = new HashMap<>();

    private final ReturningClients returning;

    SessionLifecycle(
            BrokerState state,
            Router router,
            LifecycleEvents events,
            Access access,
            ReturningClients returning,
            InstantSource clock) {
        this.returning = returning;
        this.state = state;
        this.router = router;
        this.events = events;
        this.access = access;
        this.clock = clock;
    }

    /** Marks as absent every session that was recovered, and sets their wills. */
    void afterRestart() {
        for (MqttSession session : List.copyOf(state.sessions().values())) {
            Disconnected absence = session.absence();
            if (absence == null) {
                absence = departure(session, session.latest().expirySeconds(), true);
            }
            if (session.will() != null) {
                returning.excuse(session);
            }

            if (!absence.equals(session.absence())) {
                state.commit(session, absence);
            }
        }
        reauthorize();
        expire();
    }

    int online() {
        return online.size();
    }

    @Nullable
    ConnectedClient client(MqttSession session) {
        return online.get(session);
    }

    /** The principal that may resume the session. */
    String ownerOf(MqttSession session) {
        Grant grant = access.current(session.latest().principal());
        return grant == null ? session.latest().principal() : grant.principal();
    }

    /** Disconnects a client whose JWT or certificate has lapsed since it came in, and says whether it did. */
    boolean closeIfLapsed(ConnectedClient client) {
        ClientCertificate certificate = client.connection().certificate();
        if (certificate != null && certificate.revoked().getAsBoolean()) {
            client.connection().close(Reason.NOT_AUTHORIZED, Refusal.CERTIFICATE_REVOKED.explanation());
        } else if (client.admitted().expiresAt() != Grant.NEVER
                && client.admitted().expiresAt() <= clock.millis()) {
            client.connection().close(Reason.NOT_AUTHORIZED, "its JWT has expired");
        } else if (client.admitted().proof() instanceof Access.JwtProof
                && !access.upholds(client.admitted(), certificate)) {
            client.connection().close(Reason.NOT_AUTHORIZED, "the key that signed its JWT has been withdrawn");
        } else {
            return false;
        }
        return true;
    }

    /** Clears a client id for a new connection. Returns the session to resume, if one is left. */
    @Nullable
    MqttSession makeWay(String clientId, boolean cleanStart) {
        MqttSession session = state.session(clientId);
        if (session != null && returning.endExcuse(session)) {
            discardWill(session);
        }
        if (session != null && !returning.cameInTime(session)) {
            returning.stopWaiting(session);
        }
        close(session, Reason.SESSION_TAKEN_OVER, "another connection has taken its client id"); // [MQTT-3.1.4-3]
        expire();
        session = state.session(clientId);
        if (session != null) {
            returning.stopWaiting(session);
        }
        if (session != null && cleanStart) {
            publishWill(session);
            end(session); // [MQTT-3.1.2-4]
            return null;
        }
        return session; // Connecting replaces a will that is still waiting [MQTT-3.1.3-9].
    }

    void arrive(ConnectedClient client, Recipient recipient) {
        online.put(client.session(), client);
        client.session().attach(recipient);
        recipient.pump();
    }

    /** The client is about to lose its connection through no fault of its own, so its will waits as after a restart. */
    void expectBack(MqttSession session) {
        if (session.will() != null) {
            returning.excuseForAWhile(session);
        }
    }

    void expectAllBack() {
        online.keySet().forEach(this::expectBack);
    }

    void leave(MqttSession session, long expirySeconds, boolean withWill) {
        suspend(session);
        List<SharedGroup> groups =
                session.memberships().stream().map(SessionSubscription::group).toList();
        state.commit(session, departure(session, expirySeconds, withWill));
        groups.forEach(router::drain);
        expire();
    }

    /** Parts a session from its connection, and leaves its state as it is. */
    void suspend(MqttSession session) {
        online.remove(session);
        session.attach(null);
        state.memory().releaseAliases(session);
    }

    /** Publishes the wills and ends the sessions whose time has come. */
    void expire() {
        long now = clock.millis();
        for (MqttSession session = state.due(now); session != null; session = state.due(now)) {
            if (session.will() == null) {
                end(session);
            } else {
                publishWill(session);
            }
        }
    }

    /** Disconnects a session's client or, if it has none, ends the session. */
    void remove(MqttSession session) {
        if (online.containsKey(session)) {
            close(session, Reason.ADMINISTRATIVE_ACTION, "an operator disconnected it");
        } else {
            publishWill(session);
            end(session);
        }
    }

    /** Brings every session into line with its login as that is now. */
    void reauthorize() {
        List<MqttSession> sessions = List.copyOf(state.sessions().values());
        // Rules come first, because a disconnection below can publish a will to any of them.
        for (MqttSession session : sessions) {
            Grant grant = access.current(session.latest().principal());
            if (grant != null) {
                session.permit(grant.permissions().forClient(session.clientId()));
                leaveForbiddenGroups(session);
            }
        }
        for (MqttSession session : sessions) {
            Grant grant = access.current(session.latest().principal());
            ConnectedClient client = online.get(session);
            if (grant == null) {
                close(session, Reason.NOT_AUTHORIZED, "its login was deleted");
                end(session);
            } else if (client != null && client.admitted().credential() != grant.credential()) {
                close(session, Reason.NOT_AUTHORIZED, "its login has a new password, or may no longer connect");
            } else if (client != null
                    && !access.upholds(client.admitted(), client.connection().certificate())) {
                close(session, Reason.NOT_AUTHORIZED, "the settings no longer let it in as it came");
            }
        }
        // A group may have a backlog that a member has only now been allowed.
        List.copyOf(online.keySet()).stream()
                .filter(session -> !session.memberships().isEmpty())
                .map(MqttSession::recipient)
                .filter(Objects::nonNull)
                .forEach(Recipient::pump);
    }

    /** Unless its login filters, a member must be allowed all of a group's messages. */
    private void leaveForbiddenGroups(MqttSession session) {
        for (SessionSubscription membership : List.copyOf(session.memberships())) {
            Filter filter = membership.request().filter();
            if (!session.permissions().maySubscribe(filter.topics())) {
                state.commit(session, new Unsubscribed(session.key(), filter));
                events.unsubscribed(EventSubject.of(session.latest()), List.of(filter));
            }
        }
    }

    private Disconnected departure(MqttSession session, long expirySeconds, boolean withWill) {
        long now = clock.millis();
        long expiresAt = expirySeconds == Packet.FOREVER ? StateChange.NEVER : now + expirySeconds * 1000;
        Will will = session.will();
        // A will is due after its delay or when the session ends, whichever is first [MQTT-3.1.2-8].
        long willAt =
                will != null && withWill ? Math.min(now + will.delaySeconds() * 1000, expiresAt) : StateChange.NEVER;
        return new Disconnected(session.key(), expiresAt, willAt);
    }

    private void publishWill(MqttSession session) {
        Will will = session.will();
        if (will == null) {
            return;
        }
        returning.endExcuse(session);
        if (MqttText.flawOfTopic(will.topic().name()) != null || will.content().flaw() != null) {
            state.drops().count(Drop.INVALID_TEXT, 1, will.topic().name()); // Only a stored one can be such.
            discardWill(session);
            return;
        }
        Grant grant = access.current(session.latest().principal());
        if (grant != null
                && Router.mayPublish(
                        grant.permissions().forClient(session.clientId()),
                        will.topic().name())) {
            router.publishWill(
                    new ApplicationMessage(
                            clock.millis(),
                            session.latest().sender(),
                            will.topic(),
                            will.qos(),
                            will.retain(),
                            will.content()),
                    session);
            return;
        }
        if (grant != null) {
            events.authorizationFailed(
                    EventSubject.of(session.latest()),
                    LifecycleEvents.Action.PUBLISH,
                    will.topic().name(),
                    grant.permissions());
        }
        discardWill(session);
    }

    private void discardWill(MqttSession session) {
        long expiresAt = Objects.requireNonNull(session.absence()).expiresAt();
        state.commit(session, new Disconnected(session.key(), expiresAt, StateChange.NEVER));
    }

    private void close(@Nullable MqttSession session, Reason reason, String explanation) {
        ConnectedClient client = online.get(session);
        if (client != null) {
            client.connection().close(reason, explanation);
        }
    }

    private void end(MqttSession session) {
        returning.endExcuse(session);
        returning.stopWaiting(session);
        state.commit(session, new Ended(session.key()));
    }
}
