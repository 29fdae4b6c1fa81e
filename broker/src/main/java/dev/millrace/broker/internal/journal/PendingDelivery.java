package dev.millrace.broker.internal.journal;

/** A message that is owed to one subscriber, with the QoS, retain flag and identifiers that it goes out with. */
public record PendingDelivery(Locator message, int qos, boolean retain, int[] subscriptionIds) {
    public static final int[] NO_IDS = {};

    public long id() {
        return message.id();
    }
}
