package dev.millrace.sql.internal;

import dev.millrace.core.internal.Recent;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.core.internal.record.Payload;
import dev.millrace.sql.internal.database.Fault;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a destination's earlier batches have shown, for judging a record that comes without neighbours. */
final class Precedents {
    private static final int MAX_VERDICTS = 256;
    private static final int MAX_PAYLOAD_BYTES = 16 << 10;

    private final Map<String, Fault> verdicts = Recent.map(MAX_VERDICTS);
    private volatile @Nullable DataRecord good;

    void wasWritten(DataRecord record) {
        if (record.entry() instanceof Message message && message.payload().length <= MAX_PAYLOAD_BYTES) {
            good = record;
        }
    }

    /** A message that went well, under this one's id and time so that it is not refused as a duplicate. */
    Optional<DataRecord> standInFor(DataRecord record) {
        DataRecord known = good;
        if (known == null || !(record.entry() instanceof Message suspect)) {
            return Optional.empty();
        }
        Message model = (Message) known.entry();
        Message message = new Message(
                suspect.id(),
                suspect.time(),
                model.node(),
                model.client(),
                model.topic(),
                model.payload(),
                model.qos(),
                model.retain(),
                model.properties(),
                model.provenance(),
                suspect.position());
        return Optional.of(new StandIn(message, record.index(), record.time(), known));
    }

    private record StandIn(Entry entry, int index, Instant time, DataRecord model) implements DataRecord {
        @Override
        public Payload payload() {
            return model.payload();
        }

        @Override
        public @Nullable Payload item() {
            return model.item();
        }

        @Override
        public @Nullable Payload columns() {
            return model.columns();
        }

        @Override
        public Payload content() {
            return model.content();
        }

        @Override
        public List<@Nullable Object> key() {
            return model.key();
        }
    }

    synchronized void wasToBlame(DataRecord record, Fault fault) {
        verdicts.put(record.id(), fault);
    }

    /** A record that is tried again comes alone. */
    synchronized boolean isToBlame(DataRecord record, Fault fault) {
        return fault.equals(verdicts.get(record.id()));
    }
}
