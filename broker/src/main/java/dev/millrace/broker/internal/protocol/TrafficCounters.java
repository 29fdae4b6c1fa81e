package dev.millrace.broker.internal.protocol;

/** Counts since the broker started. */
final class TrafficCounters {
    long connectionsAccepted;
    long connectionsRefused;
    long messagesReceived;
    long messagesSent;
    long bytesReceived;
    long bytesSent;
}
