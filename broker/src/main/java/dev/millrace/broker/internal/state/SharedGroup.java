package dev.millrace.broker.internal.state;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The sessions that share a subscription. Messages wait in the group's own queue and go to whichever member has room,
 * so a slow or absent member holds none up.
 *
 * <p>That queue is for the full members. A partial member, whose rules cover only some of the group's topics, would
 * have to throw away what it may not read, so it is dealt its share as messages arrive.
 */
public final class SharedGroup implements FilterTarget {
    private final MessageQueue queue;
    private final List<SessionSubscription> members = new ArrayList<>();
    private final List<SessionSubscription> partialMembers = new ArrayList<>();
    private int turn;
    private int partialTurn;

    SharedGroup(MessageQueue queue) {
        this.queue = queue;
    }

    public MessageQueue queue() {
        return queue;
    }

    void add(SessionSubscription member) {
        (isFull(member) ? members : partialMembers).add(member);
    }

    void remove(SessionSubscription member) {
        if (!partialMembers.remove(member)) {
            members.remove(member);
        }
    }

    /** The member's rules have changed. */
    void reconsider(SessionSubscription member) {
        if (isFull(member) == partialMembers.contains(member)) {
            remove(member);
            add(member);
        }
    }

    private static boolean isFull(SessionSubscription member) {
        return member.session().permissions().covers(member.request().filter().topics());
    }

    boolean isEmpty() {
        return members.isEmpty() && partialMembers.isEmpty();
    }

    public boolean hasFullMember() {
        return !members.isEmpty();
    }

    /** Partial members take from the queue only what the last full member has left there. */
    public boolean mayTake(SessionSubscription member) {
        return members.isEmpty() || !partialMembers.contains(member);
    }

    /** The next full member in turn that can take a message now. */
    public @Nullable SessionSubscription nextReady() {
        for (int tried = 0; tried < members.size(); tried++) {
            turn = (turn + 1) % members.size();
            if (isReady(members.get(turn))) {
                return members.get(turn);
            }
        }
        return null;
    }

    /** The partial member that gets a message, or null if none may, or it is the full members' turn. */
    public @Nullable SessionSubscription partialMemberFor(String topic) {
        if (partialMembers.isEmpty()) {
            return null;
        }
        SessionSubscription waiting = null;
        int all = partialMembers.size() + members.size();
        for (int tried = 0; tried < all; tried++) {
            partialTurn = (partialTurn + 1) % all;
            if (partialTurn >= partialMembers.size()) {
                if (isReady(members.get(partialTurn - partialMembers.size()))) {
                    return null;
                }
                continue;
            }
            SessionSubscription member = partialMembers.get(partialTurn);
            if (member.session().permissions().mayReceive(topic)) {
                if (isReady(member)) {
                    return member;
                }
                waiting = waiting == null || urgency(member) > urgency(waiting) ? member : waiting;
            }
        }
        return members.isEmpty() ? waiting : null;
    }

    /** Of members that cannot take a message now, one that is connected comes first, and then the least behind. */
    private static long urgency(SessionSubscription member) {
        return (member.session().recipient() == null ? Integer.MIN_VALUE : 0L)
                - member.session().queue().size();
    }

    private static boolean isReady(SessionSubscription member) {
        Recipient recipient = member.session().recipient();
        return recipient != null && recipient.isCaughtUp() && recipient.hasWindow();
    }

    /** Whether a full member is. */
    public boolean anyConnected() {
        return members.stream().anyMatch(member -> member.session().recipient() != null);
    }
}
