package dev.millrace.core.internal.destination;

import dev.millrace.core.internal.MillraceException;
import dev.millrace.core.internal.Once;
import dev.millrace.core.internal.pipeline.Receipts;
import dev.millrace.core.internal.pipeline.Sink;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A target that is made when it is first used. What was valid when it was saved may not be now, as when a certificate's
 * file has gone. That is an outage of one integration, and must not keep the node from starting.
 */
public final class DeferredTarget implements Target {
    private final Supplier<Target> maker;
    private final Delivery untilMade;
    private volatile @Nullable Target made;
    private boolean closed;

    public DeferredTarget(Supplier<Target> maker, Delivery untilMade) {
        this.maker = maker;
        this.untilMade = untilMade;
    }

    private synchronized Target get() {
        if (closed) {
            throw new MillraceException("the integration is stopping");
        }
        Target target = made;
        if (target == null) {
            target = maker.get();
            made = target;
        }
        return target;
    }

    @Override
    public Supplier<Sink> sinks(String cursorId) {
        Supplier<Supplier<Sink>> sinks = new Once<>(() -> get().sinks(cursorId));
        return () -> sinks.get().get();
    }

    @Override
    public Function<JobRules, Sink> jobSinks(String integration, String cursorId, Pass pass) {
        Supplier<Function<JobRules, Sink>> sinks = new Once<>(() -> get().jobSinks(integration, cursorId, pass));
        return rules -> sinks.get().apply(rules);
    }

    @Override
    public boolean keepsReceipts() {
        Target target = made;
        return target != null && target.keepsReceipts();
    }

    @Override
    public <T> T receipts(Function<Receipts, T> work) {
        Target target = made;
        return target == null ? work.apply(Receipts.NONE) : target.receipts(work);
    }

    @Override
    public List<String> warnings() {
        return get().warnings();
    }

    @Override
    public DrainDetails drainDetails() {
        return get().drainDetails();
    }

    @Override
    public CheckResult check() {
        return get().check();
    }

    @Override
    public Delivery delivery() {
        Target target = made;
        return target == null ? untilMade : target.delivery();
    }

    @Override
    public @Nullable String notice() {
        Target target = made;
        return target == null ? null : target.notice();
    }

    @Override
    public void forget(String cursorId) {
        get().forget(cursorId);
    }

    @Override
    public synchronized void close() {
        closed = true;
        Target target = made;
        if (target != null) {
            target.close();
        }
    }
}
