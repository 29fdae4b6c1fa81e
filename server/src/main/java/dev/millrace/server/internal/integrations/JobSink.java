package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.destination.JobRules;
import dev.millrace.core.internal.destination.Receipts;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.pipeline.Batch;
import dev.millrace.core.internal.pipeline.Sink;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One connection of a job to its destination. A commit holds the rows, the job's cursor and tally, and a receipt for
 * each dead letter that it lands. The control store hears of all that afterwards or, if it never does, at the next claim.
 */
final class JobSink implements Sink, JobRules {
    private final JobContext context;
    private final JobSource source;
    private final Runnable check;
    private final Sink sink;
    private final IdentityHashMap<Entry, Integer> rowsAdded = new IdentityHashMap<>();
    private final Set<Entry> passedOver = Collections.newSetFromMap(new IdentityHashMap<>());
    private Job job;
    private Tally tally = Tally.NONE;
    private boolean keepsReceipts;
    private Map<Entry, LetterKey> letters = Map.of();
    private int batchSize;

    /** The check brings the control store in line with the destination's receipts. */
    JobSink(Job job, JobContext context, JobSource source, Runnable check, Function<JobRules, Sink> sinks) {
        this.job = job;
        this.context = context;
        this.source = source;
        this.check = check;
        this.sink = sinks.apply(this);
    }

    /** The claim comes first, since it waits for a commit that was never answered. */
    @Override
    public @Nullable String claim(String partition) {
        String position = sink.claim(partition);
        check.run();
        job = context.jobs().find(job.cursorId()).orElse(job);
        keepsReceipts = context.target().keepsReceipts();
        tally = context.target().receipts(job::tallyIn);
        if (!tally.equals(job.latest().tally())) {
            save(position == null ? job.base().position() : position);
        }
        return position;
    }

    @Override
    public void commit(Batch batch, Rejections rejections) {
        Set<Entry> refused = Collections.newSetFromMap(new IdentityHashMap<>());
        letters = source.lettersOf(batch.entries());
        batchSize = batch.entries().size();
        try {
            sink.commit(batch, (entry, reason, code) -> {
                rejections.reject(entry, reason, code);
                refused.add(entry);
            });
            List<Entry> taken = new ArrayList<>(batch.entries());
            taken.removeIf(refused::contains);
            context.landings().committed(keysOf(taken), job.pass(), keepsReceipts);
            tally = tally.plus(tallyOf(taken));
            batch.positions().values().forEach(this::save);
        } finally {
            letters.clear();
            rowsAdded.clear();
            passedOver.clear();
        }
    }

    private void save(String position) {
        context.jobs().advance(job.cursorId(), new Job.Mark(position, tally), keepsReceipts);
    }

    @Override
    public List<Entry> admit(List<Entry> entries, Receipts receipts) {
        List<Entry> admitted = source.admit(entries, letters, receipts);
        passedOver.addAll(entries);
        admitted.forEach(passedOver::remove);
        return admitted;
    }

    @Override
    public void added(Entry entry, int rows) {
        rowsAdded.put(entry, rows);
    }

    @Override
    public void committing(List<Entry> taken, Receipts receipts) {
        job.record(tally.plus(tallyOf(taken)), receipts);
        if (!taken.isEmpty()) {
            context.landings().committing(keysOf(taken), job.pass(), receipts);
        }
    }

    private List<LetterKey> keysOf(List<Entry> entries) {
        return entries.stream().map(letters::get).filter(Objects::nonNull).toList();
    }

    private Tally tallyOf(List<Entry> taken) {
        long rows = 0;
        long written = 0;
        for (Entry entry : taken) {
            if (!passedOver.contains(entry)) {
                Integer added = rowsAdded.get(entry);
                rows += added == null ? 0 : added;
                written += added == null ? 1 : 0;
            }
        }
        long read = (long) batchSize + source.leftOut();
        return new Tally(read, rows, written, read - taken.size());
    }

    @Override
    public void close() {
        sink.close();
    }
}
