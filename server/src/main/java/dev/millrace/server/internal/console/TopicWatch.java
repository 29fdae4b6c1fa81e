package dev.millrace.server.internal.console;

import dev.millrace.broker.internal.BrokerNode;
import dev.millrace.broker.internal.codec.Content;
import dev.millrace.broker.internal.codec.Topic;
import dev.millrace.broker.internal.journal.ApplicationMessage;
import dev.millrace.broker.internal.journal.EncodedClient;
import dev.millrace.core.internal.DaemonThreads;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.TopicFilter;
import dev.millrace.log.internal.Log;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Watches the broker's topics for as long as someone asks about them. At all other times it holds and costs nothing. */
final class TopicWatch implements AutoCloseable {
    static final Duration LEASE = Duration.ofMinutes(1);

    private static final Logger LOG = LoggerFactory.getLogger(TopicWatch.class);
    private static final long MAX_BYTES =
            Math.min(128 << 20, Runtime.getRuntime().maxMemory() / 8);
    private static final int BYTES_PER_BRANCH = 256;
    private static final long MAX_RECALLED_BYTES = 64 << 20;
    private static final List<Duration> RECALL_SPANS =
            List.of(Duration.ofDays(1), Duration.ofHours(1), Duration.ofMinutes(1));

    private final BrokerNode broker;
    private final Log log;
    private final InstantSource clock;
    private final ScheduledExecutorService chores =
            Executors.newSingleThreadScheduledExecutor(DaemonThreads.named("millrace-topics"));
    private @Nullable Session session;
    private Instant lastAsked = Instant.EPOCH;

    /** @param recalled completes once what came before the watch began has been added */
    record Session(
            LastValues values, TopicTree tree, RecentMessages recent, CompletableFuture<@Nullable Void> recalled) {}

    TopicWatch(BrokerNode broker, Log log, InstantSource clock) {
        this.broker = broker;
        this.log = log;
        this.clock = clock;
    }

    /** Starts the watch, or keeps it going. */
    synchronized Session renew() {
        lastAsked = clock.instant();
        if (session == null) {
            LastValues values = new LastValues(MAX_BYTES);
            broker.watch(values::arrived);
            Session begun = new Session(
                    values,
                    new TopicTree(values, (int) (MAX_BYTES / BYTES_PER_BRANCH)),
                    new RecentMessages(broker),
                    new CompletableFuture<>());
            session = begun;
            chores.execute(() -> recall(begun));
            checkLater();
        }
        return session;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It fails only once the broker has stopped.
    private void checkLater() {
        chores.schedule(
                () -> {
                    if (!endIfIdle()) {
                        checkLater();
                    }
                },
                LEASE.toSeconds() / 4,
                TimeUnit.SECONDS);
    }

    /** Returns whether there is no watch now. */
    synchronized boolean endIfIdle() {
        if (session != null
                && Duration.between(lastAsked, clock.instant()).abs().compareTo(LEASE) >= 0) {
            end();
        }
        return session == null;
    }

    synchronized void end() {
        session = null;
        broker.watch(null);
    }

    private void recall(Session begun) {
        try {
            recallLog(begun.values());
            recallRetained(begun.values());
        } catch (RuntimeException e) {
            if (!chores.isShutdown()) {
                LOG.warn("The topic tree may lack topics that have been quiet: {}", e.toString());
            }
        } finally {
            begun.recalled().complete(null);
        }
    }

    private void recallLog(LastValues values) {
        long end = log.synced();
        broker.feeds().recall(startOfTail(end), end, message -> {
            values.recalled(message);
            return !chores.isShutdown();
        });
    }

    private long startOfTail(long end) {
        Instant now = clock.instant();
        return RECALL_SPANS.stream()
                .map(span -> log.offsetAt(now.minus(span)))
                .filter(start -> end - start <= MAX_RECALLED_BYTES)
                .findFirst()
                .orElseGet(() -> log.offsetAt(now));
    }

    /** The last few messages of those topics that the log's end holds, newest first. */
    List<ApplicationMessage> lastLogged(List<String> topics, List<String> exclude) {
        long end = log.synced();
        return renew().recent().between(startOfTail(end), end, topics, exclude);
    }

    private void recallRetained(LastValues values) {
        TopicFilter all = TopicFilter.parse(TopicFilter.ANY_LEVELS);
        List<Message> some = broker.retained(all, "");
        while (!some.isEmpty() && !values.full()) {
            for (Message message : some) {
                values.recalled(new ApplicationMessage(
                        message.time(),
                        EncodedClient.of(message.client()),
                        Topic.of(message.topic()),
                        message.qos(),
                        true,
                        Content.of(message.properties(), message.payload())));
            }
            some = broker.retained(all, some.get(some.size() - 1).topic());
        }
    }

    /** It does not interrupt, which would close the log's files under their other readers. */
    @Override
    public void close() {
        chores.shutdown();
    }
}
