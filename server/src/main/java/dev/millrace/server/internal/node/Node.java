package dev.millrace.server.internal.node;

import dev.millrace.broker.internal.BrokerNode;
import dev.millrace.broker.internal.listener.ServerTlsFiles;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.destination.HostNode;
import dev.millrace.core.internal.destination.OwnBroker;
import dev.millrace.core.internal.destination.WorkDirectory;
import dev.millrace.core.internal.query.SpoolSpace;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.log.internal.FileDisk;
import dev.millrace.log.internal.Log;
import dev.millrace.server.internal.backup.BackupRoutes;
import dev.millrace.server.internal.console.Console;
import dev.millrace.server.internal.console.OperatorAccess;
import dev.millrace.server.internal.destinations.DestinationRoutes;
import dev.millrace.server.internal.devices.DeviceRoutes;
import dev.millrace.server.internal.devices.Devices;
import dev.millrace.server.internal.http.DeclaredRoute;
import dev.millrace.server.internal.http.HealthRoutes;
import dev.millrace.server.internal.http.HttpPort;
import dev.millrace.server.internal.http.HttpServer;
import dev.millrace.server.internal.http.Routes;
import dev.millrace.server.internal.integrations.BrokerLog;
import dev.millrace.server.internal.integrations.BuiltIn;
import dev.millrace.server.internal.integrations.Definition;
import dev.millrace.server.internal.integrations.History;
import dev.millrace.server.internal.integrations.IntegrationRoutes;
import dev.millrace.server.internal.integrations.Integrations;
import dev.millrace.server.internal.integrations.Planner;
import dev.millrace.server.internal.logins.LoginManager;
import dev.millrace.server.internal.logins.LoginRoutes;
import dev.millrace.server.internal.logins.PublishRoutes;
import dev.millrace.server.internal.metrics.Metrics;
import dev.millrace.server.internal.query.Embedded;
import dev.millrace.server.internal.query.PostgresPort;
import dev.millrace.server.internal.query.SqlRoutes;
import dev.millrace.server.internal.reload.ReloadOutcome;
import dev.millrace.server.internal.reload.ReloadRoutes;
import dev.millrace.server.internal.reload.Reloader;
import dev.millrace.server.internal.settings.HttpSettings;
import dev.millrace.server.internal.settings.PostgresPortSettings;
import dev.millrace.server.internal.settings.Settings;
import dev.millrace.server.internal.store.ControlStore;
import dev.millrace.server.internal.store.DataDirectory;
import dev.millrace.server.internal.store.HeldDirectory;
import dev.millrace.server.internal.store.RunningNode;
import dev.millrace.server.internal.store.SpareRoom;
import dev.millrace.server.internal.tokens.ConsoleSessions;
import dev.millrace.server.internal.tokens.NamedTokens;
import dev.millrace.server.internal.tokens.TokenRoutes;
import dev.millrace.sql.internal.database.NodeDatabase;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One running Millrace. Its constructor is the one place where the parts are put together. */
public final class Node implements AutoCloseable {
    private final Parts parts;
    private final Log log;
    private final LoginManager logins;
    private final Map<String, InetSocketAddress> listeners = new LinkedHashMap<>();
    private final NamedTokens tokens;
    private final @Nullable PostgresPort postgresPort;
    private final Reloader reloader;
    private final Console console;
    private final HttpServer http;
    private final RunningNode running;
    private volatile boolean ready;

    /** A node whose settings never change. */
    public static Node start(Settings settings) {
        return start(settings, () -> settings);
    }

    /** Returns once the node is ready. If it throws, nothing is left open. A reload asks the source for the settings. */
    public static Node start(Settings settings, Supplier<Settings> source) {
        Parts parts = new Parts();
        try {
            return new Node(settings, source, parts);
        } catch (RuntimeException | Error e) {
            parts.closeAll();
            throw e;
        }
    }

    private Node(Settings settings, Supplier<Settings> source, Parts parts) {
        this.parts = parts;
        InstantSource clock = InstantSource.system();
        // First, so that a mistake in the file leaves nothing behind.
        List<Definition> declared = new ArrayList<>(Planner.fromFile(settings.node(), settings.integrations()));

        HeldDirectory directory =
                parts.add(new DataDirectory(settings.dataDirectory()).create().hold());
        ControlStore store = parts.add(ControlStore.open(directory));
        log = parts.add(Log.open(FileDisk.open(directory.resolve("log")), clock, new SecureRandom(), settings.log()));
        log.leaveFree(settings.embedded().minFreeDisk());
        new SpareRoom(directory.path()).keepFor(log);
        log.startWriter();
        logins = parts.add(new LoginManager(store, settings.broker(), clock));
        OperatorAccess access = new OperatorAccess(logins.access());
        BrokerNode broker =
                parts.add(BrokerNode.start(log, clock, settings.broker().limits(), access));
        logins.start(broker::reauthorize);

        Embedded embedded = parts.add(new Embedded(directory.path(), settings.embedded()));
        WorkDirectory work = WorkDirectory.emptied(directory.resolve("destination-scratch"));
        HostNode host = new HostNode(settings.node(), broker.id())
                .with(NodeDatabase.class, embedded::get)
                .with(WorkDirectory.class, () -> work)
                .with(OwnBroker.class, () -> broker::publish);
        History history = parts.add(new History(settings.history(), host, clock));
        Devices devices = settings.broker().discovery()
                ? parts.add(new Devices(settings, () -> history.settings().enabled(), store, log, broker, clock))
                : null;
        List<BuiltIn> builtIns = devices == null ? List.of() : List.of(devices.readings());
        declared.addAll(History.definitions(settings.history(), builtIns));
        Planner planner = new Planner(host);
        Integrations integrations =
                parts.add(new Integrations(declared, store, new BrokerLog(log, broker.feeds()), planner, clock));

        Metrics metrics = new Metrics();
        metrics.add(samples -> BrokerMetrics.sample(broker.stats(), samples));
        metrics.add(samples -> BrokerMetrics.sample(log, samples));
        metrics.add(integrations::sample);
        metrics.add(samples -> samples.gauge(
                "millrace_disk_free_bytes",
                "Room on the data directory's file system.",
                directory.path().toFile().getUsableSpace()));
        if (devices != null) {
            metrics.add(devices::sample);
        }

        List<Routes> routes = new ArrayList<>();
        routes.add(new HealthRoutes(this::requireReady, metrics));
        routes.add(new SqlRoutes(embedded, directory.temporary()));
        routes.add(new DestinationRoutes());
        routes.add(new ClientRoutes(broker));
        routes.add(new LoginRoutes(logins));
        routes.add(new PublishRoutes(
                settings.http().publish(),
                logins.access(),
                broker,
                settings.broker().limits().maxPacketSize()));
        routes.add(new IntegrationRoutes(integrations));
        routes.add(new BackupRoutes(directory, store, log, embedded));
        routes.add(new DeviceRoutes(devices));

        // Closed again, ahead of the integrations, so that they can store all that it has acknowledged.
        parts.add(broker);
        HttpPort httpPort = parts.add(HttpPort.bind(settings.http()));
        settings.broker().listeners().forEach((scheme, listener) -> listeners.put(scheme, broker.listen(listener)));
        String token = Objects.requireNonNullElseGet(settings.http().token(), directory::generatedToken);
        tokens = new NamedTokens(store, token, clock);
        PostgresPortSettings postgres = settings.postgresPort();
        postgresPort = postgres == null
                ? null
                : parts.add(new PostgresPort(
                        postgres,
                        tokens,
                        embedded,
                        new SpoolSpace(
                                directory.temporary(), settings.embedded().minFreeDisk())));
        broker.startTimers();
        // Only with every port in hand: a second node, started by mistake, must not touch sources and destinations.
        integrations.start();
        log.startRetention();
        reloader = parts.add(new Reloader(settings, source, logins, history, integrations, builtIns));
        routes.add(new ReloadRoutes(reloader));

        ConsoleSessions sessions = new ConsoleSessions(tokens, clock);
        routes.add(new TokenRoutes(tokens));
        console = parts.add(new Console(settings, sessions, broker, listeners, log, access, history, clock));
        routes.addAll(console.routes());
        http = parts.add(new HttpServer(httpPort, sessions::callerOf, routes));

        running = describe(settings.http(), token);
        directory.announce(running);
        parts.onClose(directory::withdraw);
        ready = true;
    }

    private RunningNode describe(HttpSettings settings, String token) {
        ServerTlsFiles tls = settings.tls();
        Map<String, String> addresses = new LinkedHashMap<>();
        listeners.forEach((scheme, address) -> addresses.put(scheme, Units.show(reachable(address))));
        return new RunningNode(
                RunningNode.VERSION,
                ProcessHandle.current().pid(),
                (tls == null ? "http://" : "https://") + Units.show(reachable(http.address())),
                token,
                tls == null ? null : tls.certFile().toAbsolutePath().toString(),
                addresses);
    }

    /** Where a program on this machine reaches a listener. */
    public static InetSocketAddress reachable(InetSocketAddress address) {
        return address.getAddress().isAnyLocalAddress()
                ? new InetSocketAddress(InetAddress.getLoopbackAddress(), address.getPort())
                : address;
    }

    private void requireReady() {
        if (!ready) {
            throw new MillraceException("The node is starting or stopping.");
        }
        if (log.failure() != null) {
            throw new MillraceException("The log cannot be written, so nothing is acknowledged. Restart the node.");
        }
    }

    public ReloadOutcome reload() {
        return reloader.reload();
    }

    public RunningNode running() {
        return running;
    }

    /** The broker's real addresses, by URI scheme. */
    public Map<String, InetSocketAddress> listeners() {
        return Collections.unmodifiableMap(listeners);
    }

    /** The real address of the PostgreSQL port, if it is on. */
    public Optional<InetSocketAddress> postgresAddress() {
        return postgresPort == null ? Optional.empty() : Optional.of(postgresPort.address());
    }

    /** A new link that signs in to the console, once. */
    public String signInLink() {
        return running.url() + console.newSignInPath(tokens.own());
    }

    /** Whether every client would be refused. */
    public boolean admitsNobody() {
        return logins.admitsNobody();
    }

    public List<DeclaredRoute> routes() {
        return http.routes();
    }

    /** Drains and stops. */
    @Override
    public void close() {
        ready = false;
        if (!parts.closeAll()) {
            throw new MillraceException("Millrace did not stop cleanly. It recovers at its next start.");
        }
    }
}
