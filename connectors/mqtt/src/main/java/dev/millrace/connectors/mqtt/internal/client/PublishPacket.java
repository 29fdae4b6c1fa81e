package dev.millrace.connectors.mqtt.internal.client;

import dev.millrace.core.internal.message.MessageProperties;

/**
 * What a PUBLISH carries.
 *
 * @param properties left out under MQTT 3.1.1
 */
public record PublishPacket(String topic, byte[] payload, int qos, boolean retain, MessageProperties properties) {}
