package dev.millrace.devices.internal.format;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.message.TopicFilter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one config says of a device. A device may have many configs. */
public record Description(Identity identity, List<Entity> entities, List<Route> routes) {
    /** What is null is left to the device's other configs. */
    public record Identity(
            String id,
            @Nullable String name,
            @Nullable String manufacturer,
            @Nullable String model) {}

    /**
     * Something that the device measures or reports.
     *
     * @param key tells it apart from the device's other entities, whose names may be the same
     * @param problem why it can give no readings
     * @param formerKey the key that it had if it was once announced without an id, whose series it continues
     */
    public record Entity(
            String key,
            String name,
            @Nullable String unit,
            String topic,
            @Nullable String problem,
            @Nullable String formerKey) {
        public Entity(String key, String name, @Nullable String unit, String topic, @Nullable String problem) {
            this(key, name, unit, topic, problem, null);
        }
    }

    /**
     * Of a device's routes with the same topic and key, only the first is used, so configs may repeat them.
     *
     * @param filter the topic parsed, where its {@code +} and {@code #} are wildcards
     * @param supplements whether its messages add to the config, so that only the config's login may send them
     */
    public record Route(
            String topic,
            String key,
            ReadingDecoder decoder,
            @Nullable TopicFilter filter,
            boolean supplements) {
        private static final String UNREAD = "unread";

        public Route(String topic, String key, ReadingDecoder decoder) {
            this(topic, key, decoder, null);
        }

        public Route(String topic, String key, ReadingDecoder decoder, @Nullable TopicFilter filter) {
            this(topic, key, decoder, filter, false);
        }

        public static Route supplement(String topic, String key, ReadingDecoder decoder) {
            return new Route(topic, key, decoder, null, true);
        }

        /** For a topic whose messages are only counted, unless another of the device's routes reads them. */
        public static Route unread(String topic, String what, String reason) {
            return new Route(topic, UNREAD, (incoming, report) -> report.unread(what, reason));
        }

        public boolean reads() {
            return !key.equals(UNREAD);
        }

        /** For a topic that may hold wildcards, which must be {@link #isNarrow}. */
        public static Route matching(String filter, String key, ReadingDecoder decoder) {
            if (!isNarrow(filter)) {
                throw new InvalidInputException(
                        "the topic filter " + quote(filter) + " needs a level that is no wildcard");
            }
            return new Route(filter, key, decoder, TopicFilter.isTopic(filter) ? null : TopicFilter.parse(filter));
        }

        /** False for such as {@code #}, which would make every other device's messages into this one's readings. */
        public static boolean isNarrow(String filter) {
            return TopicFilter.isTopic(filter)
                    || TopicFilter.levelsOf(filter).stream().anyMatch(TopicFilter::isTopic);
        }
    }
}
