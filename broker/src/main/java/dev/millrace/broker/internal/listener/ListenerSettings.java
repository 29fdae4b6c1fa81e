package dev.millrace.broker.internal.listener;

import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * One port that takes MQTT.
 *
 * @param name what errors call it, best the setting that holds its address
 * @param address port 0 lets the system pick; the wildcard address takes IPv4 and IPv6
 */
public record ListenerSettings(
        String name,
        InetSocketAddress address,
        boolean webSocket,
        @Nullable ServerTlsFiles tls) {}
