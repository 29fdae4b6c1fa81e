package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.destination.JobRules;
import dev.millrace.core.internal.destination.Receipts;
import dev.millrace.core.internal.message.Entry;
import dev.millrace.core.internal.pipeline.RecordBatch;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.core.internal.record.DataRecord;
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
    private final IdentityHashMap<DataRecord, Integer> rowsAdded = new IdentityHashMap<>();
    private final Set<DataRecord> passedOver = Collections.newSetFromMap(new IdentityHashMap<>());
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
    public void commit(RecordBatch batch, Rejections rejections) {
        Set<DataRecord> refused = Collections.newSetFromMap(new IdentityHashMap<>());
        letters =
                source.lettersOf(batch.records().stream().map(DataRecord::entry).toList());
        batchSize = batch.records().size();
        try {
            sink.commit(batch, (record, reason, code) -> {
                rejections.reject(record, reason, code);
                refused.add(record);
            });
            List<DataRecord> taken = new ArrayList<>(batch.records());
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
    public List<DataRecord> admit(List<DataRecord> records, Receipts receipts) {
        List<DataRecord> admitted = source.admit(records, letters, receipts);
        passedOver.addAll(records);
        admitted.forEach(passedOver::remove);
        return admitted;
    }

    @Override
    public void added(DataRecord record, int rows) {
        rowsAdded.put(record, rows);
    }

    @Override
    public void committing(List<DataRecord> taken, Receipts receipts) {
        job.record(tally.plus(tallyOf(taken)), receipts);
        if (!taken.isEmpty()) {
            context.landings().committing(keysOf(taken), job.pass(), receipts);
        }
    }

    private List<LetterKey> keysOf(List<DataRecord> records) {
        return records.stream()
                .map(record -> letters.get(record.entry()))
                .filter(Objects::nonNull)
                .toList();
    }

    private Tally tallyOf(List<DataRecord> taken) {
        long rows = 0;
        long written = 0;
        for (DataRecord record : taken) {
            if (!passedOver.contains(record)) {
                Integer added = rowsAdded.get(record);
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
