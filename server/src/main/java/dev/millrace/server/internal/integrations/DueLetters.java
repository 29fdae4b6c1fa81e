package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.pipeline.Weight;
import dev.millrace.server.internal.store.ControlStore;
import java.util.List;

/** The dead letters of one integration that a retry has yet to try, each with its turn. */
final class DueLetters {
    private static final int WEIGHED_AT_A_TIME = 1 << 20;

    private final ControlStore store;
    private final String id;

    record Due(long turn, LetterKey key, long size) {}

    DueLetters(ControlStore store, String id) {
        this.store = store;
        this.id = id;
    }

    /** Each listed letter gets a turn after all that have been given, also one that a retry has in hand. */
    void addAll() {
        store.update(
                "INSERT OR REPLACE INTO due_letters SELECT NULL, integration, sequence FROM dead_letters"
                        + " WHERE integration = ? AND " + DeadLetterStore.LISTED + " ORDER BY sequence",
                id);
    }

    List<Due> next(int most) {
        return store.query(
                "SELECT turn, sequence, time, size FROM due_letters JOIN dead_letters USING (sequence)"
                        + " WHERE due_letters.integration = ? ORDER BY turn LIMIT ?",
                row -> new Due(row.getLong("turn"), DeadLetterStore.key(row), row.getLong("size")),
                id,
                most);
    }

    boolean isEmpty() {
        return next(1).isEmpty();
    }

    /** A retry has committed up to this turn. */
    void tried(long turn) {
        store.update("DELETE FROM due_letters WHERE integration = ? AND turn <= ?", id, turn);
    }

    /** Its {@link Weight}, without loading it whole. */
    long weigh(Due due) {
        Weight weight = new Weight();
        long weighed = 0;
        for (int length = WEIGHED_AT_A_TIME; length == WEIGHED_AT_A_TIME; weighed += length) {
            byte[] piece = store.first(
                            "SELECT substr(" + DeadLetterStore.PAYLOAD + ", ?, ?) FROM dead_letters WHERE sequence = ?",
                            row -> DeadLetterStore.bytes(row, 1),
                            weighed + 1,
                            WEIGHED_AT_A_TIME,
                            due.key().sequence())
                    .orElse(new byte[0]);
            length = piece.length;
            weight.add(piece, 0, length);
        }
        return weight.total() + Weight.ofText(Math.max(0, due.size() - weighed));
    }
}
