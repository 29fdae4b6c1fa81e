package dev.millrace.connectors.ibmmq.internal;

import dev.millrace.core.internal.connector.ConnectionFailures;
import dev.millrace.core.internal.connector.Connector;
import dev.millrace.core.internal.connector.ConnectorUri;
import dev.millrace.core.internal.connector.Host;
import dev.millrace.core.internal.connector.TlsOptions;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Where a queue manager is, and how to log in. */
final class QueueManager {
    private static final Logger LOG = LoggerFactory.getLogger(QueueManager.class);
    private static final int CLIENT_MODE = 1;
    private static final Duration TIMEOUT = Connector.CONNECT_TIMEOUT.multipliedBy(2);

    private final List<Host> hosts;
    private final String name;
    private final String channel;
    private final @Nullable String username;
    private final @Nullable String password;
    private final @Nullable TlsOptions tls;
    private final String cipherSpec;

    QueueManager(ConnectorUri uri) {
        hosts = uri.hosts(1414);
        name = uri.required("queue_manager");
        channel = uri.required("channel");
        username = uri.username();
        password = uri.password();
        tls = uri.tls();
        cipherSpec = uri.text("cipher_spec", uri.text("tls.cipher_spec", tls == null ? "" : "ANY_TLS12_OR_HIGHER"));
    }

    Map<String, Object> properties() {
        Map<String, Object> properties = new LinkedHashMap<>();
        properties.put("XMSC_WMQ_CONNECTION_MODE", CLIENT_MODE);
        properties.put(
                "XMSC_WMQ_CONNECTION_NAME_LIST",
                hosts.stream()
                        .map(host -> host.name() + "(" + host.port() + ")")
                        .collect(Collectors.joining(",")));
        properties.put("XMSC_WMQ_QUEUE_MANAGER", name);
        properties.put("XMSC_WMQ_CHANNEL", channel);
        properties.put("XMSC_WMQ_APPNAME", "millrace");
        if (!cipherSpec.isEmpty()) {
            properties.put("XMSC_WMQ_SSL_CIPHER_SPEC", cipherSpec);
        }
        if (tls != null) {
            properties.put("XMSC_WMQ_SSL_SOCKET_FACTORY", tls.sslContext().getSocketFactory());
        }
        return properties;
    }

    /** Connects on a thread of its own, since the client has no time limit for it. */
    Connection connect() {
        CompletableFuture<Connection> result = new CompletableFuture<>();
        Thread thread = new Thread(() -> connectInto(result), "ibmmq-connect");
        thread.setContextClassLoader(ClientLibrary.LOADER);
        thread.setDaemon(true);
        thread.start();
        try {
            return result.get(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException | InterruptedException | TimeoutException e) {
            if (!result.cancel(false) && !result.isCompletedExceptionally()) {
                return result.join();
            }
            throw ConnectionFailures.of("cannot connect to " + this, e);
        }
    }

    private void connectInto(CompletableFuture<Connection> result) {
        try {
            ConnectionFactory factory = ClientLibrary.factory(properties());
            Connection connection =
                    username == null ? factory.createConnection() : factory.createConnection(username, password);
            if (!result.complete(connection)) {
                disconnect(connection);
            }
        } catch (JMSException | ReflectiveOperationException | RuntimeException | LinkageError e) {
            result.completeExceptionally(e);
        }
    }

    /** Rolls back whatever was received but not committed. */
    static void disconnect(Connection connection) {
        try {
            connection.close();
        } catch (JMSException e) {
            LOG.debug("A connection to IBM MQ was not closed cleanly", e);
        }
    }

    String name() {
        return name;
    }

    @Override
    public String toString() {
        return "the queue manager " + name + " at " + Host.join(hosts);
    }
}
