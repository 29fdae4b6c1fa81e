package dev.millrace.broker.internal.protocol;

import dev.millrace.broker.internal.access.Access;
import dev.millrace.broker.internal.codec.ProtocolException;
import dev.millrace.broker.internal.codec.PublishEncoder;
import dev.millrace.broker.internal.codec.Reason;
import dev.millrace.broker.internal.journal.ApplicationMessage;
import dev.millrace.broker.internal.journal.BrokerJournal;
import dev.millrace.broker.internal.state.BrokerState;
import dev.millrace.broker.internal.state.Compactor;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.MillraceException;
import dev.millrace.log.internal.Log;
import dev.millrace.log.internal.LogException;
import io.netty.channel.ChannelHandler;
import io.netty.util.concurrent.EventExecutor;
import java.time.InstantSource;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The whole broker, less its ports and its thread. Every method belongs to the event loop. Whoever runs it calls
 * {@link #tick} as time passes and {@link #logMoved} as the log does, which a test can do by hand.
 */
public final class Engine {
    public static final int TICK_MILLIS = 250;
    private static final int TICKS_PER_REPORT = 10_000 / TICK_MILLIS;

    /** The log frees what it can within this time. */
    private static final int TICKS_TO_FIND_SPACE = 1000 / TICK_MILLIS;

    private final BrokerJournal journal;
    private final Compactor compactor;
    private final Services services;
    private final Inspector inspector;
    private long ticks;
    private int ticksOutOfSpace;
    private long syncedAtLastTick;
    private boolean stopping;

    /**
     * Recovers from the log.
     *
     * @param wanted whether an integration reads a topic, so that its QoS 0 messages must be logged
     */
    public Engine(
            EventExecutor loop,
            Log log,
            InstantSource clock,
            BrokerSettings settings,
            Access access,
            Predicate<String> wanted) {
        journal = new BrokerJournal(log);
        BrokerState state = BrokerState.recover(
                journal, settings.maxQueuedMessages(), settings.maxRetainedBytes(), settings.memory());
        compactor = new Compactor(state, journal, clock);
        Router router = new Router(state, log, wanted, settings.maxTopicLevels(), settings.maxQueuedMessages());
        LifecycleEvents events = new LifecycleEvents(journal, state.drops(), clock);
        FlushScheduler turns = new FlushScheduler(loop, journal, compactor);
        services = new Services(
                settings,
                clock,
                access,
                state,
                turns,
                router,
                new SessionLifecycle(state, router, events, access, new ReturningClients(state, turns, clock), clock),
                events,
                new SystemTopics(router, clock, settings.version()),
                new PartialPackets(settings.memory()),
                new OutboxMemory(settings.memory()),
                new PublishEncoder(),
                new TrafficCounters(),
                new LinkedHashSet<>());
        inspector = new Inspector(services, log);
        services.presence().afterRestart();
        compactor.snapshot();
        report();
    }

    public UUID brokerId() {
        return services.state().brokerId();
    }

    public Inspector inspector() {
        return inspector;
    }

    /** Speaks MQTT on a new channel. */
    public ChannelHandler newHandler() {
        return new ConnectionHandler(services);
    }

    /** {@link #TICK_MILLIS} have passed. */
    public void tick() {
        List.copyOf(services.connections()).forEach(connection -> connection.tick(TICK_MILLIS));
        if (stopping) {
            return;
        }
        services.partialPackets().tick(TICK_MILLIS);
        watchForFullDisk();
        services.events().tick(TICK_MILLIS);
        services.presence().returning().tick(TICK_MILLIS);
        services.presence().expire();
        if (++ticks % TICKS_PER_REPORT == 0) {
            report();
        }
        logMoved();
    }

    private void watchForFullDisk() {
        Log log = journal.log();
        boolean stuck = log.outOfSpace() && log.synced() == syncedAtLastTick && log.end() > syncedAtLastTick;
        syncedAtLastTick = log.synced();
        ticksOutOfSpace = stuck ? ticksOutOfSpace + 1 : 0;
        if (ticksOutOfSpace > TICKS_TO_FIND_SPACE) {
            List.copyOf(services.connections()).forEach(ClientConnection::giveUpOnTheLog);
        }
    }

    public void logMoved() {
        services.turns().logMoved();
        LogException failure = journal.log().failure();
        if (failure != null) {
            services.turns().breakPromises(failure);
            closeAll(Reason.UNSPECIFIED_ERROR, "the broker can no longer write to its disk");
        } else if (!stopping) {
            compactor.work();
        }
    }

    /** Publishes with no client and no rules. The future completes once the message is on disk, if it goes there. */
    public void publish(ApplicationMessage message, CompletableFuture<@Nullable Void> done) {
        try {
            services.router().checkDepth(message.topic().name());
        } catch (ProtocolException e) {
            done.completeExceptionally(new InvalidInputException(e.getMessage()));
            return;
        }
        services.traffic().messagesReceived++;
        if (stopping) {
            done.completeExceptionally(new MillraceException("The broker has stopped."));
        } else if (services.router().publish(message, null, 0)) {
            services.turns().completeAfterSync(done);
        } else {
            LogException failure = journal.log().failure();
            done.completeExceptionally(
                    failure != null ? failure : new MillraceException("The log is full (log.max_size, or the disk)."));
        }
    }

    /** Disconnects a session's client or, if it has none, ends it. Returns false if there is no such session. */
    public boolean disconnect(String sessionId) {
        return inspector
                .find(sessionId)
                .map(session -> {
                    services.presence().remove(session);
                    return true;
                })
                .orElse(false);
    }

    public void watch(@Nullable Consumer<ApplicationMessage> watcher) {
        services.router().watch(watcher);
    }

    public void reauthorize() {
        services.presence().reauthorize();
    }

    /** Stops taking packets. The future completes when every connection has had its acknowledgements and closed. */
    public CompletableFuture<?> beginStop() {
        stopping = true;
        closeAll(Reason.SERVER_SHUTTING_DOWN, "the broker is stopping");
        services.events().flush();
        services.state().drops().report();
        compactor.snapshot();
        return CompletableFuture.allOf(services.connections().stream()
                .map(ClientConnection::whenClosed)
                .toArray(CompletableFuture<?>[]::new));
    }

    /** Fails whatever still waits for the log. */
    public void finishStop() {
        services.turns().logMoved();
        services.turns().breakPromises(new MillraceException("The broker stopped before the message was on disk."));
        journal.close();
    }

    private void closeAll(Reason reason, String explanation) {
        List.copyOf(services.connections()).forEach(connection -> connection.close(reason, explanation));
    }

    private void report() {
        services.systemTopics().update(inspector.stats(), ticks * TICK_MILLIS / 1000);
        services.state().drops().report();
    }
}
