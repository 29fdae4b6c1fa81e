package dev.millrace.broker.internal.protocol;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.broker.internal.access.Access.Grant;
import dev.millrace.broker.internal.access.Access.Refusal;
import dev.millrace.broker.internal.access.Access.Verdict;
import dev.millrace.broker.internal.access.Permissions;
import dev.millrace.broker.internal.codec.Packet;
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
import dev.millrace.broker.internal.listener.Listeners;
import dev.millrace.broker.internal.state.MqttSession;
import dev.millrace.broker.internal.state.SessionMemory;
import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.MqttText;
import io.netty.channel.Channel;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Answers one connection's CONNECT. A refusal is a {@link ProtocolException}. */
final class ConnectHandler {
    private final Services services;
    private final BrokerSettings settings;
    private final Channel channel;
    private final InetAddress address;
    private Client claimed = Client.UNKNOWN;
    private int maxPacketSize = Packet.MAX_SIZE;
    private boolean refusalRecorded;

    ConnectHandler(Services services, Channel channel) {
        this.services = services;
        this.settings = services.settings();
        this.channel = channel;
        this.address = channel.remoteAddress() instanceof InetSocketAddress remote
                ? remote.getAddress()
                : InetAddress.getLoopbackAddress();
    }

    /** The largest packet that the client takes, as far as it has said. */
    int maxPacketSize() {
        return maxPacketSize;
    }

    CompletableFuture<Verdict> authenticate(Connect connect) {
        claimed = new Client(
                emptyToNull(connect.clientId()), emptyToNull(connect.username()), Listeners.certificateCn(channel));
        maxPacketSize = connect.capacity().maxPacketSize();
        if (connect.authenticationMethod() != null) {
            throw new ProtocolException( // [MQTT-4.12.0-1]
                    Reason.BAD_AUTHENTICATION_METHOD,
                    "there is no authentication method " + quote(connect.authenticationMethod()) + "; use a password");
        }
        if (connect.clientId().isEmpty() && !connect.cleanStart() && connect.version() != ProtocolVersion.V5) {
            // [MQTT-3.1.3-8 in 3.1.1]
            throw new ProtocolException(Reason.CLIENT_IDENTIFIER_NOT_VALID, "a persistent session needs a client id");
        }
        return services.access().authenticate(connect.username(), connect.password(), address);
    }

    SessionHandler admit(Connect connect, Verdict verdict, ClientConnection connection) {
        Grant grant = grantFrom(verdict, connect);
        boolean assigned = connect.clientId().isEmpty();
        String clientId = assigned ? "auto-" + UUID.randomUUID() : connect.clientId(); // [MQTT-3.1.3-6]
        MqttSession known = services.state().session(clientId);
        checkRoom(known);
        if (!services.state().memory().allowsConnect(known, clientId, connect.will())) {
            throw new ProtocolException(Reason.QUOTA_EXCEEDED, SessionMemory.FULL);
        }
        checkOwner(known, grant);
        checkWill(connect.will(), grant.permissions());
        Integer imposedKeepAlive = imposedKeepAlive(connect);
        int aliases = services.state().memory().isRoomy() ? PacketDecoder.TOPIC_ALIASES : 0;
        Welcome welcome = new Welcome(
                new Capacity(SessionHandler.RECEIVE_MAXIMUM, settings.maxPacketSize(), aliases),
                assigned ? clientId : null,
                imposedKeepAlive,
                services.state().brokerId().toString());
        ReplyEncoder replies = new ReplyEncoder(connect.version(), maxPacketSize);
        replies.checkRoomFor(welcome);

        boolean wasJournaled = known != null && known.isJournaled();
        MqttSession resumed = services.presence().makeWay(clientId, connect.cleanStart());
        MqttSession session = services.state()
                .commit(new Connected(
                        resumed == null ? services.state().newKey() : resumed.key(),
                        UUID.randomUUID(),
                        clientId,
                        grant.principal(),
                        EncodedClient.of(new Client(clientId, grant.username(), claimed.certificateCn())),
                        NetUtil.toAddressString(address),
                        connect.sessionExpirySeconds(),
                        connect.will()));
        session.permit(grant.permissions());

        if (wasJournaled || session.isJournaled()) {
            connection.outbox().holdUntilSynced();
        }
        replies.accept(connection.outbox().buffer(), resumed != null, welcome); // [MQTT-3.2.2-2] [MQTT-3.2.2-3]

        int keepAlive = imposedKeepAlive == null ? connect.keepAliveSeconds() : imposedKeepAlive;
        ConnectionParameters terms = new ConnectionParameters(
                connect.version(),
                keepAlive,
                connect.capacity(),
                grant.credential(),
                services.clock().instant());
        SessionHandler conversation = new SessionHandler(services, connection, session, terms, replies);
        services.traffic().connectionsAccepted++;
        services.events().connected(EventSubject.of(session.latest()), connect);
        services.presence().arrive(conversation);
        return conversation;
    }

    /** Records that the connection ends without having been let in. */
    void refused(Reason reason, String explanation) {
        services.traffic().connectionsRefused++;
        if (!refusalRecorded && reason != Reason.SERVER_SHUTTING_DOWN) {
            services.events().connectionFailed(peer(), reason, explanation);
        }
    }

    private Grant grantFrom(Verdict verdict, Connect connect) {
        if (verdict == Refusal.BUSY) {
            throw new ProtocolException(Reason.SERVER_BUSY, "too many passwords are waiting to be checked");
        }
        // The login may have changed while its password was being checked.
        if (verdict instanceof Grant checked) {
            Grant current = services.access().current(checked.principal());
            if (current != null && current.credential() == checked.credential()) {
                return current;
            }
        }
        Refusal refusal = verdict instanceof Refusal given ? given : Refusal.BAD_USERNAME_OR_PASSWORD;
        ProtocolException refused = refusal == Refusal.ANONYMOUS_NOT_ALLOWED
                ? new ProtocolException(Reason.NOT_AUTHORIZED, "a username and a password are required")
                : new ProtocolException(Reason.BAD_USERNAME_OR_PASSWORD, "the username or the password is wrong");
        services.events().authenticationFailed(peer(), connect.version(), refusal, refused.getMessage());
        refusalRecorded = true;
        throw refused;
    }

    private void checkRoom(@Nullable MqttSession known) {
        if (services.turns().failed()) {
            throw new ProtocolException(Reason.SERVER_UNAVAILABLE, "the broker can no longer write to its disk");
        }
        if ((known == null || known.recipient() == null) && services.presence().online() >= settings.maxConnections()) {
            throw new ProtocolException(
                    Reason.QUOTA_EXCEEDED,
                    settings.maxConnections()
                            + " clients are connected (broker.max_connections, which by default follows the heap)");
        }
        if (known == null && services.state().sessions().size() >= settings.maxSessions()) {
            throw new ProtocolException(
                    Reason.QUOTA_EXCEEDED,
                    "there are " + settings.maxSessions() + " sessions (ten times broker.max_connections)");
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private static void checkOwner(@Nullable MqttSession known, Grant grant) {
        if (known != null
                && grant.permissions() != Permissions.UNRESTRICTED
                && !known.latest().principal().equals(grant.principal())) {
            throw new ProtocolException(
                    Reason.NOT_AUTHORIZED,
                    "the client id belongs to another login's session. Use another id, or have the operator end that session (DELETE under /api/broker/clients)");
        }
    }

    private void checkWill(@Nullable Will will, Permissions permissions) {
        if (will == null) {
            return;
        }
        String topic = will.topic().name();
        services.router().checkDepth(topic);
        String topicFlaw = MqttText.flawOfTopic(topic);
        String flaw = topicFlaw != null ? topicFlaw : will.content().flaw();
        if (flaw != null) {
            throw new ProtocolException(
                    topicFlaw != null ? Reason.TOPIC_NAME_INVALID : Reason.PAYLOAD_FORMAT_INVALID,
                    "in its will, " + flaw);
        }
        if (!Router.mayPublish(permissions, topic)) {
            services.events().authorizationFailed(peer(), LifecycleEvents.Action.PUBLISH, topic, permissions);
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

    private EventSubject peer() {
        return new EventSubject(claimed, null, NetUtil.toAddressString(address));
    }

    private static @Nullable String emptyToNull(@Nullable String text) {
        return text == null || text.isEmpty() ? null : text;
    }
}
