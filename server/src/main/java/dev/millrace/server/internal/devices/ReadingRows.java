package dev.millrace.server.internal.devices;

import dev.millrace.broker.internal.feed.LogFeed;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.devices.internal.Discovery;
import dev.millrace.devices.internal.Readings;
import dev.millrace.devices.internal.registry.DeviceReading;
import dev.millrace.sql.internal.history.HistoryRows;
import dev.millrace.sql.internal.history.MissingReadings;
import dev.millrace.sql.internal.schema.BuiltInTables;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.ObjIntConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The table {@code readings}. */
final class ReadingRows extends HistoryRows {
    private final Discovery discovery;
    private final Supplier<LogFeed> wholeLog;

    ReadingRows(Discovery discovery, Supplier<LogFeed> wholeLog) {
        super(BuiltInTables.READINGS, mapping(discovery.readings()));
        this.discovery = discovery;
        this.wholeLog = wholeLog;
    }

    private static BiConsumer<DataRecord, List<@Nullable Object[]>> mapping(Readings readings) {
        return (record, rows) -> {
            if (record.entry() instanceof Message message) {
                addRows(readings, message, rows);
            }
        };
    }

    private static void addRows(Readings readings, Message message, List<@Nullable Object[]> rows) {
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

    /** A replay is elsewhere in the log, and a shared reader would load the registry again at each turn. */
    @Override
    public HistoryRows forReplay(ObjIntConsumer<DataRecord> added) {
        Readings readings = discovery.readings();
        LogRanks ranks = new LogRanks(wholeLog, message -> {
            List<@Nullable Object[]> rows = new ArrayList<>();
            addRows(readings, message, rows);
            return rows;
        });
        return new MissingReadings(ranks, added);
    }
}
