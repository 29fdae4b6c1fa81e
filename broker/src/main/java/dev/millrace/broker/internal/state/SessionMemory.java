package dev.millrace.broker.internal.state;

import dev.millrace.broker.internal.codec.Packet.Filter;
import dev.millrace.broker.internal.codec.Packet.Will;
import org.jspecify.annotations.Nullable;

/**
 * Estimates what sessions take of the heap, and says whether one may grow. The last quarter of their share is kept for
 * small ones, so that a client that subscribes without end does not lock out the rest. What is stored is loaded whatever
 * it takes.
 */
public final class SessionMemory {
    /** Completes a refusal. */
    public static final String FULL = "sessions and subscriptions have used up their share of the heap (raise -Xmx)";

    private static final int SMALL_SESSION_BYTES = 32 << 10;
    private static final int PER_SESSION = 1100;
    private static final int PER_SUBSCRIPTION = 330;
    private static final int PER_GROUP = 400;
    private static final int PER_LEVEL = 50;
    private static final int PER_TREE_NODE = 170;
    private static final int PER_PACKET_ID = 64;
    private static final int PER_ALIAS = 130;
    /** A text is held whole, in parts or encoded, and once more while a snapshot is written. */
    private static final int COPIES = 3;

    private final SubscriptionTree<?> tree;
    private final long limit;
    private long total;

    SessionMemory(SubscriptionTree<?> tree, long limit) {
        this.tree = tree;
        this.limit = limit;
    }

    /** Whether a client may start a session, or take up the known one with this will. */
    public boolean allowsConnect(@Nullable MqttSession known, String clientId, @Nullable Will will) {
        long more = costOf(clientId, will) - (known == null ? 0 : known.connectBytes);
        // A device that comes back as it was, or nearly, is not turned away.
        return (known != null && costOf(clientId, will) <= Math.max(known.connectBytes, 2 * PER_SESSION))
                || allows(known == null ? 0 : known.chargedBytes, more);
    }

    public boolean allowsSubscription(MqttSession session, Filter filter) {
        return allows(session.chargedBytes, costOf(filter));
    }

    /** Whether the client may leave one more QoS 2 message unreleased. */
    public boolean allowsPacketId(MqttSession session) {
        return session.held.size() < 20 || allows(session.chargedBytes, PER_PACKET_ID);
    }

    /** Whether there is room for what clients can do without, such as topic aliases. */
    public boolean isRoomy() {
        return used() < limit / 2;
    }

    /** Charges a connection's further topic aliases to its session, unless there is no room. */
    public boolean takeAliases(MqttSession session, int count, long topicBytes) {
        long more = (long) PER_ALIAS * count + 2 * topicBytes;
        if (!allows(session.chargedBytes, more)) {
            return false;
        }
        session.aliasBytes += more;
        update(session);
        return true;
    }

    public void releaseAliases(MqttSession session) {
        session.aliasBytes = 0;
        update(session);
    }

    private boolean allows(long sessionBytes, long more) {
        return more <= 0 || used() + more <= (sessionBytes + more <= SMALL_SESSION_BYTES ? limit : limit / 4 * 3);
    }

    private long used() {
        return total + (long) PER_TREE_NODE * tree.nodes();
    }

    /** The session may have changed. */
    void update(MqttSession session) {
        long bytes = session.connectBytes
                + session.subscriptionBytes
                + session.aliasBytes
                + (long) PER_PACKET_ID * session.held.size();
        total += bytes - session.chargedBytes;
        session.chargedBytes = bytes;
    }

    void remove(MqttSession session) {
        total -= session.chargedBytes;
    }

    static long costOf(String clientId, @Nullable Will will) {
        long willBytes = will == null
                ? 0
                : 64L + will.topic().utf8().length + will.content().size();
        return PER_SESSION + COPIES * (clientId.length() + willBytes);
    }

    static long costOf(Filter filter) {
        return PER_SUBSCRIPTION
                + (filter.shareName() == null ? 0 : PER_GROUP)
                + (long) PER_LEVEL * filter.topics().levels().size()
                + (long) COPIES * filter.toString().length();
    }
}
