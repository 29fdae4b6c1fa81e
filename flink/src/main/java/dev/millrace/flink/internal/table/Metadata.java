package dev.millrace.flink.internal.table;

import dev.millrace.connectors.mqtt.internal.client.PublishPacket;
import java.util.Locale;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.DataType;

/** The metadata columns that can be read. */
enum Metadata {
    TOPIC,
    QOS,
    RETAIN;

    static Metadata of(String key) {
        return valueOf(key.toUpperCase(Locale.ROOT));
    }

    String key() {
        return name().toLowerCase(Locale.ROOT);
    }

    DataType type() {
        return switch (this) {
            case TOPIC -> DataTypes.STRING();
            case QOS -> DataTypes.INT();
            case RETAIN -> DataTypes.BOOLEAN();
        };
    }

    Object read(PublishPacket message) {
        return switch (this) {
            case TOPIC -> StringData.fromString(message.topic());
            case QOS -> message.qos();
            case RETAIN -> message.retain();
        };
    }
}
