package dev.millrace.core.internal.token;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** How long a token or a session holds, for the connections and the queries that must not outlive it. */
public final class Lifetime {
    private final Set<Watch> watches = new LinkedHashSet<>();
    private boolean ended;

    /** Close it when what it guards has ended by itself. */
    public final class Watch implements AutoCloseable {
        private final Runnable action;

        private Watch(Runnable action) {
            this.action = action;
        }

        @Override
        public void close() {
            synchronized (Lifetime.this) {
                watches.remove(this);
            }
        }
    }

    public synchronized boolean hasEnded() {
        return ended;
    }

    /**
     * Runs the action once, on the thread that ends this, or at once if it has ended. So a token that is removed while
     * its holder is being let in is not missed. The action must neither block nor throw.
     */
    public Watch onEnd(Runnable action) {
        Watch watch = new Watch(action);
        synchronized (this) {
            if (!ended) {
                watches.add(watch);
                return watch;
            }
        }
        action.run();
        return watch;
    }

    public void end() {
        List<Watch> due;
        synchronized (this) {
            ended = true;
            due = List.copyOf(watches);
            watches.clear();
        }
        due.forEach(watch -> watch.action.run());
    }
}
