package dev.millrace.devices.internal.sparkplug;

import dev.millrace.devices.internal.format.DeviceNames;
import dev.millrace.devices.internal.format.ReadingValue;
import java.math.BigInteger;
import java.time.Instant;
import java.util.EnumSet;
import java.util.Set;
import org.eclipse.tahu.protobuf.SparkplugBProto.DataType;
import org.eclipse.tahu.protobuf.SparkplugBProto.Payload.Metric;
import org.eclipse.tahu.protobuf.SparkplugBProto.Payload.PropertySet;
import org.eclipse.tahu.protobuf.SparkplugBProto.Payload.PropertyValue;
import org.jspecify.annotations.Nullable;

/** Reads values out of Sparkplug's protobuf. */
final class MetricValues {
    static final Set<DataType> SCALARS = EnumSet.range(DataType.Int8, DataType.UUID);

    private static final Set<DataType> TEXTS = EnumSet.of(DataType.String, DataType.Text, DataType.UUID);
    private static final long EARLIEST = Instant.parse("2000-01-01T00:00:00Z").toEpochMilli();
    private static final long LATEST = Instant.parse("2200-01-01T00:00:00Z").toEpochMilli();

    private static final int BAD_QUALITY = 0;
    private static final int STALE_QUALITY = 500;

    private MetricValues() {}

    /** A clock that was never set says 1970, and is passed over. */
    static long time(long timestamp, long fallback) {
        return timestamp >= EARLIEST && timestamp < LATEST ? timestamp : fallback;
    }

    static @Nullable String unit(Metric metric) {
        String unit = property(metric, "engUnit").getStringValue();
        return unit.isBlank() ? null : DeviceNames.checked(unit);
    }

    /** A node that has lost its sensor goes on sending a value, often zero, and says so only here. */
    static boolean isDisowned(Metric metric) {
        PropertyValue quality = property(metric, "Quality");
        return quality.hasIntValue()
                && (quality.getIntValue() == BAD_QUALITY || quality.getIntValue() == STALE_QUALITY);
    }

    private static PropertyValue property(Metric metric, String key) {
        PropertySet properties = metric.getProperties();
        int index = properties.getKeysList().indexOf(key);
        return index < 0 || index >= properties.getValuesCount()
                ? PropertyValue.getDefaultInstance()
                : properties.getValues(index);
    }

    /** @param type a scalar one, from the birth, since data need not repeat it */
    static @Nullable ReadingValue value(Metric metric, DataType type) {
        if (metric.getIsNull()) {
            return null;
        }
        return switch (metric.getValueCase()) {
            case INT_VALUE -> integer(metric.getIntValue(), type);
            case LONG_VALUE -> integer(metric.getLongValue(), type);
            // By way of its decimal form, or 21.3 would be recorded as 21.299999237060547.
            case FLOAT_VALUE -> ReadingValue.of(Double.parseDouble(Float.toString(metric.getFloatValue())));
            case DOUBLE_VALUE -> ReadingValue.of(metric.getDoubleValue());
            case BOOLEAN_VALUE -> ReadingValue.of(metric.getBooleanValue());
            case STRING_VALUE ->
                TEXTS.contains(type)
                        ? ReadingValue.ofText(metric.getStringValue())
                        : ReadingValue.parse(metric.getStringValue());
            default -> null;
        };
    }

    /** The wire has only unsigned fields, and senders differ in how far they extend a sign, so the type decides. */
    private static @Nullable ReadingValue integer(long bits, DataType type) {
        return switch (type) {
            case Int8 -> ReadingValue.of((byte) bits);
            case Int16 -> ReadingValue.of((short) bits);
            case Int32 -> ReadingValue.of((int) bits);
            case UInt8, UInt16, UInt32 -> ReadingValue.of((double) (bits & 0xFFFF_FFFFL));
            case UInt64 -> ReadingValue.of(new BigInteger(Long.toUnsignedString(bits)));
            case DateTime ->
                new ReadingValue((double) bits, Instant.ofEpochMilli(bits).toString());
            default -> ReadingValue.of(BigInteger.valueOf(bits));
        };
    }
}
