package dev.millrace.flink.internal.table;

import dev.millrace.connectors.mqtt.internal.client.PublishPacket;
import dev.millrace.flink.internal.source.Decoder;
import dev.millrace.flink.internal.source.SessionSource;
import dev.millrace.flink.internal.source.SourceSettings;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.format.DecodingFormat;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.connector.source.abilities.SupportsReadingMetadata;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.types.DataType;
import org.jspecify.annotations.Nullable;

/** Rows are the format's columns, followed by the metadata columns. */
final class MqttTableSource implements ScanTableSource, SupportsReadingMetadata {
    private final SourceSettings settings;
    private final DecodingFormat<DeserializationSchema<RowData>> format;
    private final boolean skipEmpty;
    private final DataType physicalType;
    private final @Nullable Integer parallelism;
    private List<Metadata> metadata = List.of();
    private DataType producedType;

    MqttTableSource(
            SourceSettings settings,
            DecodingFormat<DeserializationSchema<RowData>> format,
            boolean skipEmpty,
            DataType physicalType,
            @Nullable Integer parallelism) {
        this.settings = settings;
        this.format = format;
        this.skipEmpty = skipEmpty;
        this.physicalType = physicalType;
        this.parallelism = parallelism;
        producedType = physicalType;
    }

    @Override
    public ChangelogMode getChangelogMode() {
        return format.getChangelogMode();
    }

    @Override
    public Map<String, DataType> listReadableMetadata() {
        Map<String, DataType> types = new LinkedHashMap<>();
        for (Metadata column : Metadata.values()) {
            types.put(column.key(), column.type());
        }
        return types;
    }

    @Override
    public void applyReadableMetadata(List<String> keys, DataType producedType) {
        this.metadata = keys.stream().map(Metadata::of).toList();
        this.producedType = producedType;
    }

    @Override
    public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
        Decoder<RowData> decoder = new Decoder<>(
                format.createRuntimeDecoder(context, physicalType),
                new Appending(metadata),
                context.createTypeInformation(producedType),
                skipEmpty);
        return SourceProvider.of(new SessionSource<>(settings, decoder), parallelism);
    }

    private record Appending(List<Metadata> columns) implements Decoder.Completion<RowData> {
        @Override
        public RowData apply(RowData row, PublishPacket message) {
            if (columns.isEmpty()) {
                return row;
            }
            GenericRowData values = new GenericRowData(columns.size());
            for (int i = 0; i < columns.size(); i++) {
                values.setField(i, columns.get(i).read(message));
            }
            return new JoinedRowData(row.getRowKind(), row, values);
        }
    }

    @Override
    public DynamicTableSource copy() {
        MqttTableSource copy = new MqttTableSource(settings, format, skipEmpty, physicalType, parallelism);
        copy.metadata = metadata;
        copy.producedType = producedType;
        return copy;
    }

    @Override
    public String asSummaryString() {
        return "MQTT";
    }
}
