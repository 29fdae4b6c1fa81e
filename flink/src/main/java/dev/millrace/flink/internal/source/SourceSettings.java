package dev.millrace.flink.internal.source;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.connectors.mqtt.internal.client.SubscribeRequest;
import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.message.TopicFilter;
import dev.millrace.flink.internal.ClientSettings;
import dev.millrace.flink.internal.Options;
import java.io.Serializable;
import org.apache.flink.configuration.ReadableConfig;

/**
 * A source's options, found valid.
 *
 * @param filter as it is subscribed to, so with the shared group's prefix
 */
public record SourceSettings(ClientSettings client, String filter, boolean includeTopic, long blockMillis)
        implements Serializable {
    private static final String SHARED = "$share/";

    public static SourceSettings of(ReadableConfig values) {
        Options options = new Options(values);
        String filter = options.required(Options.TOPIC);
        String group = options.optional(Options.SHARED_GROUP);
        if (group != null) {
            // [MQTT-4.8.2-2]
            if (!TopicFilter.isTopic(group) || group.contains("/")) {
                throw Options.invalid(Options.SHARED_GROUP, "must be a name without /, + or #, not " + quote(group));
            }
            if (filter.startsWith(SHARED)) {
                throw Options.invalid(Options.SHARED_GROUP, "cannot be set for a topic that starts with " + SHARED);
            }
            filter = SHARED + group + '/' + filter;
        }
        long block = values.get(Options.BLOCK_MS);
        SourceSettings settings = new SourceSettings(
                ClientSettings.of(values, "millrace-mqtt-source"),
                filter,
                values.get(Options.INCLUDE_TOPIC),
                block > 0 ? block : Options.BLOCK_MS.defaultValue());
        try {
            TopicFilter.parse(settings.subscription().topicFilter());
        } catch (InvalidInputException e) {
            throw Options.invalid(Options.TOPIC, "is wrong: " + e.getMessage());
        }
        return settings;
    }

    boolean isShared() {
        return filter.startsWith(SHARED);
    }

    SubscribeRequest subscription() {
        return new SubscribeRequest(filter, client.qos(), false);
    }
}
