package dev.millrace.integrations.internal;

import dev.millrace.core.internal.pipeline.EntryFeed;
import dev.millrace.integrations.internal.store.LetterKey;
import org.jspecify.annotations.Nullable;

/** An integration's live flow, as its replays and retries see it. Any thread may ask. */
interface LiveFlow {
    /** Null if the integration reads another system. */
    @Nullable
    EntryFeed feed();

    /** Has it go on from its destination's cursor. */
    void reconnect();

    /** Whether it is still committing the batch that made this letter. */
    boolean isCommitting(LetterKey letter);
}
