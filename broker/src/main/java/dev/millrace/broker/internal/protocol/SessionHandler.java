package dev.millrace.broker.internal.protocol;

import dev.millrace.broker.internal.codec.Packet;
import dev.millrace.broker.internal.codec.Packet.Acknowledgement;
import dev.millrace.broker.internal.codec.Packet.Disconnect;
import dev.millrace.broker.internal.codec.Packet.Publish;
import dev.millrace.broker.internal.codec.Packet.Subscribe;
import dev.millrace.broker.internal.codec.Packet.Unsubscribe;
import dev.millrace.broker.internal.codec.PacketDecoder;
import dev.millrace.broker.internal.codec.PacketType;
import dev.millrace.broker.internal.codec.ProtocolException;
import dev.millrace.broker.internal.codec.Reason;
import dev.millrace.broker.internal.state.MqttSession;
import dev.millrace.broker.internal.state.SessionMemory;
import dev.millrace.broker.internal.transport.PacketHandler;

/** A client's packets from its CONNACK on: where each goes, how long it may be silent, and how it leaves. */
final class SessionHandler implements PacketHandler {
    private final ConnectedClient client;
    private final MqttSession session;
    private final MessageSender sender;
    private final PublishHandler publishes;
    private final SubscribeHandler subscribes;
    private final SessionLifecycle lifecycle;
    private final SessionMemory memory;
    private final LifecycleEvents events;
    private long silentMillis;
    private int aliases;
    private int aliasBytes;

    SessionHandler(
            ConnectedClient client,
            MessageSender sender,
            PublishHandler publishes,
            SubscribeHandler subscribes,
            SessionLifecycle lifecycle,
            SessionMemory memory,
            LifecycleEvents events) {
        this.client = client;
        this.session = client.session();
        this.sender = sender;
        this.publishes = publishes;
        this.subscribes = subscribes;
        this.lifecycle = lifecycle;
        this.memory = memory;
        this.events = events;
    }

    /** Takes the connection over, and begins to send what waits for the session. */
    void start() {
        client.connection().establish(this);
        lifecycle.arrive(client, sender);
    }

    @Override
    public void handle(Packet packet) {
        PacketDecoder decoder = client.connection().decoder();
        aliasesAre(decoder.aliases(), decoder.aliasBytes());
        if (packet instanceof Publish publish) {
            publishes.publish(client, publish);
        } else if (packet instanceof Acknowledgement acknowledgement) {
            if (acknowledgement.type() == PacketType.PUBREL) {
                publishes.release(client, acknowledgement.packetId());
            } else {
                sender.acknowledged(acknowledgement);
            }
        } else if (packet instanceof Subscribe subscribe) {
            subscribes.subscribe(client, sender, subscribe);
        } else if (packet instanceof Unsubscribe unsubscribe) {
            subscribes.unsubscribe(client, unsubscribe);
        } else if (packet instanceof Disconnect disconnect) {
            disconnect(disconnect);
        } else {
            client.replies().pong(client.outbox().buffer()); // [MQTT-3.12.4-1]
        }
    }

    @Override
    public void pump() {
        sender.pump();
    }

    @Override
    public void tick(int millis, boolean silent) {
        if (lifecycle.closeIfLapsed(client)) {
            return;
        }
        silentMillis = silent ? silentMillis + millis : 0;
        if (client.keepAliveSeconds() > 0 && silentMillis >= client.keepAliveSeconds() * 1500L) {
            // [MQTT-3.1.2-22]
            client.connection()
                    .close(Reason.KEEP_ALIVE_TIMEOUT, "nothing came for one and a half times the keep-alive");
        }
    }

    /** The client has set this many topic aliases, whose topics are this long together. */
    private void aliasesAre(int count, int bytes) {
        if (count > aliases || bytes > aliasBytes) {
            if (!memory.takeAliases(session, count - aliases, Math.max(0, bytes - aliasBytes))) {
                throw new ProtocolException(Reason.QUOTA_EXCEEDED, SessionMemory.FULL);
            }
            aliases = count;
            aliasBytes = Math.max(aliasBytes, bytes);
        }
    }

    private void disconnect(Disconnect packet) {
        long agreed = session.latest().expirySeconds();
        long expiry = packet.sessionExpirySeconds() == null ? agreed : packet.sessionExpirySeconds();
        if (agreed == 0 && expiry != 0) {
            throw ProtocolException.violation(
                    "DISCONNECT gives a session expiry where CONNECT gave none"); // [MQTT-3.14.2-2]
        }
        client.connection().finish();
        // [MQTT-3.14.4-3]
        leave(packet.normal() ? "NORMAL_DISCONNECT" : "DISCONNECT_WITH_WILL", expiry, !packet.normal());
    }

    @Override
    public void closing(Reason reason, String explanation) {
        boolean stranded = reason == Reason.SERVER_UNAVAILABLE; // Only a CONNACK may say that [MQTT-3.14.2-1].
        client.replies()
                .disconnect(client.outbox().buffer(), stranded ? Reason.SERVER_SHUTTING_DOWN : reason, explanation);
        EventSubject peer = client.subject();
        if (reason == Reason.SERVER_SHUTTING_DOWN) {
            // The client has not failed. The next start treats it as it does after a crash, and waits for it.
            events.disconnected(peer, reason.name());
            lifecycle.suspend(session);
        } else if (stranded) {
            lifecycle.expectBack(session);
            leave(reason.name(), session.latest().expirySeconds(), true);
        } else {
            events.cutOff(peer, reason, explanation);
            leave(reason.name(), session.latest().expirySeconds(), true);
        }
    }

    @Override
    public void lost() {
        leave("CONNECTION_LOST", session.latest().expirySeconds(), true); // [MQTT-3.1.2-8]
    }

    private void leave(String why, long expirySeconds, boolean withWill) {
        events.disconnected(client.subject(), why);
        lifecycle.leave(session, expirySeconds, withWill);
    }
}
