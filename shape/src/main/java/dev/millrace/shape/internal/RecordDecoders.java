package dev.millrace.shape.internal;

import dev.millrace.core.internal.Once;
import dev.millrace.core.internal.connector.RunOptions.Format;
import dev.millrace.core.internal.destination.TargetRequest;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.record.FormatSettings;
import dev.millrace.core.internal.record.RecordDecoder;
import dev.millrace.core.internal.record.ShapeSettings;
import dev.millrace.core.internal.settings.Fields;
import java.util.List;
import java.util.function.Supplier;
import tools.jackson.databind.node.JsonNodeFactory;

/** Chooses an integration's decoder. One that shapes nothing loads no expression and no format. */
public final class RecordDecoders {
    private RecordDecoders() {}

    /** For settings that were checked when they were saved. A source's URI can ask for text as well. */
    public static RecordDecoder of(TargetRequest request, Format ofSource) {
        return of(request, ofSource, Fields.of(JsonNodeFactory.instance.objectNode()));
    }

    /** Throws an error that points at the field at fault among these. */
    public static RecordDecoder of(TargetRequest request, Format ofSource, Fields fields) {
        boolean text = request.shape().format().name() == FormatSettings.Name.TEXT;
        PayloadDecoder plain = new PayloadDecoder(text ? Format.TEXT : ofSource);
        return request.shape().shapes() ? new ShapingDecoder(request, plain, fields) : plain;
    }

    /** Makes the decoder at the first entry, and again at the next if that failed. */
    public static RecordDecoder deferred(ShapeSettings shape, Supplier<RecordDecoder> maker) {
        Supplier<RecordDecoder> decoder = new Once<>(maker);
        return new RecordDecoder() {
            @Override
            public int decode(Entry entry, List<DataRecord> records) {
                return decoder.get().decode(entry, records);
            }

            @Override
            public int decode(Entry entry, List<DataRecord> records, Drops drops) {
                return decoder.get().decode(entry, records, drops);
            }

            @Override
            public boolean expands() {
                return shape.format().isDecodedFirst();
            }
        };
    }
}
