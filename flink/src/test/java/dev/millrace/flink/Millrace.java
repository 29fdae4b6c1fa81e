package dev.millrace.flink;

import dev.millrace.broker.internal.BrokerNode;
import dev.millrace.broker.internal.access.Users;
import dev.millrace.broker.internal.listener.ListenerSettings;
import dev.millrace.broker.internal.listener.ServerTlsFiles;
import dev.millrace.broker.internal.protocol.BrokerSettings;
import dev.millrace.log.internal.FileDisk;
import dev.millrace.log.internal.Log;
import dev.millrace.log.internal.LogSettings;
import dev.millrace.testkit.Ports;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.InstantSource;

/** Millrace's broker in this process, on a real disk. It lets in anonymous clients, and job with s3cret. */
record Millrace(Log log, BrokerNode node) implements AutoCloseable {

    static Millrace start(Path directory, int maxInflight) {
        BrokerSettings defaults = BrokerSettings.DEFAULTS;
        BrokerSettings settings = new BrokerSettings(
                defaults.node(),
                defaults.version(),
                defaults.maxPacketSize(),
                defaults.maxKeepAlive(),
                defaults.maxQueuedMessages(),
                maxInflight,
                defaults.maxConnections(),
                defaults.maxSubscriptions(),
                defaults.maxTopicLevels(),
                defaults.maxRetainedBytes(),
                defaults.memory());
        InstantSource clock = InstantSource.system();
        Log log = Log.open(FileDisk.open(directory), clock, new SecureRandom(), LogSettings.DEFAULTS);
        log.startWriter();
        return new Millrace(log, BrokerNode.start(log, clock, settings, new Users("job:s3cret", true)));
    }

    /** Opens a port, which is plaintext for null. */
    int listen(ServerTlsFiles tls) {
        return node.listen(new ListenerSettings("a test's port", Ports.address(0), false, tls))
                .getPort();
    }

    @Override
    public void close() {
        try (log) {
            node.close();
        }
    }
}
