package dev.millrace.connectors.mqtt.internal.forward;

import dev.millrace.connectors.mqtt.internal.client.BrokerException;
import dev.millrace.connectors.mqtt.internal.client.BrokerException.Kind;
import dev.millrace.connectors.mqtt.internal.client.Protocol;
import dev.millrace.connectors.mqtt.internal.client.PublishPacket;
import dev.millrace.connectors.mqtt.internal.client.PublishingClient;
import dev.millrace.connectors.mqtt.internal.forward.Outlet.Unfit;
import dev.millrace.connectors.mqtt.internal.forward.Route.Outgoing;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.message.MqttText;
import dev.millrace.core.internal.pipeline.OutageException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Another broker. Many do not announce their limits, and hang up on a message that passes one. So a message larger
 * than any that this connection has carried travels alone: if the broker objects, it is clear to what, and nothing
 * behind it has to be sent twice. The same goes for a connection's first, which may be one that was just refused, and
 * for the rest of a batch on which the broker keeps hanging up.
 *
 * <p>A broker whose disk is full may also take connections and hang up on messages. So a message is blamed only if the
 * broker hangs up on it both before and after it has answered another.
 */
final class RemoteOutlet implements Outlet {
    private static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(30);
    private static final int SLOWEST_BYTES_PER_SECOND = 16 << 10;
    private static final int HANG_UPS_BEFORE_ANOTHER = 2;
    private static final int HANG_UPS = 5;
    private static final int NEVER_TOO_LARGE_BYTES = 512;
    /** The reasons for a DISCONNECT that a packet may have caused. All others are about the client or the broker. */
    private static final Set<String> FAULTS_OF_A_PACKET = Set.of("0x80", "0x81", "0x82", "0x83", "0x90", "0x99");

    private static final String NOT_AUTHORIZED = "0x87";
    /** Stands in where no other message is at hand. A subscription to # does not match its topic. */
    private static final PublishPacket PROBE =
            new PublishPacket("$millrace/probe", new byte[0], 1, false, MessageProperties.NONE);

    /** What is known of the broker from earlier connections. */
    static final class Experience {
        private final AtomicInteger largestSize = new AtomicInteger();
        /** The last attempt at a batch ended in a hang-up. */
        private volatile boolean hungUp;
    }

    /** What is left of one batch, and who is told of each message's fate. */
    private static final class Remainder {
        final Deque<Outgoing> messages;
        final Consumer<Outgoing> accepted;
        final Consumer<Unfit> unfit;
        boolean oneByOne;
        /** Was taken ahead of its turn. If one before it then passes too, it is sent again to keep the order. */
        @Nullable
        Outgoing ahead;

        Remainder(List<Outgoing> messages, Consumer<Outgoing> accepted, Consumer<Unfit> unfit) {
            this.messages = new ArrayDeque<>(messages);
            this.accepted = accepted;
            this.unfit = unfit;
        }

        void rejectFirst(String reason, @Nullable String code) {
            unfit.accept(new Unfit(messages.remove().record(), reason, code));
        }
    }

    private final Supplier<PublishingClient> connect;
    private final Protocol protocol;
    private Experience experience;
    private PublishingClient publisher;
    private int largestPayload = -1;
    private int largestSize = -1;

    RemoteOutlet(Supplier<PublishingClient> connect, Protocol protocol, Experience experience) {
        this.connect = connect;
        this.protocol = protocol;
        this.experience = experience;
        publisher = connect.get();
    }

    /** For the pipeline whose turn it is. Another's success must not clear the suspicion against one of its messages. */
    void goOnWith(Experience own) {
        experience = own;
    }

    @Override
    public String brokerIdentity() {
        return publisher.brokerIdentity();
    }

    @Override
    public void publish(List<Outgoing> messages, Consumer<Outgoing> accepted, Consumer<Unfit> unfit) {
        Remainder rest = new Remainder(messages, accepted, unfit);
        try {
            while (!rest.messages.isEmpty()) {
                sendSome(rest);
            }
            experience.hungUp = false;
        } catch (BrokerException e) {
            experience.hungUp = isHangUp(e);
            throw new OutageException(String.valueOf(e.getMessage()), e.code(), e.kind() == Kind.TIMED_OUT, e);
        }
    }

    @Override
    public void ping() {
        reconnectIfLost();
    }

    @SuppressWarnings("ReferenceEquality")
    private void sendSome(Remainder rest) {
        Outgoing first = rest.messages.element();
        String flaw = flawOf(first);
        if (flaw != null) {
            rest.rejectFirst(flaw, null);
            return;
        }
        if (first == rest.ahead) {
            rest.accepted.accept(rest.messages.remove());
            return;
        }
        reconnectIfLost();
        List<Outgoing> together = rest.messages.stream()
                .takeWhile(next -> !rest.oneByOne && isKnownToFit(next.publication()) && flawOf(next) == null)
                .toList();
        if (together.isEmpty()) {
            sendAlone(rest);
            return;
        }
        try {
            send(together, rest);
        } catch (BrokerException e) {
            if (!isHangUp(e) || !experience.hungUp) {
                throw e;
            }
            // The answers to those before the one at fault may have been lost with the connection.
            rest.oneByOne = true;
            reconnect();
        }
    }

    private @Nullable String flawOf(Outgoing message) {
        return protocol == Protocol.V3
                ? null
                : MqttText.flawOf(message.publication().properties());
    }

    /** Sends the first messages of the remainder. */
    private void send(List<Outgoing> messages, Remainder rest) {
        messages.forEach(message -> publisher.send(message.publication()));
        for (Outgoing message : messages) {
            PublishPacket publication = message.publication();
            try {
                awaitAnswer(publication);
                largestPayload = Math.max(largestPayload, publication.payload().length);
                largestSize = Math.max(largestSize, size(publication));
                rest.ahead = null;
                rest.accepted.accept(rest.messages.remove());
            } catch (BrokerException e) {
                if (e.kind() != Kind.UNFIT) {
                    throw e;
                }
                rest.rejectFirst(String.valueOf(e.getMessage()), e.code());
            }
        }
    }

    private void awaitAnswer(PublishPacket publication) {
        publisher.awaitOldest(ANSWER_TIMEOUT.plusSeconds(size(publication) / SLOWEST_BYTES_PER_SECOND));
    }

    private void sendAlone(Remainder rest) {
        Outgoing message = rest.messages.element();
        int size = size(message.publication());
        boolean large = protocol == Protocol.V3 && size > Math.max(experience.largestSize.get(), NEVER_TOO_LARGE_BYTES);
        for (int hangUps = 1; ; hangUps++) {
            try {
                send(List.of(message), rest);
                experience.largestSize.accumulateAndGet(largestSize, Math::max);
                return;
            } catch (BrokerException e) {
                if (e.kind() != Kind.LOST_TO_SIZE && !(isHangUp(e) && (large || experience.hungUp))) {
                    throw e;
                }
                reconnect(); // If this fails, the broker is down and the message is not to blame.
                if (e.kind() == Kind.LOST_TO_SIZE) {
                    rest.rejectFirst("the message, of " + size + " bytes, is too large: " + e.getMessage(), e.code());
                    return;
                }
                if (hangUps == HANG_UPS) {
                    rest.rejectFirst(
                            "the broker hung up on the message " + HANG_UPS + " times, though it takes others"
                                    + (large ? "; at " + size + " bytes it may be too large" : "") + ": "
                                    + e.getMessage(),
                            e.code());
                    return;
                }
                if (hangUps == HANG_UPS_BEFORE_ANOTHER && !answersAnother(rest)) {
                    throw e;
                }
            }
        }
    }

    /** Tries the next message, then the probe, and then, as some brokers hang up on that too, one of another topic. */
    private boolean answersAnother(Remainder rest) {
        String topic = rest.messages.element().publication().topic();
        // Nothing answers at QoS 0.
        List<Outgoing> others = rest.messages.stream()
                .skip(1)
                .filter(other -> other.publication().qos() > 0 && flawOf(other) == null)
                .toList();
        return others.stream().limit(1).anyMatch(next -> takesAhead(next, rest))
                || answersProbe()
                || others.stream()
                        .skip(1)
                        .filter(other -> !other.publication().topic().equals(topic))
                        .limit(1)
                        .anyMatch(other -> takesAhead(other, rest));
    }

    private boolean takesAhead(Outgoing message, Remainder rest) {
        boolean taken = attempt(message.publication()) == null;
        rest.ahead = taken ? message : rest.ahead;
        return taken;
    }

    private boolean answersProbe() {
        BrokerException failure = attempt(PROBE);
        return failure == null
                || failure.kind() == Kind.UNFIT
                || (failure.kind() == Kind.REFUSED && NOT_AUTHORIZED.equals(failure.code()));
    }

    /** Returns why the broker did not take it, or null if it did. */
    private @Nullable BrokerException attempt(PublishPacket publication) {
        try {
            publisher.send(publication);
            awaitAnswer(publication);
            return null;
        } catch (BrokerException e) {
            if (e.kind() == Kind.TIMED_OUT) {
                throw e;
            }
            if (e.kind() == Kind.LOST || e.kind() == Kind.LOST_TO_SIZE) {
                reconnect();
            }
            return e;
        }
    }

    private static boolean isHangUp(BrokerException e) {
        return e.kind() == Kind.LOST_TO_SIZE
                || (e.kind() == Kind.LOST && (e.code() == null || FAULTS_OF_A_PACKET.contains(e.code())));
    }

    /** Some brokers limit the payload, and some the packet. */
    private boolean isKnownToFit(PublishPacket publication) {
        return publication.payload().length <= largestPayload && size(publication) <= largestSize;
    }

    private static int size(PublishPacket publication) {
        return publication.topic().length() + publication.payload().length;
    }

    private void reconnectIfLost() {
        if (!publisher.isConnected()) {
            reconnect();
        }
    }

    private void reconnect() {
        publisher.close();
        publisher = connect.get();
        largestPayload = -1;
        largestSize = -1;
    }

    @Override
    public void close() {
        publisher.close();
    }
}
