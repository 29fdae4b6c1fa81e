package dev.millrace.server.internal.node;

import dev.millrace.broker.internal.BrokerNode;
import dev.millrace.broker.internal.listener.ServerTlsFiles;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.query.SpoolSpace;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.log.internal.FileDisk;
import dev.millrace.log.internal.Log;
import dev.millrace.server.internal.cluster.ClusterRoutes;
import dev.millrace.server.internal.http.DeclaredRoute;
import dev.millrace.server.internal.http.HealthRoutes;
import dev.millrace.server.internal.http.HttpPort;
import dev.millrace.server.internal.http.HttpServer;
import dev.millrace.server.internal.http.Routes;
import dev.millrace.server.internal.integrations.Definition;
import dev.millrace.server.internal.integrations.Planner;
import dev.millrace.server.internal.member.DirectoryConversion;
import dev.millrace.server.internal.query.Embedded;
import dev.millrace.server.internal.query.PostgresPort;
import dev.millrace.server.internal.reload.ReloadOutcome;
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

/** One running Millrace. Its constructor opens the stores and the ports, and {@link LeaderParts} puts the rest together. */
public final class Node implements AutoCloseable {
    private final Parts parts;
    private final Log log;
    private final LeaderParts leader;
    private final Map<String, InetSocketAddress> listeners = new LinkedHashMap<>();
    private final NamedTokens tokens;
    private final @Nullable PostgresPort postgresPort;
    private final LeaderParts.Started started;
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
        List<Definition> declared = Planner.fromFile(settings);

        HeldDirectory directory =
                parts.add(new DataDirectory(settings.dataDirectory()).create().hold());
        ControlStore store = parts.add(ControlStore.open(directory));
        log = parts.add(Log.open(FileDisk.open(directory.resolve("log")), clock, new SecureRandom(), settings.log()));
        log.leaveFree(settings.embedded().minFreeDisk());
        new SpareRoom(directory.path()).keepFor(log);
        log.startWriter();
        Embedded embedded = parts.add(new Embedded(directory.path(), settings.embedded()));
        if (store.isMembers()) {
            DirectoryConversion.leave(store, embedded);
        }
        leader = new LeaderParts(
                parts,
                settings,
                declared,
                clock,
                new LeaderParts.Stores(directory, store, embedded, log),
                access -> BrokerNode.start(log, clock, settings.broker().limits(), access));

        HttpPort httpPort = parts.add(HttpPort.bind(settings.http()));
        settings.broker()
                .listeners()
                .forEach((scheme, listener) ->
                        listeners.put(scheme, leader.broker().listen(listener)));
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
        ConsoleSessions sessions = new ConsoleSessions(tokens, clock);
        // Only with every port in hand: a second node, started by mistake, must not touch sources and destinations.
        started = leader.start(source, tokens, sessions, listeners);
        List<Routes> routes = new ArrayList<>();
        routes.add(new HealthRoutes(this::requireReady, leader.metrics()));
        routes.add(new ClusterRoutes(null));
        routes.addAll(started.routes());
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
        return started.reloader().reload();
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
        return running.url() + started.console().newSignInPath(tokens.own());
    }

    /** Whether every client would be refused. */
    public boolean admitsNobody() {
        return leader.logins().admitsNobody();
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
