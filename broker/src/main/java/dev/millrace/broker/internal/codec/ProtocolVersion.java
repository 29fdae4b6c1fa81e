package dev.millrace.broker.internal.codec;

/** The revisions of MQTT. */
public enum ProtocolVersion {
    V3_1(3),
    V3_1_1(4),
    V5(5);

    private final int level;

    ProtocolVersion(int level) {
        this.level = level;
    }

    /** The number in CONNECT. */
    public int level() {
        return level;
    }
}
