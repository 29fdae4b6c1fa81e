package dev.millrace.broker.internal.listener;

import io.netty.channel.Channel;

/**
 * The event of a connection that ends because a member of the cluster has failed or changed its role. The client is not
 * at fault, so it is given time to come back before its will is published.
 */
public enum Stranding {
    EVENT;

    @SuppressWarnings("FutureReturnValueIgnored") // Closing cannot fail.
    public static void strand(Channel channel) {
        channel.pipeline().fireUserEventTriggered(EVENT);
        channel.close();
    }
}
