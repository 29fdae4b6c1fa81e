package dev.millrace.broker;

import dev.millrace.broker.internal.BrokerNode;
import dev.millrace.broker.internal.access.Users;
import dev.millrace.broker.internal.listener.ListenerSettings;
import dev.millrace.broker.internal.protocol.BrokerSettings;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.message.Client;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.MessageProperties;
import dev.millrace.core.internal.message.TopicFilter;
import dev.millrace.log.internal.FileDisk;
import dev.millrace.log.internal.Log;
import dev.millrace.log.internal.LogSettings;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An MQTT broker inside your own program. What it has acknowledged is on disk. Any thread may use it. */
public final class Broker implements AutoCloseable {
    private final Log log;
    private final BrokerNode node;
    private final int port;
    private final Set<Subscription> subscriptions = ConcurrentHashMap.newKeySet();

    private Broker(Log log, BrokerNode node, int port) {
        this.log = log;
        this.node = node;
        this.port = port;
    }

    /** Sessions and messages are kept in the directory, which is created if need be. One broker has it at a time. */
    public static Builder builder(Path directory) {
        return new Builder(directory);
    }

    /** The port that takes MQTT. */
    public int port() {
        return port;
    }

    /** Publishes at QoS 1, not retained. */
    public CompletableFuture<@Nullable Void> publish(String topic, byte[] payload) {
        return publish(topic, payload, 1, false);
    }

    /**
     * Publishes with no login. The future completes once the message is on disk, and fails with the reason if it was
     * not taken. Messages wait in memory until then, so leave no more than some thousands waiting.
     */
    public CompletableFuture<@Nullable Void> publish(String topic, byte[] payload, int qos, boolean retain) {
        Message message = new Message(
                "", 0, "", Client.UNKNOWN, topic, payload.clone(), qos, retain, MessageProperties.NONE, null);
        // The caller's continuations must not run on the broker's thread, where they would stall every client.
        return node.publish(message).whenCompleteAsync((result, failure) -> {});
    }

    /**
     * Subscribes with no login. The listener gets the retained messages that match, then all that are published from
     * now on, until the subscription or the broker is closed.
     *
     * @throws IllegalArgumentException if the text is no topic filter
     */
    public Subscription subscribe(String topicFilter, Consumer<BrokerMessage> listener) {
        TopicFilter filter;
        try {
            filter = TopicFilter.parse(topicFilter);
        } catch (InvalidInputException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
        Subscription subscription = new Subscription(node, filter, listener, subscriptions::remove);
        subscriptions.add(subscription);
        subscription.start();
        return subscription;
    }

    @Override
    public void close() {
        try (log;
                node) {
            subscriptions.forEach(Subscription::close);
        }
    }

    /** Until it is told otherwise, a broker listens on a free port of the loopback address and lets no client in. */
    public static final class Builder {
        private final Path directory;
        private final Map<String, String> passwords = new HashMap<>();
        private InetSocketAddress address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        private boolean allowAnonymous;

        private Builder(Path directory) {
            this.directory = directory;
        }

        /** Port 0 lets the system pick. */
        public Builder listenOn(InetSocketAddress address) {
            this.address = address;
            return this;
        }

        /** Lets in a client that may publish and subscribe to anything. */
        public Builder user(String name, String password) {
            if (name.isEmpty() || password.isEmpty()) {
                throw new IllegalArgumentException("A user needs a name and a password.");
            }
            passwords.put(name, password);
            return this;
        }

        public Builder allowAnonymous() {
            allowAnonymous = true;
            return this;
        }

        /** Recovers what the directory holds, and listens. A failure is unchecked, and its message names the cause. */
        public Broker start() {
            InstantSource clock = InstantSource.system();
            Log log = Log.open(FileDisk.open(directory), clock, new SecureRandom(), LogSettings.DEFAULTS);
            BrokerNode node = null;
            try {
                log.startWriter();
                node = BrokerNode.start(log, clock, BrokerSettings.DEFAULTS, new Users(passwords, allowAnonymous));
                log.startRetention();
                return new Broker(
                        log,
                        node,
                        node.listen(new ListenerSettings("the broker", address, false, null))
                                .getPort());
            } catch (RuntimeException e) {
                if (node != null) {
                    node.close();
                }
                log.close();
                throw e;
            }
        }
    }
}
