package dev.millrace.devices.internal.sparkplug;

import dev.millrace.core.internal.message.TopicFilter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An edge node, or a device behind one. */
record SparkplugAddress(String group, String node, @Nullable String device) {
    static final String NAMESPACE = "spBv1.0/";

    /** The address in a topic of that kind (BIRTH, DATA or DEATH); null for any other topic. */
    static @Nullable SparkplugAddress parse(String topic, String kind) {
        if (!topic.startsWith(NAMESPACE)) {
            return null;
        }
        List<String> levels = TopicFilter.levelsOf(topic);
        if (levels.size() == 4 && levels.get(2).equals("N" + kind)) {
            return new SparkplugAddress(levels.get(1), levels.get(3), null);
        }
        return levels.size() == 5 && levels.get(2).equals("D" + kind)
                ? new SparkplugAddress(levels.get(1), levels.get(3), levels.get(4))
                : null;
    }

    SparkplugAddress edgeNode() {
        return new SparkplugAddress(group, node, null);
    }

    String topic(String kind) {
        return NAMESPACE
                + group
                + (device == null ? "/N" + kind + "/" + node : "/D" + kind + "/" + node + "/" + device);
    }

    String path() {
        return group + "/" + node + (device == null ? "" : "/" + device);
    }

    String name() {
        return device == null ? node : device;
    }
}
