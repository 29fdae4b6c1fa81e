package dev.millrace.server.internal.integrations;

import static java.util.Objects.requireNonNull;

import dev.millrace.core.internal.destination.Receipts;
import dev.millrace.core.internal.destination.Target;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.pipeline.Allowance;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.Cursors;
import dev.millrace.core.internal.pipeline.DeadLetter;
import dev.millrace.core.internal.pipeline.Weight;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.server.internal.integrations.DueLetters.Due;
import java.time.Duration;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The dead letters that are due, each in its turn. One that has a receipt is never written again. */
final class RetrySource implements JobSource {
    private static final String PARTITION = "turn";

    /** Where a retry that release 0.1.0 began has the number of the last letter that it landed, with no receipts. */
    private static final String RELEASED_PARTITION = "dead_letters";

    private static final int MAX_LETTERS = 1000;

    /** A letter larger than this is weighed before it is loaded. */
    private static final int LARGE = 256 << 10;

    private final Job job;
    private final JobContext context;
    private final DeadLetterStore letters;
    private final Predicate<Entry> selected;
    private final IdentityHashMap<Entry, LetterKey> keys = new IdentityHashMap<>();
    private @Nullable Allowance memory;
    private boolean resumed;
    private int leftOut;
    private long weighedTurn = -1;
    private long weight;

    RetrySource(Job job, JobContext context, Predicate<Entry> selected) {
        this.job = job;
        this.context = context;
        this.letters = context.letters();
        this.selected = selected;
    }

    @Override
    public void drawOn(Allowance allowance) {
        memory = allowance;
    }

    @Override
    public void resume(Cursors cursors) {
        resumed = false;
        String committed = cursors.claim(PARTITION);
        if (committed != null) {
            letters.due().tried(Long.parseLong(committed));
        }
        String landed = job.until().isEmpty() ? null : cursors.claim(RELEASED_PARTITION);
        if (landed != null) {
            letters.remove(0, Long.parseLong(landed));
        }
        resumed = true;
    }

    @Override
    public Batch poll(int maxEntries, Duration wait) {
        keys.clear();
        leftOut = 0;
        List<Entry> entries = new ArrayList<>();
        long bytes = 0;
        long turn = 0;
        for (Due due : letters.due().next(Math.min(maxEntries, MAX_LETTERS))) {
            boolean large = due.size() > LARGE;
            if (bytes >= Batch.MAX_BYTES || (large && !makeRoom(weigh(due), wait))) {
                break;
            }
            // Null if it has been deleted meanwhile.
            Entry entry = letters.get(due.key().sequence(), Integer.MAX_VALUE)
                    .map(letter -> StoredEntry.fromJson(letter.entry(), letter.payload()))
                    .orElse(null);
            if (entry != null && !large && !makeRoom(Weight.of(entry), wait)) {
                break;
            }
            turn = due.turn();
            bytes += due.size();
            if (entry != null && isStillSelected(entry, due.key())) {
                entries.add(entry);
                keys.put(entry, due.key());
            }
        }
        return turn == 0 ? Batch.EMPTY : new Batch(entries, Map.of(PARTITION, Long.toString(turn)));
    }

    private long weigh(Due due) {
        if (weighedTurn != due.turn()) {
            weight = letters.due().weigh(due);
            weighedTurn = due.turn();
        }
        return weight;
    }

    private boolean makeRoom(long needed, Duration wait) {
        return memory == null || memory.take(needed, wait);
    }

    /** Only a filter that matches gives a topic's levels their names, and only a selected kind has a statement. */
    private boolean isStillSelected(Entry entry, LetterKey key) {
        if (selected.test(entry)) {
            return true;
        }
        letters.refusedAgain(
                key,
                "the integration no longer selects it; put its topic or event back and retry, or delete the letter",
                null);
        leftOut++;
        return false;
    }

    @Override
    public Map<Entry, LetterKey> lettersOf(List<Entry> entries) {
        return keys;
    }

    @Override
    public List<DataRecord> admit(List<DataRecord> records, Map<Entry, LetterKey> known, Receipts receipts) {
        Map<LetterKey, Target.Pass> landed = context.landings()
                .find(
                        records.stream()
                                .map(record -> requireNonNull(known.get(record.entry())))
                                .toList(),
                        receipts);
        return records.stream()
                .filter(record -> !landed.containsKey(known.get(record.entry())))
                .toList();
    }

    @Override
    public int leftOut() {
        return leftOut;
    }

    @Override
    public void keepRefused(DeadLetter letter) {
        letters.refusedAgain(requireNonNull(keys.get(letter.entry())), letter.reason(), letter.code());
    }

    @Override
    public void acknowledge(Batch batch) {
        letters.due().tried(Long.parseLong(requireNonNull(batch.positions().get(PARTITION))));
    }

    @Override
    public boolean isFinished() {
        return resumed && letters.due().isEmpty();
    }

    @Override
    public OptionalLong lag() {
        return OptionalLong.empty();
    }

    @Override
    public void close() {
        resumed = false;
        keys.clear();
    }

    @Override
    public void release() {}
}
