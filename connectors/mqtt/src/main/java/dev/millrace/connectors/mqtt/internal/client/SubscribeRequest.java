package dev.millrace.connectors.mqtt.internal.client;

/**
 * What a SUBSCRIBE asks for.
 *
 * @param mirror under MQTT 5, keep the retain flag of live messages, and ask for stored ones only if the session does
 *     not have this subscription yet
 */
public record SubscribeRequest(String filter, int qos, boolean mirror) {
    private static final String SHARED = "$share/";

    /** The filter that topics are matched against, which for a shared subscription follows the group's name. */
    public String topicFilter() {
        int groupEnd = filter.indexOf('/', SHARED.length());
        if (!filter.startsWith(SHARED)) {
            return filter;
        }
        return groupEnd < 0 ? "" : filter.substring(groupEnd + 1);
    }
}
