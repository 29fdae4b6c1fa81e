package dev.millrace.broker.internal.protocol;

import dev.millrace.broker.internal.codec.Content;
import dev.millrace.broker.internal.codec.ProtocolVersion;
import dev.millrace.broker.internal.codec.PublishEncoder.Frame;
import dev.millrace.broker.internal.journal.ApplicationMessage;
import dev.millrace.broker.internal.journal.Locator;
import dev.millrace.broker.internal.journal.StateChange;
import dev.millrace.broker.internal.state.BrokerState;
import dev.millrace.broker.internal.state.Drop;
import dev.millrace.broker.internal.state.MqttSession;
import dev.millrace.broker.internal.state.SessionMemory;
import dev.millrace.core.internal.message.MqttText;
import org.jspecify.annotations.Nullable;

/** Every message on its way to one client passes here, and is dropped and counted if it may not or cannot go. */
final class PublishWriter {
    /**
     * A message that must now be written.
     *
     * @param place null if it skips the queues
     */
    record Ready(
            Frame frame, int qos, Content content, @Nullable Locator place) {}

    private final Services services;
    private final BrokerState state;
    private final Outbox outbox;
    private final MqttSession session;
    private final ProtocolVersion version;
    private final Framer framer;

    PublishWriter(Services services, Outbox outbox, MqttSession session, ConnectionParameters terms) {
        this.services = services;
        this.state = services.state();
        this.outbox = outbox;
        this.session = session;
        this.version = terms.version();
        SessionMemory memory = state.memory();
        this.framer = new Framer(
                services.encoder(),
                services.clock(),
                terms,
                topic -> memory.isRoomy() && memory.takeAliases(session, 1, topic.utf8().length));
    }

    @Nullable
    ApplicationMessage read(Locator place) {
        ApplicationMessage message = state.read(place);
        if (message == null) {
            drop(Drop.DAMAGED);
        } else if (state.isRecovered(place) && isFlawed(message)) {
            state.drops().count(Drop.INVALID_TEXT, 1, message.topic().name());
            return null;
        }
        return message;
    }

    /** Such a message is refused when it is published, but the log may hold some that were not. */
    private boolean isFlawed(ApplicationMessage message) {
        return MqttText.flawOfTopic(message.topic().name()) != null
                || (version == ProtocolVersion.V5 && message.content().flaw() != null);
    }

    @Nullable
    ApplicationMessage unexpired(@Nullable ApplicationMessage message) {
        if (message != null
                && message.expiresAt() != StateChange.NEVER
                && message.expiresAt() < services.clock().millis()) {
            drop(Drop.EXPIRED); // [MQTT-3.3.2-5]
            return null;
        }
        return message;
    }

    @Nullable
    Ready prepare(@Nullable ApplicationMessage message, @Nullable Locator place, int qos, int[] subscriptionIds) {
        if (message == null) {
            return null;
        }
        if (!session.permissions().mayReceive(message.topic().name())) {
            drop(Drop.NOT_AUTHORIZED);
            return null;
        }
        Frame frame = framer.frame(message, qos, subscriptionIds);
        if (frame == null) {
            drop(Drop.TOO_LARGE); // [MQTT-3.1.2-25]
            return null;
        }
        return new Ready(frame, qos, message.content(), place);
    }

    void write(Ready message, boolean retain, boolean duplicate, int packetId) {
        if (message.qos() == 2) {
            // Were the message or its packet id lost in a crash, the client could be sent it a second time.
            outbox.holdUntilSynced();
        }
        message.frame().write(outbox.buffer(), message.qos(), retain, duplicate, packetId);
        if (message.frame().detached() > 0) {
            outbox.attach(message.content(), message.place(), message.frame().detached());
        }
        services.traffic().messagesSent++;
    }

    private void drop(Drop reason) {
        state.drops().count(reason, 1, session.clientId());
    }
}
