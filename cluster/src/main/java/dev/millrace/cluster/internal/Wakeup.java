package dev.millrace.cluster.internal;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Lets any thread tell one that has nothing to do that there may be work. */
final class Wakeup {
    private final AtomicBoolean signalled = new AtomicBoolean();
    private volatile @Nullable Thread waiter;

    void signal() {
        if (!signalled.getAndSet(true)) {
            LockSupport.unpark(waiter);
        }
    }

    /** Returns at once if there has been a signal since the last call. */
    void await(long millis) {
        waiter = Thread.currentThread();
        if (!signalled.get()) {
            Waits.pause(millis);
        }
        // Unlike a plain store, the swap also acquires the writes of whoever signalled.
        signalled.getAndSet(false);
    }
}
