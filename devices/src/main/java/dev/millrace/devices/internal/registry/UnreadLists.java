package dev.millrace.devices.internal.registry;

import static dev.millrace.core.internal.Printable.cut;

import dev.millrace.core.internal.Recent;
import dev.millrace.devices.internal.format.DeviceNames;
import dev.millrace.devices.internal.registry.DeviceView.UnreadView;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** What devices have lately sent that gave no reading. It is only shown, and is not stored. */
final class UnreadLists {
    private static final int MAX_DEVICES = 500;
    private static final int MAX_OF_DEVICE = 20;

    private final Map<String, Map<String, UnreadView>> byDevice = Recent.map(MAX_DEVICES);

    void add(String deviceId, String topic, String what, String reason, long time) {
        String shortTopic = cut(topic, DeviceNames.MAX_CHARACTERS);
        String shortWhat = cut(what, DeviceNames.MAX_CHARACTERS);
        byDevice.computeIfAbsent(deviceId, first -> Recent.map(MAX_OF_DEVICE))
                .compute(
                        shortTopic + '\0' + shortWhat,
                        (key, last) -> new UnreadView(
                                shortTopic,
                                shortWhat.isEmpty() ? null : shortWhat,
                                cut(reason, DeviceNames.MAX_CHARACTERS),
                                last == null ? 1 : last.count() + 1,
                                Instant.ofEpochMilli(time)));
    }

    List<UnreadView> of(String deviceId) {
        return byDevice.getOrDefault(deviceId, Map.of()).values().stream()
                .sorted(Comparator.comparing(UnreadView::topic).thenComparing(view -> String.valueOf(view.what())))
                .toList();
    }

    void forget(String deviceId) {
        byDevice.remove(deviceId);
    }
}
