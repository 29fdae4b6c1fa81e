package dev.millrace.broker.internal.protocol;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.broker.internal.access.Access.Grant;
import dev.millrace.broker.internal.access.Permissions;
import dev.millrace.broker.internal.codec.Packet.Capacity;
import dev.millrace.broker.internal.codec.Packet.Connect;
import dev.millrace.broker.internal.codec.Packet.Will;
import dev.millrace.broker.internal.codec.PacketDecoder;
import dev.millrace.broker.internal.codec.ProtocolException;
import dev.millrace.broker.internal.codec.ProtocolVersion;
import dev.millrace.broker.internal.codec.Reason;
import dev.millrace.broker.internal.codec.ReplyEncoder;
import dev.millrace.broker.internal.codec.ReplyEncoder.Welcome;
import dev.millrace.broker.internal.journal.EncodedClient;
import dev.millrace.broker.internal.journal.StateChange.Connected;
import dev.millrace.broker.internal.state.BrokerState;
import dev.millrace.broker.internal.state.MqttSession;
import dev.millrace.broker.internal.state.SessionMemory;
import dev.millrace.broker.internal.transport.NetworkConnection;
import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.MqttText;
import dev.millrace.log.internal.Log;
import dev.millrace.log.internal.LogException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Joins a client that has been authenticated to its session, if the limits and its rules allow, and sends the CONNACK. A
 * refusal is a {@link ProtocolException}.
 */
final class SessionOpener {
    private final BrokerSettings settings;
    private final BrokerState state;
    private final SessionLifecycle lifecycle;
    private final Router router;
    private final Log log;
    private final LifecycleEvents events;
    private final InstantSource clock;

    SessionOpener(
            BrokerSettings settings,
            BrokerState state,
            SessionLifecycle lifecycle,
            Router router,
            Log log,
            LifecycleEvents events,
            InstantSource clock) {
        this.settings = settings;
        this.state = state;
        this.lifecycle = lifecycle;
        this.router = router;
        this.log = log;
        this.events = events;
        this.clock = clock;
    }

    /** @param claimed who the client says that it is */
    ConnectedClient open(NetworkConnection connection, Connect connect, Grant grant, EventSubject claimed) {
        boolean assigned = connect.clientId().isEmpty();
        String clientId = assigned ? "auto-" + UUID.randomUUID() : connect.clientId(); // [MQTT-3.1.3-6]
        MqttSession known = state.session(clientId);
        checkRoom(known);
        if (!state.memory().allowsConnect(known, clientId, connect.will())) {
            throw new ProtocolException(Reason.QUOTA_EXCEEDED, SessionMemory.FULL);
        }
        checkOwner(known, grant);
        Permissions permissions = grant.permissions().forClient(clientId);
        checkWill(connect.will(), permissions, claimed);
        Integer imposedKeepAlive = imposedKeepAlive(connect);
        int aliases = state.memory().isRoomy() ? PacketDecoder.TOPIC_ALIASES : 0;
        Welcome welcome = new Welcome(
                new Capacity(PublishHandler.RECEIVE_MAXIMUM, settings.maxPacketSize(), aliases),
                assigned ? clientId : null,
                imposedKeepAlive,
                state.brokerId().toString());
        ReplyEncoder replies =
                new ReplyEncoder(connect.version(), connect.capacity().maxPacketSize());
        replies.checkRoomFor(welcome);

        boolean wasJournaled = known != null && known.isJournaled();
        MqttSession resumed = lifecycle.makeWay(clientId, connect.cleanStart());
        MqttSession session = state.commit(new Connected(
                resumed == null ? state.newKey() : resumed.key(),
                UUID.randomUUID(),
                clientId,
                grant.principal(),
                EncodedClient.of(
                        new Client(clientId, grant.username(), claimed.client().certificateCn())),
                claimed.address(),
                connect.sessionExpirySeconds(),
                connect.will()));
        session.permit(permissions);

        if (wasJournaled || session.isJournaled()) {
            connection.outbox().holdUntilSynced();
        }
        replies.accept(connection.outbox().buffer(), resumed != null, welcome); // [MQTT-3.2.2-2] [MQTT-3.2.2-3]

        int keepAlive = imposedKeepAlive == null ? connect.keepAliveSeconds() : imposedKeepAlive;
        events.connected(EventSubject.of(session.latest()), connect);
        return new ConnectedClient(
                connection, session, connect.version(), keepAlive, connect.capacity(), grant, clock.instant(), replies);
    }

    private void checkRoom(@Nullable MqttSession known) {
        LogException failure = log.failure();
        if (failure != null && failure.isEndOfTerm()) {
            throw new ProtocolException(Reason.SERVER_SHUTTING_DOWN, "this member no longer leads its cluster");
        }
        if (failure != null) {
            throw new ProtocolException(Reason.SERVER_UNAVAILABLE, "the broker can no longer write to its disk");
        }
        if ((known == null || known.recipient() == null) && lifecycle.online() >= settings.maxConnections()) {
            throw new ProtocolException(
                    Reason.QUOTA_EXCEEDED,
                    settings.maxConnections()
                            + " clients are connected (broker.max_connections, which by default follows the heap)");
        }
        if (known == null && state.sessions().size() >= settings.maxSessions()) {
            throw new ProtocolException(
                    Reason.QUOTA_EXCEEDED,
                    "there are " + settings.maxSessions() + " sessions (ten times broker.max_connections)");
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private void checkOwner(@Nullable MqttSession known, Grant grant) {
        if (known != null
                && grant.permissions() != Permissions.UNRESTRICTED
                && !lifecycle.ownerOf(known).equals(grant.principal())) {
            throw new ProtocolException(
                    Reason.NOT_AUTHORIZED,
                    "the client id belongs to another login's session. Use another id, or have the operator end that session (DELETE under /api/broker/clients)");
        }
    }

    private void checkWill(@Nullable Will will, Permissions permissions, EventSubject claimed) {
        if (will == null) {
            return;
        }
        String topic = will.topic().name();
        router.checkDepth(topic);
        String topicFlaw = MqttText.flawOfTopic(topic);
        String flaw = topicFlaw != null ? topicFlaw : will.content().flaw();
        if (flaw != null) {
            throw new ProtocolException(
                    topicFlaw != null ? Reason.TOPIC_NAME_INVALID : Reason.PAYLOAD_FORMAT_INVALID,
                    "in its will, " + flaw);
        }
        if (!permissions.filters() && !Router.mayPublish(permissions, topic)) {
            events.authorizationFailed(claimed, LifecycleEvents.Action.PUBLISH, topic, permissions);
            throw new ProtocolException(
                    Reason.NOT_AUTHORIZED, "its will's topic " + quote(topic) + " is outside its rules");
        }
    }

    /** Only MQTT 5 can be told of a limit, so older clients keep what they asked for [MQTT-3.2.2-21]. */
    private @Nullable Integer imposedKeepAlive(Connect connect) {
        Duration limit = settings.maxKeepAlive();
        if (limit == null || connect.version() != ProtocolVersion.V5) {
            return null;
        }
        int most = (int) Math.max(1, Math.min(limit.toSeconds(), 0xFFFF));
        return connect.keepAliveSeconds() == 0 || connect.keepAliveSeconds() > most ? most : null;
    }
}
