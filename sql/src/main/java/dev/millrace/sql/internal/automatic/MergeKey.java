package dev.millrace.sql.internal.automatic;

import dev.millrace.core.internal.Storable;
import dev.millrace.core.internal.message.Message;
import dev.millrace.core.internal.message.Provenance;

/** What a message is known by when it is delivered again. */
record MergeKey(String source, String id) {
    /** For what another node forwarded, whose id is unique by itself. */
    private static final String MILLRACE = "millrace";

    static MergeKey of(Message message) {
        Provenance provenance = message.provenance();
        return provenance == null
                ? new MergeKey(MILLRACE, Storable.text(message.id()))
                : new MergeKey(Storable.text(provenance.source()), Storable.text(provenance.id()));
    }
}
