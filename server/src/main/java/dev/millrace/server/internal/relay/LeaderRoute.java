package dev.millrace.server.internal.relay;

import dev.millrace.cluster.internal.MemberLink;
import dev.millrace.cluster.internal.MemberPort;
import dev.millrace.core.internal.DaemonThreads;
import io.netty.util.concurrent.EventExecutor;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The way to one of the leader's servers. A follower keeps a link to it, and the leader takes those links. They come by the
 * member port, so only a holder of the cluster's key can say who a client is.
 */
final class LeaderRoute {
    private static final Logger LOG = LoggerFactory.getLogger(LeaderRoute.class);
    private static final Duration RETRY = Duration.ofMillis(200);

    /** Followers hear of a leader before it has recovered, and their links wait this long for that. */
    private static final long START_MILLIS = 3_000;

    private final MemberPort port;
    private final String service;
    private final EventExecutor loop;
    private volatile Tenure tenure = new Tenure(null, null);
    private volatile long lostNanos = System.nanoTime();

    /** The time for which one member leads, as this one sees it. */
    private static final class Tenure {
        final @Nullable String leader;
        final @Nullable RelayTarget own;
        final CompletableFuture<Tenure> successor = new CompletableFuture<>();
        final Set<MemberLink> links = ConcurrentHashMap.newKeySet();
        volatile @Nullable RelayTarget linked;

        Tenure(@Nullable String leader, @Nullable RelayTarget own) {
            this.leader = leader;
            this.own = own;
        }
    }

    LeaderRoute(MemberPort port, String service, EventExecutor loop) {
        this.port = port;
        this.service = service;
        this.loop = loop;
        port.serve(service, (caller, link) -> accept(link));
    }

    /** Null while no leader serves. */
    @Nullable
    RelayTarget target() {
        Tenure now = tenure;
        return now.own != null ? now.own : now.linked;
    }

    /** For when there is no {@link #target}. */
    Duration timeWithoutLeader() {
        return Duration.ofNanos(System.nanoTime() - lostNanos);
    }

    synchronized void lead(RelayTarget server) {
        begin(new Tenure(null, server));
    }

    synchronized void follow(@Nullable String leader) {
        if (leader == null) {
            begin(new Tenure(null, null));
        } else if (!leader.equals(tenure.leader)) {
            Tenure next = new Tenure(leader, null);
            begin(next);
            DaemonThreads.start("millrace-relay", () -> dial(leader, next));
        }
    }

    private void begin(Tenure next) {
        Tenure past = tenure;
        if (target() != null) {
            lostNanos = System.nanoTime();
        }
        tenure = next;
        past.successor.complete(next);
        past.links.forEach(MemberLink::close);
    }

    private void dial(String leader, Tenure during) {
        while (!during.successor.isDone()) {
            try (MemberLink link = port.connect(leader, service)) {
                carry(link, during);
            } catch (IOException | RejectedExecutionException e) {
                LOG.debug("The relay to {} has ended", leader, e);
            }
            LockSupport.parkNanos(RETRY.toNanos());
        }
    }

    private void accept(MemberLink link) throws IOException {
        Tenure now = tenure;
        if (now.own == null) {
            now = now.successor
                    .copy()
                    .completeOnTimeout(now, START_MILLIS, TimeUnit.MILLISECONDS)
                    .join();
        }
        if (now.own != null) {
            carry(link, now);
        }
    }

    private void carry(MemberLink link, Tenure during) throws IOException {
        RelayLink relay = new RelayLink(link);
        RelayStreams streams = new RelayStreams(loop, relay::send, during.own);
        during.links.add(link);
        try {
            if (!during.successor.isDone()) {
                relay.run(batch -> {
                    during.linked = streams;
                    loop.execute(() -> receive(batch, streams, link));
                });
            }
        } finally {
            if (during.own == null && during.linked != null) {
                lostNanos = System.nanoTime();
            }
            during.linked = null;
            during.links.remove(link);
            if (!loop.isShuttingDown()) {
                loop.execute(streams::end);
            }
        }
    }

    private static void receive(byte[] batch, RelayStreams streams, MemberLink link) {
        try {
            streams.receive(batch);
        } catch (RuntimeException e) {
            // The rest of the batch is lost, so no connection of this link may go on.
            LOG.error("Closing a relay after an unexpected failure.", e);
            link.close();
            streams.end();
        }
    }
}
