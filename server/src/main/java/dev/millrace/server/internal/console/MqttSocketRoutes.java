package dev.millrace.server.internal.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.BrokerNode;
import dev.millrace.broker.internal.access.Access.Grant;
import dev.millrace.broker.internal.listener.Tunnel;
import dev.millrace.core.internal.ConflictException;
import dev.millrace.core.internal.settings.Fields;
import dev.millrace.core.internal.token.Lifetime;
import dev.millrace.server.internal.http.Allow;
import dev.millrace.server.internal.http.Caller;
import dev.millrace.server.internal.http.Requests;
import dev.millrace.server.internal.http.Routes;
import dev.millrace.server.internal.http.SameOrigin;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.UnauthorizedResponse;
import io.javalin.websocket.WsBinaryMessageContext;
import io.javalin.websocket.WsContext;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.eclipse.jetty.websocket.api.Callback;
import org.eclipse.jetty.websocket.api.Session;
import org.eclipse.jetty.websocket.api.StatusCode;
import org.jspecify.annotations.Nullable;

/**
 * MQTT over WebSocket on the HTTP port. A browser cannot send the token with a WebSocket, so it first fetches a ticket.
 * Without one the port is no way around the broker's own listeners and the certificates that they may require.
 * The password that comes with a ticket counts only on that ticket's socket, so it cannot outlast whoever asked for it.
 */
final class MqttSocketRoutes implements Routes {
    static final int MAX_SOCKETS = 16;

    private static final String PATH = "/mqtt";
    private static final String LEAVE = "leave";
    private static final Duration TICKET_LIFE = Duration.ofSeconds(30);

    /** Above the minute for which a browser holds back a hidden tab's timers, and with them its pings. */
    private static final Duration IDLE_LIMIT = Duration.ofMinutes(5);

    private static final int MAX_FRAME_BYTES = 1 << 20;
    private static final int SEND_SECONDS = 30;

    private final BrokerNode broker;
    private final OperatorAccess access;
    private final boolean enabled;
    private final Tickets<Leave> tickets;
    private final Map<String, OpenTunnel> tunnels = new ConcurrentHashMap<>();

    record Ticket(String ticket, String username, String password) {}

    /** What a ticket stands for. */
    private record Leave(Lifetime issuer, String password, Grant grant) {}

    /** It closes when the token or the session that asked for its ticket ends. */
    private record OpenTunnel(Tunnel tunnel, Lifetime.Watch ofIssuer) {}

    MqttSocketRoutes(BrokerNode broker, OperatorAccess access, boolean enabled, InstantSource clock) {
        this.broker = broker;
        this.access = access;
        this.enabled = enabled;
        this.tickets = new Tickets<>(TICKET_LIFE, clock);
    }

    @Override
    public void addTo(RoutesConfig routes) {
        routes.post(
                "/api/broker/tickets",
                request -> request.json(
                        issue(Requests.fields(request), Caller.of(request).lifetime())),
                Allow.ADMIN);
        routes.wsBeforeUpgrade(PATH, this::admit);
        routes.ws(PATH, socket -> {
            socket.onConnect(this::open);
            socket.onBinaryMessage(this::carry);
            socket.onMessage(text -> text.closeSession(StatusCode.BAD_DATA, "MQTT is binary")); // [MQTT-6.0.0-1]
            socket.onClose(this::end);
            socket.onError(this::end);
        });
    }

    private Ticket issue(Fields fields, Lifetime issuer) {
        String login = fields.text("login", OperatorAccess.NAME);
        fields.rejectUnknown();
        if (!enabled) {
            throw new ConflictException(
                    "This node takes no MQTT clients: it has no listener, or broker.enabled is false.");
        }
        if (tunnels.size() >= MAX_SOCKETS) {
            throw new ConflictException(MAX_SOCKETS + " test clients are connected, which is the limit. Close one.");
        }
        Leave leave = new Leave(issuer, UUID.randomUUID().toString(), access.grantOf(login));
        return new Ticket(tickets.issue(leave, issuer), login, leave.password());
    }

    private void admit(Context request) {
        SameOrigin.require(request);
        Leave leave = tickets.redeem(Objects.requireNonNullElse(request.queryParam("ticket"), ""))
                .orElseThrow(() -> new UnauthorizedResponse(
                        "Send a fresh ticket from POST /api/broker/tickets, as /mqtt?ticket=..."));
        request.attribute(LEAVE, leave);
    }

    private synchronized void open(WsContext socket) {
        if (tunnels.size() >= MAX_SOCKETS) {
            socket.closeSession(StatusCode.TRY_AGAIN_LATER, "Too many test clients");
            return;
        }
        Session session = socket.session;
        session.setIdleTimeout(IDLE_LIMIT);
        session.setMaxBinaryMessageSize(MAX_FRAME_BYTES);
        Leave leave = Objects.requireNonNull(socket.<Leave>attribute(LEAVE));
        Tunnel tunnel = broker.tunnel((InetSocketAddress) session.getRemoteSocketAddress(), new Tunnel.Peer() {
            @Override
            public void write(byte[] bytes, Runnable done) {
                session.sendBinary(ByteBuffer.wrap(bytes), Callback.from(done, failure -> session.disconnect()));
            }

            @Override
            public void close() {
                session.close();
            }

            @Override
            public @Nullable Grant vouchFor(byte[] password) {
                return MessageDigest.isEqual(leave.password().getBytes(UTF_8), password) ? leave.grant() : null;
            }
        });
        tunnels.put(socket.sessionId(), new OpenTunnel(tunnel, leave.issuer().onEnd(tunnel::close)));
    }

    /** Jetty reads no more from the socket until this returns. */
    private void carry(WsBinaryMessageContext frame) {
        OpenTunnel open = tunnels.get(frame.sessionId());
        byte[] bytes = new byte[frame.data().remaining()];
        frame.data().get(bytes);
        if (open == null
                || !open.tunnel()
                        .send(bytes)
                        .completeOnTimeout(false, SEND_SECONDS, TimeUnit.SECONDS)
                        .join()) {
            frame.closeSession();
        }
    }

    private synchronized void end(WsContext socket) {
        OpenTunnel open = tunnels.remove(socket.sessionId());
        if (open != null) {
            open.ofIssuer().close();
            open.tunnel().close();
        }
    }
}
