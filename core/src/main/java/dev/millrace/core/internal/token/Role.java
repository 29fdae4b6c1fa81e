package dev.millrace.core.internal.token;

/** What a token may do. Each role includes those before it. The names are stored, and shown in lower case. */
public enum Role {
    /** Reads the metrics, and nothing else. */
    METRICS,
    /** Reads data and status, but no secret, and changes nothing. */
    VIEWER,
    ADMIN;

    public boolean includes(Role other) {
        return compareTo(other) >= 0;
    }
}
