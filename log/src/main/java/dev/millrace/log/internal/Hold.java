package dev.millrace.log.internal;

/** Keeps the records from an offset on, however old they are. For any thread. */
public final class Hold implements AutoCloseable {
    private final LogRetention retention;
    private final String name;
    private volatile long offset;
    private volatile boolean closed;

    Hold(LogRetention retention, String name, long offset) {
        this.retention = retention;
        this.name = name;
        this.offset = offset;
    }

    /** Moves the hold, forwards or backwards. What is already deleted stays deleted. */
    public void advance(long to) {
        // Once this returns, no deletion that was decided on the old offset is still to be published.
        synchronized (retention) {
            offset = to;
        }
    }

    String name() {
        return name;
    }

    long offset() {
        return offset;
    }

    boolean isClosed() {
        return closed;
    }

    @Override
    public void close() {
        closed = true;
        retention.release(this);
    }
}
