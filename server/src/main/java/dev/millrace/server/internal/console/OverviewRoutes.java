package dev.millrace.server.internal.console;

import dev.millrace.broker.internal.BrokerNode;
import dev.millrace.broker.internal.protocol.BrokerStats;
import dev.millrace.core.internal.destination.Destinations;
import dev.millrace.core.internal.settings.Units;
import dev.millrace.log.internal.Log;
import dev.millrace.log.internal.LogStats;
import dev.millrace.server.internal.Version;
import dev.millrace.server.internal.http.Allow;
import dev.millrace.server.internal.http.Routes;
import dev.millrace.server.internal.integrations.History;
import dev.millrace.server.internal.settings.HistorySettings;
import dev.millrace.server.internal.settings.Settings;
import io.javalin.config.RoutesConfig;
import java.io.File;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.time.InstantSource;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What the node is and how it is doing, in one reply. A caller gets rates from the counters of two. */
final class OverviewRoutes implements Routes {
    private final Settings settings;
    private final History history;
    private final DiskOutlook outlook;
    private final BrokerNode broker;
    private final Log log;
    private final OperatorAccess access;
    private final Map<String, InetSocketAddress> listeners;
    private final InstantSource clock;
    private final Instant started;

    record Overview(
            String node,
            String version,
            Instant time,
            Instant startedAt,
            Map<String, String> listeners,
            boolean allowAnonymous,
            @Nullable String anonymousLogin,
            boolean admitsNobody,
            String discoveryPrefix,
            String history,
            Traffic broker,
            Disk disk) {}

    record Traffic(
            int connections,
            int sessions,
            int subscriptions,
            int retainedMessages,
            long queuedMessages,
            long connectionsRefused,
            long messagesReceived,
            long messagesSent,
            long bytesReceived,
            long bytesSent,
            Map<String, Long> dropped) {}

    record Disk(
            long logBytes,
            long logMaxBytes,
            boolean logFull,
            boolean logFailed,
            long logDroppedBytes,
            long logDamagedBytes,
            long databaseBytes,
            long freeBytes,
            long totalBytes,
            @Nullable Double daysLeft,
            List<DiskOutlook.TopicWeight> largestTopics) {}

    OverviewRoutes(
            Settings settings,
            History history,
            DiskOutlook outlook,
            BrokerNode broker,
            Log log,
            OperatorAccess access,
            Map<String, InetSocketAddress> listeners,
            InstantSource clock) {
        this.settings = settings;
        this.history = history;
        this.outlook = outlook;
        this.broker = broker;
        this.log = log;
        this.access = access;
        this.listeners = listeners;
        this.clock = clock;
        this.started = clock.instant();
    }

    @Override
    public void addTo(RoutesConfig routes) {
        routes.get("/api/overview", request -> request.json(overview()), Allow.VIEWER);
    }

    private Overview overview() {
        Map<String, String> addresses = new LinkedHashMap<>();
        listeners.forEach((scheme, address) -> addresses.put(scheme, Units.show(address)));
        Traffic traffic = traffic(broker.stats());
        return new Overview(
                settings.node(),
                Version.CURRENT,
                clock.instant(),
                started,
                addresses,
                access.settings().allowAnonymous(),
                access.settings().anonymousLogin(),
                access.admitsNobody(),
                settings.broker().discoveryPrefix(),
                history(),
                traffic,
                disk());
    }

    private String history() {
        HistorySettings now = history.settings();
        return !now.enabled() ? "off" : Destinations.require(now.to()).spec().name();
    }

    private static Traffic traffic(BrokerStats stats) {
        Map<String, Long> dropped = new TreeMap<>();
        stats.dropped().forEach((reason, count) -> dropped.put(Units.show(reason), count));
        return new Traffic(
                stats.connections(),
                stats.sessions(),
                stats.subscriptions(),
                stats.retainedMessages(),
                stats.queuedMessages(),
                stats.connectionsRefused(),
                stats.messagesReceived(),
                stats.messagesSent(),
                stats.bytesReceived(),
                stats.bytesSent(),
                dropped);
    }

    private Disk disk() {
        LogStats stats = log.stats();
        File directory = settings.dataDirectory().toFile();
        return new Disk(
                stats.size(),
                log.settings().maxSize(),
                log.full(),
                log.failure() != null,
                stats.droppedBytes(),
                stats.damagedBytes(),
                outlook.databaseBytes(),
                directory.getUsableSpace(),
                directory.getTotalSpace(),
                outlook.daysLeft().stream().boxed().findAny().orElse(null),
                outlook.largestTopics());
    }
}
