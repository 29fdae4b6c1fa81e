package dev.millrace.connectors.mqtt.internal.client;

/** A message that the broker keeps until it is acknowledged. */
public record ReceivedPublish(PublishPacket publication, Runnable acknowledgement) {
    /** At most once for each delivery. The broker hears of it only when all earlier ones are acknowledged too. */
    public void acknowledge() {
        acknowledgement.run();
    }
}
