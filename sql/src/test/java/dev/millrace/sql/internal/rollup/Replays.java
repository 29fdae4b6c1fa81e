package dev.millrace.sql.internal.rollup;

import dev.millrace.core.internal.destination.JobRules;
import dev.millrace.core.internal.pipeline.Receipts;
import dev.millrace.core.internal.pipeline.Sink;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.sql.internal.JobRows;
import dev.millrace.sql.internal.Rows;
import dev.millrace.sql.internal.SqlWriter;
import java.util.List;

/** The rules of a job that admits every record. */
record Replays(boolean ofLetters) implements JobRules {
    static Sink replay(SqlWriter destination, Rows rows) {
        return destination.sink("replay", new JobRows(rows, "test", new Replays(false), destination));
    }

    static Sink retry(SqlWriter destination, Rows rows) {
        return destination.sink("retry", new JobRows(rows, "test", new Replays(true), destination));
    }

    @Override
    public List<DataRecord> admit(List<DataRecord> records, Receipts receipts) {
        return records;
    }

    @Override
    public boolean isLetter(DataRecord record) {
        return ofLetters;
    }

    @Override
    public void added(DataRecord record, int rows) {}

    @Override
    public void committing(List<DataRecord> taken, Receipts receipts) {}
}
