package dev.millrace.sql.internal;

import dev.millrace.core.internal.destination.Delivery;
import dev.millrace.core.internal.destination.JobRules;
import dev.millrace.core.internal.pipeline.Receipts;
import dev.millrace.core.internal.record.DataRecord;
import dev.millrace.sql.internal.database.Fault;
import dev.millrace.sql.internal.database.Session;
import dev.millrace.sql.internal.schema.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;

/** The rows of a replay or a retry: those of its integration, under the job's rules. */
public final class JobRows implements Rows {
    private final Rows rows;
    private final String integration;
    private final JobRules rules;
    private final SqlWriter destination;

    public JobRows(Rows rows, String integration, JobRules rules, SqlWriter destination) {
        this.rows = rows.forJob(rules);
        this.integration = integration;
        this.rules = rules;
        this.destination = destination;
    }

    @Override
    public List<TableName> tables() {
        return rows.tables();
    }

    @Override
    public void check(Session session) throws SQLException {
        rows.check(session);
    }

    @Override
    public void open(Session session) throws SQLException {
        rows.open(session);
    }

    /** The rules go by one batch for each transaction. */
    @Override
    public boolean prepares() {
        return true;
    }

    @Override
    public void prepare(Session session, List<DataRecord> records) throws SQLException {
        rows.prepare(session, records);
    }

    @Override
    public void closed() {
        rows.closed();
    }

    @Override
    public void finished() {
        rows.finished();
    }

    @Override
    public void write(Session session, List<DataRecord> records) throws SQLException {
        rows.lock(session);
        // A commit that was never answered, or one by a copy of this node, may be writing the same records.
        session.lock("the replays and retries of " + integration);
        Predicate<DataRecord> expired = rows.expired(session);
        List<DataRecord> admitted = new ArrayList<>();
        for (DataRecord record : withReceipts(session, receipts -> rules.admit(records, receipts))) {
            if (record.fault() == null && expired.test(record) && !rules.isLetter(record)) {
                rules.added(record, 0);
            } else {
                admitted.add(record);
            }
        }
        if (!admitted.isEmpty()) {
            rows.write(session, admitted);
        }
    }

    @Override
    public void refused(Session session, DataRecord record, Fault fault) throws SQLException {
        rows.refused(session, record, fault);
    }

    @Override
    public void committing(Session session, List<DataRecord> taken) throws SQLException {
        withReceipts(session, receipts -> {
            rules.committing(taken, receipts);
            return taken;
        });
    }

    private <T> T withReceipts(Session session, Function<Receipts, T> work) throws SQLException {
        return destination.delivery() == Delivery.EXACTLY_ONCE
                ? StoredReceipts.in(session, work)
                : work.apply(Receipts.NONE);
    }
}
