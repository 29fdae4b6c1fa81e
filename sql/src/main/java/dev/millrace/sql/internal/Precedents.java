package dev.millrace.sql.internal;

import dev.millrace.core.internal.Recent;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.message.Message;
import dev.millrace.sql.internal.database.Fault;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a destination's earlier batches have shown, for judging an entry that comes without neighbours. */
final class Precedents {
    private static final int MAX_VERDICTS = 256;
    private static final int MAX_PAYLOAD_BYTES = 16 << 10;

    private final Map<String, Fault> verdicts = Recent.map(MAX_VERDICTS);
    private volatile @Nullable Message good;

    void wasWritten(Entry entry) {
        if (entry instanceof Message message && message.payload().length <= MAX_PAYLOAD_BYTES) {
            good = message;
        }
    }

    /** A message that went well, under this one's id and time so that it is not refused as a duplicate. */
    Optional<Entry> standInFor(Entry entry) {
        Message model = good;
        if (model == null || !(entry instanceof Message)) {
            return Optional.empty();
        }
        return Optional.of(new Message(
                entry.id(),
                entry.time(),
                model.node(),
                model.client(),
                model.topic(),
                model.payload(),
                model.qos(),
                model.retain(),
                model.properties(),
                model.provenance(),
                entry.position()));
    }

    synchronized void wasToBlame(Entry entry, Fault fault) {
        verdicts.put(entry.id(), fault);
    }

    /** An entry that is tried again comes alone. */
    synchronized boolean isToBlame(Entry entry, Fault fault) {
        return fault.equals(verdicts.get(entry.id()));
    }
}
