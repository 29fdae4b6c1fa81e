package dev.millrace.devices.internal.registry;

import dev.millrace.core.internal.message.FilterSet;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The topics and filters that a device's configs name, or that its data has come on.
 *
 * @param data those that it is read from
 * @param configs those that it is announced on, and not read from
 * @param shared other devices' that overlap any of them
 */
public record DeviceTopics(List<String> data, List<String> configs, List<String> shared) {
    public static final DeviceTopics NONE = new DeviceTopics(List.of(), List.of(), List.of());

    static DeviceTopics of(Known device, Collection<Known> all) {
        Set<String> data = data(device).collect(Collectors.toCollection(TreeSet::new));
        List<String> configs = configs(device)
                .filter(topic -> !data.contains(topic))
                .distinct()
                .sorted()
                .toList();
        FilterSet own = new FilterSet(every(device).toList());
        return new DeviceTopics(
                List.copyOf(data),
                configs,
                all.stream()
                        .filter(other -> !other.id.equals(device.id))
                        .flatMap(DeviceTopics::every)
                        .filter(own::overlaps)
                        .distinct()
                        .sorted()
                        .toList());
    }

    /** Whether the device is read from, or announced on, a topic that the filters match. */
    static boolean meets(Known device, FilterSet filters) {
        return every(device).anyMatch(filters::overlaps);
    }

    private static Stream<String> every(Known device) {
        return Stream.concat(data(device), configs(device));
    }

    private static Stream<String> data(Known device) {
        return Stream.concat(
                device.readers().stream().map(TopicReader::topic),
                device.learned.values().stream().map(entity -> entity.origin().topic()));
    }

    private static Stream<String> configs(Known device) {
        return device.configs.values().stream()
                .map(described -> described.config().origin().topic());
    }
}
