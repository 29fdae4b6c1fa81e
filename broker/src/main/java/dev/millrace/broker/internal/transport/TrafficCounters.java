package dev.millrace.broker.internal.transport;

/** Counts since the broker started. */
public final class TrafficCounters {
    public long connectionsAccepted;
    public long connectionsRefused;
    public long messagesReceived;
    public long messagesSent;
    public long bytesReceived;
    public long bytesSent;
}
