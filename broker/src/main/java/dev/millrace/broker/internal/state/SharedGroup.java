package dev.millrace.broker.internal.state;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The sessions that share a subscription. Messages wait in the group's own queue and go to whichever member has room,
 * so a slow or absent member holds none up.
 */
public final class SharedGroup implements FilterTarget {
    private final MessageQueue queue;
    private final List<SessionSubscription> members = new ArrayList<>();
    private int turn;

    SharedGroup(MessageQueue queue) {
        this.queue = queue;
    }

    public MessageQueue queue() {
        return queue;
    }

    List<SessionSubscription> members() {
        return members;
    }

    /** The next member in turn that can take a message now. */
    public @Nullable SessionSubscription nextReady() {
        for (int tried = 0; tried < members.size(); tried++) {
            turn = (turn + 1) % members.size();
            Recipient recipient = members.get(turn).session().recipient();
            if (recipient != null && recipient.isCaughtUp() && recipient.hasWindow()) {
                return members.get(turn);
            }
        }
        return null;
    }

    public boolean anyConnected() {
        return members.stream().anyMatch(member -> member.session().recipient() != null);
    }
}
