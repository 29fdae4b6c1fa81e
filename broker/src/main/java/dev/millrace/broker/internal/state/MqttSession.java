package dev.millrace.broker.internal.state;

import dev.millrace.broker.internal.access.Permissions;
import dev.millrace.broker.internal.codec.Packet.Filter;
import dev.millrace.broker.internal.codec.Packet.Will;
import dev.millrace.broker.internal.journal.StateChange;
import dev.millrace.broker.internal.journal.StateChange.Connected;
import dev.millrace.broker.internal.journal.StateChange.Disconnected;
import dev.millrace.broker.internal.journal.StateChange.Exchanged;
import dev.millrace.broker.internal.journal.StateChange.RetainedScan;
import dev.millrace.broker.internal.journal.StateChange.Sent;
import dev.millrace.broker.internal.journal.StateChange.Step;
import dev.millrace.broker.internal.journal.StateChange.Subscribed;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the broker knows of one client id. Other packages read it, and change it only through {@link BrokerState#commit}. */
public final class MqttSession implements LogReferrer {
    final MessageQueue queue;
    final Map<Filter, SessionSubscription> subscriptions = new LinkedHashMap<>(2);
    final List<SessionSubscription> memberships = new ArrayList<>();
    final Map<Filter, RetainedScan> retainedScans = new LinkedHashMap<>(2);

    /** By packet id, in the order sent, which is the order to send again in [MQTT-4.6.0-1]. */
    final Map<Integer, Inflight> inflight = new LinkedHashMap<>(2);

    /** The packet ids of the client's QoS 2 messages that it has not released. */
    final Set<Integer> held = new HashSet<>(2);

    Connected latest;

    @Nullable
    Disconnected absence;

    @Nullable
    Will will;

    boolean journaled;
    int lastPacketId;
    /** Its client is on its way in, so its deadline waits. */
    boolean awaited;

    // What it is thought to take of the heap. See SessionMemory.
    long connectBytes;
    long subscriptionBytes;
    long aliasBytes;
    long chargedBytes;

    private Permissions permissions = Permissions.UNRESTRICTED;
    private @Nullable Recipient recipient;

    /** Scratch space for the router, which finds a session's earlier match by it without hashing. */
    public int routingSlot;

    MqttSession(Connected first, MessageQueue queue) {
        this.latest = first;
        this.queue = queue;
    }

    public long key() {
        return queue.key();
    }

    public String clientId() {
        return latest.clientId();
    }

    /** The present connection, or the last. */
    public Connected latest() {
        return latest;
    }

    /** Null while a client is connected. */
    public @Nullable Disconnected absence() {
        return absence;
    }

    public @Nullable Will will() {
        return will;
    }

    /** Whether its changes are logged. They are unless a crash would leave nothing of it that matters. */
    public boolean isJournaled() {
        return journaled;
    }

    public MessageQueue queue() {
        return queue;
    }

    public Collection<SessionSubscription> subscriptions() {
        return subscriptions.values();
    }

    public @Nullable SessionSubscription subscription(Filter filter) {
        return subscriptions.get(filter);
    }

    /** Those of its subscriptions that are shared. */
    public List<SessionSubscription> memberships() {
        return memberships;
    }

    public boolean isOwedRetained() {
        return !retainedScans.isEmpty();
    }

    /** The first subscription that is still owed retained messages, and how far it has come. */
    public Map.Entry<Filter, RetainedScan> retainedScan() {
        return retainedScans.entrySet().iterator().next();
    }

    /** Moves a scan on without a record: after a crash, what needed no acknowledgement is merely sent again. */
    public void passRetained(Filter filter, String topic) {
        retainedScans.computeIfPresent(filter, (same, scan) -> new RetainedScan(scan.before(), topic));
    }

    public Collection<Inflight> inflight() {
        return inflight.values();
    }

    public @Nullable Inflight inflight(int packetId) {
        return inflight.get(packetId);
    }

    /** There is one as long as fewer than 65535 are in flight [MQTT-2.2.1-4]. */
    public int freePacketId() {
        int id = lastPacketId;
        do {
            id = id % 0xFFFF + 1;
        } while (inflight.containsKey(id));
        return id;
    }

    public boolean holds(int packetId) {
        return held.contains(packetId);
    }

    public int heldCount() {
        return held.size();
    }

    /** Not stored: rules are looked up afresh after a restart. */
    public Permissions permissions() {
        return permissions;
    }

    public void permit(Permissions permissions) {
        this.permissions = permissions;
        memberships.forEach(member -> Objects.requireNonNull(member.group()).reconsider(member));
    }

    public @Nullable Recipient recipient() {
        return recipient;
    }

    public void attach(@Nullable Recipient recipient) {
        this.recipient = recipient;
    }

    /** When its will is due or, after that, it ends. */
    public long deadline() {
        if (absence == null) {
            return StateChange.NEVER;
        }
        return will != null ? absence.willAt() : absence.expiresAt();
    }

    /** Lists changes that rebuild it, the queue last so that nothing before takes from it. */
    void describe(Consumer<StateChange> out) {
        long key = key();
        out.accept(new Connected(
                key,
                latest.id(),
                clientId(),
                latest.principal(),
                latest.sender(),
                latest.address(),
                latest.expirySeconds(),
                will));
        if (absence != null) {
            out.accept(absence);
        }
        subscriptions.forEach((filter, subscription) -> {
            SharedGroup group = subscription.group();
            long groupKey = group == null ? StateChange.NOBODY : group.queue().key();
            out.accept(new Subscribed(key, subscription.request(), groupKey, retainedScans.get(filter)));
        });
        for (Inflight sent : inflight()) {
            out.accept(new Sent(key, sent.packetId(), sent.queue(), sent.delivery()));
            if (sent.received()) {
                out.accept(new Exchanged(key, sent.packetId(), Step.RECEIVED));
            }
        }
        held.forEach(packetId -> out.accept(new Exchanged(key, packetId, Step.HELD)));
        out.accept(queue.describe());
    }

    private Stream<Inflight> toSendAgain() {
        return inflight().stream().filter(sent -> !sent.received());
    }

    @Override
    public long oldestNeeded() {
        return toSendAgain()
                .mapToLong(sent -> sent.delivery().message().location())
                .reduce(queue.oldestNeeded(), Math::min);
    }

    @Override
    public boolean moveOut(MessageCopier mover) {
        return mover.moveAll(toSendAgain().toList(), sent -> sent.delivery().message()) && queue.moveOut(mover);
    }
}
