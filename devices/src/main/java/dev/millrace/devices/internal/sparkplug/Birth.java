package dev.millrace.devices.internal.sparkplug;

import static dev.millrace.core.internal.Printable.quote;

import dev.millrace.core.internal.InvalidInputException;
import dev.millrace.core.internal.pipeline.BadEntryException;
import dev.millrace.devices.internal.format.Description.Entity;
import dev.millrace.devices.internal.format.DeviceNames;
import dev.millrace.devices.internal.format.Findings;
import dev.millrace.devices.internal.format.Findings.Counter;
import dev.millrace.devices.internal.format.Findings.Sample;
import dev.millrace.devices.internal.format.Incoming;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.eclipse.tahu.protobuf.SparkplugBProto.DataType;
import org.eclipse.tahu.protobuf.SparkplugBProto.Payload;
import org.eclipse.tahu.protobuf.SparkplugBProto.Payload.Metric;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** The metrics that a birth declares. Without their values, so that a rebirth is usually the same config. */
final class Birth {
    static final String SESSION_METRIC = "bdSeq";

    private record Declared(String name, DataType type) {}

    private final Map<String, Declared> byName = new HashMap<>();
    private final Map<Long, Declared> byAlias = new HashMap<>();
    private final Map<String, Entity> entities = new LinkedHashMap<>();

    /** The config to store for a birth, as JSON that a person can compare. */
    static String config(Payload payload) {
        ObjectNode config = JsonNodeFactory.instance.objectNode();
        declare(payload.getMetricsList(), "", config.putArray("metrics"));
        return config.toString();
    }

    private static void declare(List<Metric> metrics, String folder, ArrayNode out) {
        for (Metric metric : metrics) {
            if (metric.getName().isEmpty()) {
                throw new InvalidInputException("every metric in a birth needs a name");
            }
            if (metric.getTemplateValue().getIsDefinition()) {
                continue;
            }
            String name = DeviceNames.checked(folder + metric.getName());
            DataType type = Objects.requireNonNullElse(DataType.forNumber(metric.getDatatype()), DataType.Unknown);
            ObjectNode declared = out.addObject().put("name", name).put("type", type.name());
            if (metric.hasAlias()) {
                declared.put("alias", metric.getAlias());
            }
            String unit = MetricValues.unit(metric);
            if (unit != null) {
                declared.put("unit", unit);
            }
            declare(metric.getTemplateValue().getMetricsList(), name + "/", out);
        }
    }

    Birth(String config, String dataTopic) {
        for (JsonNode metric : Incoming.parseConfig(config).path("metrics")) {
            String name = metric.path("name").asString();
            Declared declared =
                    new Declared(name, DataType.valueOf(metric.path("type").asString()));
            byName.put(name, declared);
            Declared rival =
                    metric.has("alias") ? byAlias.put(metric.path("alias").longValue(), declared) : null;
            if (rival != null && !rival.equals(declared)) {
                throw new InvalidInputException(quote(rival.name()) + " and " + quote(name) + " have the same alias");
            }
            if (!isControl(name) && declared.type() != DataType.Template) {
                String problem = problem(declared.type());
                entities.put(name, new Entity(name, name, DeviceNames.of(metric.path("unit")), dataTopic, problem));
            }
        }
    }

    private static @Nullable String problem(DataType type) {
        return MetricValues.SCALARS.contains(type) ? null : "values of the type " + type + " are not recorded";
    }

    private static boolean isControl(String name) {
        return name.equals(SESSION_METRIC) || name.startsWith("Node Control/") || name.startsWith("Device Control/");
    }

    List<Entity> entities() {
        return List.copyOf(entities.values());
    }

    /** Returns how many of the metrics the birth did not declare. */
    int read(Payload payload, long arrival, Findings report) {
        Sample sample = Sample.at(MetricValues.time(payload.getTimestamp(), arrival));
        return read(payload.getMetricsList(), "", sample, report);
    }

    /** A template's members take their time and flags from it, unless they have their own. */
    private int read(List<Metric> metrics, String folder, Sample outer, Findings report) {
        int unknown = 0;
        for (Metric metric : metrics) {
            Declared declared = !metric.getName().isEmpty()
                    ? byName.get(DeviceNames.checked(folder + metric.getName()))
                    : metric.hasAlias() ? byAlias.get(metric.getAlias()) : null;
            Sample sample = new Sample(
                    MetricValues.time(metric.getTimestamp(), outer.time()),
                    outer.current() && !metric.getIsHistorical(),
                    outer.recorded() && !metric.getIsTransient());
            if (declared == null) {
                if (!metric.getTemplateValue().getIsDefinition()) {
                    unknown++;
                    report.count(Counter.UNKNOWN_ALIASES);
                    String name = metric.getName().isEmpty()
                            ? "alias " + Long.toUnsignedString(metric.getAlias())
                            : folder + metric.getName();
                    report.unread(name, "no birth declares this metric");
                }
            } else if (metric.hasTemplateValue()) {
                unknown += read(metric.getTemplateValue().getMetricsList(), declared.name() + "/", sample, report);
            } else {
                read(metric, declared, sample, report);
            }
        }
        return unknown;
    }

    /** A value that cannot be recorded does not take the message's others with it. */
    private static void read(Metric metric, Declared declared, Sample sample, Findings report) {
        String problem = problem(declared.type());
        if (problem != null) {
            report.unread(declared.name(), problem);
        } else if (MetricValues.isDisowned(metric)) {
            report.unread(declared.name(), "its quality is bad or stale");
        } else {
            try {
                report.declared(declared.name(), MetricValues.value(metric, declared.type()), sample);
            } catch (BadEntryException tooLong) {
                report.failed(declared.name(), String.valueOf(tooLong.getMessage()));
            }
        }
    }
}
