package dev.millrace.server.internal.devices;

import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.devices.internal.Discovery;
import dev.millrace.devices.internal.Readings;
import dev.millrace.devices.internal.registry.DeviceReading;
import dev.millrace.sql.internal.Rows;
import dev.millrace.sql.internal.history.HistoryRows;
import dev.millrace.sql.internal.schema.BuiltInTables;
import java.time.Instant;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/** The table {@code readings}. */
final class ReadingRows extends HistoryRows {
    private final Discovery discovery;

    ReadingRows(Discovery discovery) {
        super(BuiltInTables.READINGS, mapping(discovery.readings()));
        this.discovery = discovery;
    }

    private static BiConsumer<DataRecord, List<@Nullable Object[]>> mapping(Readings readings) {
        return (record, rows) -> {
            if (record.entry() instanceof Message message) {
                for (DeviceReading reading : readings.of(message)) {
                    rows.add(new @Nullable Object[] {
                        Instant.ofEpochMilli(reading.time()),
                        reading.deviceId(),
                        reading.device(),
                        reading.entity(),
                        reading.value(),
                        reading.text(),
                        reading.unit()
                    });
                }
            }
        };
    }

    /** A replay is elsewhere in the log, and a shared reader would load the registry again at each turn. */
    @Override
    public Rows forReplay(ObjIntConsumer<DataRecord> added) {
        return new HistoryRows(BuiltInTables.READINGS, mapping(discovery.readings())).forReplay(added);
    }
}
