package dev.millrace.flink;

import dev.millrace.broker.internal.listener.ServerTlsFiles;
import dev.millrace.broker.internal.protocol.BrokerSettings;
import dev.millrace.testkit.Authority;
import dev.millrace.testkit.Identity;
import dev.millrace.testkit.KeyType;
import dev.millrace.testkit.Mosquitto;
import dev.millrace.testkit.Ports;
import dev.millrace.testkit.Scratch;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** One mini cluster, one Mosquitto and one Millrace broker, for all the tests of a run. */
final class Rig implements AutoCloseable {
    private static Rig shared;

    private final Scratch scratch = Scratch.create("flink");
    final Authority authority = Authority.create(scratch.path(), "plant");
    final Identity client = authority.client("job", KeyType.EC);
    final MiniCluster cluster;
    private final Mosquitto mosquitto;
    private final Millrace millrace;
    private final Map<BrokerUnderTest, Integer> ports;
    private final Map<BrokerUnderTest, Integer> tlsPorts;

    private Rig() throws Exception {
        Identity server = authority.server(KeyType.EC);
        int mosquittoTls = Ports.free();
        mosquitto = Mosquitto.start(
                "max_queued_messages 0",
                "listener " + mosquittoTls + " " + Ports.HOST,
                "cafile " + authority.certificate(),
                "certfile " + server.certificate(),
                "keyfile " + server.key(),
                "require_certificate true");

        millrace = Millrace.start(scratch.path().resolve("log"), BrokerSettings.DEFAULTS.maxInflight());
        ServerTlsFiles tls = new ServerTlsFiles(server.certificate(), server.key(), authority.certificate());
        ports = Map.of(BrokerUnderTest.MOSQUITTO, mosquitto.port(), BrokerUnderTest.MILLRACE, millrace.listen(null));
        tlsPorts = Map.of(BrokerUnderTest.MOSQUITTO, mosquittoTls, BrokerUnderTest.MILLRACE, millrace.listen(tls));

        cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
                .setConfiguration(Configuration.fromMap(Map.of(
                        "io.tmp.dirs", scratch.path().toString(),
                        "jobmanager.bind-host", Ports.HOST,
                        "taskmanager.bind-host", Ports.HOST,
                        "rest.bind-address", Ports.HOST)))
                .withRandomPorts()
                .setNumSlotsPerTaskManager(6)
                .build());
        cluster.start();
    }

    static Rig get() {
        return shared;
    }

    int port(BrokerUnderTest broker) {
        return ports.get(broker);
    }

    /** It requires a client certificate. */
    int tlsPort(BrokerUnderTest broker) {
        return tlsPorts.get(broker);
    }

    @Override
    public void close() throws Exception {
        try (scratch;
                mosquitto;
                millrace) {
            cluster.close();
        }
    }

    /** Starts the rig for the first class that asks, and has JUnit close it after the last. */
    static final class Shared implements BeforeAllCallback {
        @Override
        public void beforeAll(ExtensionContext context) throws Exception {
            ExtensionContext.Store store = context.getRoot().getStore(ExtensionContext.Namespace.GLOBAL);
            if (store.get(Rig.class) == null) {
                shared = new Rig();
                store.put(Rig.class, shared);
            }
        }
    }
}
