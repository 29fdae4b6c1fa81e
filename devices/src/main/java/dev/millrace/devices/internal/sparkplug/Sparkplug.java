package dev.millrace.devices.internal.sparkplug;

import dev.millrace.core.internal.Recent;
import dev.millrace.devices.internal.format.Description;
import dev.millrace.devices.internal.format.Description.Identity;
import dev.millrace.devices.internal.format.Description.Route;
import dev.millrace.devices.internal.format.DeviceNames;
import dev.millrace.devices.internal.format.Findings;
import dev.millrace.devices.internal.format.Findings.Counter;
import dev.millrace.devices.internal.format.Format;
import dev.millrace.devices.internal.format.Incoming;
import dev.millrace.devices.internal.format.ReadingDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.eclipse.tahu.protobuf.SparkplugBProto.Payload;
import org.jspecify.annotations.Nullable;

/** Sparkplug B. An edge node and each device behind it are devices, and a birth is the config. */
public final class Sparkplug implements Format {
    private static final String BIRTH = "BIRTH";
    private static final String DATA = "DATA";
    private static final String DEATH = "DEATH";
    private static final int MAX_SESSIONS = 50_000;
    private static final Birth UNBORN = new Birth("{}", "");

    private final Map<String, EdgeNode> nodes = Recent.map(MAX_SESSIONS);

    public static boolean isItsTopic(String topic) {
        return topic.startsWith(SparkplugAddress.NAMESPACE);
    }

    @Override
    public String name() {
        return "sparkplug";
    }

    @Override
    public boolean configsAreTransient() {
        return true;
    }

    @Override
    public boolean announcesOn(String topic) {
        return topic.contains(BIRTH) && SparkplugAddress.parse(topic, BIRTH) != null;
    }

    @Override
    public @Nullable Announcement announcement(Incoming incoming) {
        // An empty message clears a retained one, and is no birth.
        return incoming.payload().length == 0
                ? null
                : new Announcement(incoming.topic(), Birth.config(SparkplugPayloads.parse(incoming)));
    }

    @Override
    public Description describe(String birthTopic, String config) {
        SparkplugAddress address = Objects.requireNonNull(SparkplugAddress.parse(birthTopic, BIRTH));
        Birth birth = new Birth(config, address.topic(DATA));
        List<Route> routes = new ArrayList<>();
        routes.add(new Route(birthTopic, BIRTH, (incoming, report) -> born(address, birth, incoming, report)));
        routes.add(new Route(address.topic(DATA), DATA, data(address, birth)));
        routes.add(new Route(address.edgeNode().topic(DEATH), DEATH, (incoming, report) -> {
            if (node(address).diesBy(SparkplugPayloads.parseNodeDeath(incoming))) {
                report.online(DEATH, false);
            }
        }));
        if (address.device() != null) {
            routes.add(new Route(address.topic(DEATH), DEATH, (incoming, report) -> {
                read(address, UNBORN, SparkplugPayloads.parse(incoming), incoming, report);
                report.online(DEATH, false);
            }));
        }
        Identity identity = new Identity(DeviceNames.deviceId(name(), address.path()), address.name(), null, null);
        return new Description(identity, birth.entities(), routes);
    }

    /** Data from a node whose birth we never saw gives no readings, but shows that the node is there. */
    @Override
    public @Nullable Recognised recognise(String topic) {
        SparkplugAddress address = SparkplugAddress.parse(topic, DATA);
        return address == null
                ? null
                : new Recognised(DeviceNames.deviceId(name(), address.path()), address.name(), data(address, UNBORN));
    }

    private void born(SparkplugAddress address, Birth birth, Incoming incoming, Findings report) {
        if (incoming.payload().length == 0) {
            return;
        }
        Payload payload = SparkplugPayloads.parse(incoming);
        if (address.device() == null) {
            node(address).born(payload);
        }
        report.online(DEATH, true);
        read(address, birth, payload, incoming, report);
    }

    private ReadingDecoder data(SparkplugAddress address, Birth birth) {
        return (incoming, report) -> read(address, birth, SparkplugPayloads.parse(incoming), incoming, report);
    }

    private void read(SparkplugAddress address, Birth birth, Payload payload, Incoming incoming, Findings report) {
        EdgeNode node = node(address);
        boolean gap = !node.follows(payload);
        if (gap) {
            report.count(Counter.SEQUENCE_GAPS);
        }
        int unknown = birth.read(payload, incoming.time(), report);
        if (!payload.getBody().isEmpty()) {
            report.unreadField("body");
        }
        if (gap || unknown > 0) {
            node.askForRebirth(incoming.time(), report);
        }
    }

    private EdgeNode node(SparkplugAddress address) {
        SparkplugAddress node = address.edgeNode();
        return nodes.computeIfAbsent(node.path(), path -> new EdgeNode(node));
    }
}
