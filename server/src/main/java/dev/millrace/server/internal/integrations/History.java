package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.destination.DestinationSettings;
import dev.millrace.core.internal.destination.HostNode;
import dev.millrace.core.internal.destination.Setting;
import dev.millrace.core.internal.message.Event;
import dev.millrace.core.internal.pipeline.PipelineSettings;
import dev.millrace.core.internal.record.ShapeSettings;
import dev.millrace.core.internal.template.TopicSelector;
import dev.millrace.server.internal.settings.HistorySettings;
import dev.millrace.sql.internal.SqlSettings;
import dev.millrace.sql.internal.SqlWriter;
import dev.millrace.sql.internal.destination.LazyWriter;
import dev.millrace.sql.internal.destination.SqlTarget;
import dev.millrace.sql.internal.history.EventRows;
import dev.millrace.sql.internal.history.MessageRows;
import dev.millrace.sql.internal.history.Retention;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The built-in tables: the integrations that fill them, and {@code history.keep}. */
public final class History implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(History.class);
    private static final Duration LONGEST_INTERVAL = Duration.ofMinutes(1);

    private final HostNode node;
    private final InstantSource clock;
    private volatile HistorySettings settings;
    private volatile LazyWriter destination;
    private @Nullable Periodic pruning;

    /** Starts to delete the rows that are too old, if any can be. */
    public History(HistorySettings settings, HostNode node, InstantSource clock) {
        this.node = node;
        this.clock = clock;
        this.settings = settings;
        this.destination = open(settings, node);
        this.pruning = prune(settings, destination, clock);
    }

    /** Takes up other settings, for all but the integrations. */
    public synchronized void configure(HistorySettings next) {
        if (!next.equals(settings)) {
            LazyWriter oldDestination = destination;
            Periodic oldPruning = pruning;
            destination = open(next, node);
            pruning = prune(next, destination, clock);
            settings = next;
            close(oldDestination, oldPruning);
        }
    }

    public HistorySettings settings() {
        return settings;
    }

    private static LazyWriter open(HistorySettings settings, HostNode node) {
        return new LazyWriter("history", SqlSettings.of(settings.to()), node);
    }

    private static @Nullable Periodic prune(HistorySettings settings, LazyWriter destination, InstantSource clock) {
        Duration keep = settings.keep();
        return keep == null || !settings.enabled()
                ? null
                : new Periodic("apply history.keep", Collections.min(List.of(keep, LONGEST_INTERVAL)), () -> {
                    long deleted =
                            Retention.prune(destination.get(), clock.instant().minus(keep));
                    LOG.debug("history.keep deleted {} rows", deleted);
                });
    }

    /** Those for {@code messages} and {@code client_events}, and any others that are to go where they go. */
    public static List<Definition> definitions(HistorySettings settings, List<BuiltIn> others) {
        List<BuiltIn> all = new ArrayList<>();
        all.add(new BuiltIn(
                "messages",
                TopicSelector.parse(settings.topics(), settings.exclude()),
                Set.of(),
                SqlTarget.writing(new MessageRows())));
        all.add(new BuiltIn(
                "client_events", topic -> false, EnumSet.allOf(Event.Type.class), SqlTarget.writing(new EventRows())));
        all.addAll(others);
        return all.stream()
                .map(builtIn -> new Definition(describe(builtIn, settings), Definition.Home.BUILT_IN, builtIn))
                .toList();
    }

    private static IntegrationSettings describe(BuiltIn builtIn, HistorySettings history) {
        boolean messages = builtIn.name().equals("messages");
        return new IntegrationSettings(
                builtIn.name(),
                history.enabled(),
                IntegrationSettings.BROKER,
                messages ? history.topics() : List.of(),
                messages ? history.exclude() : List.of(),
                builtIn.events(),
                ShapeSettings.NONE,
                DestinationSettings.of(history.to(), Map.of(Setting.TABLE.name(), builtIn.name())),
                Map.of(),
                IntegrationSettings.Start.NOW,
                PipelineSettings.DEFAULTS);
    }

    /** Runs a query where the built-in tables are. */
    public <T> T read(SqlWriter.Task<T> query) {
        return destination.get().transaction(query);
    }

    @Override
    public synchronized void close() {
        close(destination, pruning);
    }

    private static void close(LazyWriter destination, @Nullable Periodic pruning) {
        if (pruning != null) {
            pruning.close();
        }
        destination.close();
    }
}
