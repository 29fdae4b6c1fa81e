package dev.millrace.server.internal.integrations;

import dev.millrace.core.internal.destination.Target.Pass;
import dev.millrace.integrations.internal.store.IntegrationCommand.AddJob;
import dev.millrace.integrations.internal.store.IntegrationCommand.AdvanceJob;
import dev.millrace.integrations.internal.store.IntegrationCommand.DeleteJob;
import dev.millrace.integrations.internal.store.IntegrationCommand.EndJob;
import dev.millrace.integrations.internal.store.IntegrationCommand.JobCommand;
import dev.millrace.integrations.internal.store.IntegrationCommand.RebaseJobs;
import dev.millrace.integrations.internal.store.IntegrationCommand.ReopenJob;
import dev.millrace.integrations.internal.store.Job;
import dev.millrace.integrations.internal.store.JobTally;
import dev.millrace.server.internal.store.ControlStore;
import java.util.List;

/** Replays and retries in the control store. */
final class JobTable {
    private static final String REBASE = "UPDATE integration_jobs SET base_position = position, base_tally = tally";

    private JobTable() {}

    static List<Job> of(String id, ControlStore store) {
        return store.query(
                "SELECT * FROM integration_jobs WHERE integration = ? ORDER BY rowid",
                row -> new Job(
                        row.getString("cursor_id"),
                        Pass.valueOf(row.getString("pass")),
                        row.getString("until"),
                        new Job.Mark(row.getString("base_position"), JobTally.parse(row.getString("base_tally"))),
                        new Job.Mark(row.getString("position"), JobTally.parse(row.getString("tally"))),
                        row.getObject("ended") == null ? null : row.getLong("ended")),
                id);
    }

    static void apply(JobCommand command, ControlStore.Writer writer) {
        if (command instanceof AddJob add) {
            writer.update("""
                    INSERT INTO integration_jobs (cursor_id, integration, pass, position, base_position, until)
                    VALUES (?1, ?2, ?3, ?4, ?4, ?5)""", add.cursorId(), add.id(), add.pass().name(), add.position(), add.until());
        } else if (command instanceof AdvanceJob advance) {
            Job.Mark latest = advance.latest();
            writer.update(
                    "UPDATE integration_jobs SET position = ?, tally = ? WHERE cursor_id = ?",
                    latest.position(),
                    latest.tally().stored(),
                    advance.cursorId());
            if (!advance.cursorMoved()) {
                writer.update(REBASE + " WHERE cursor_id = ?", advance.cursorId());
            }
        } else if (command instanceof EndJob end) {
            writer.update("UPDATE integration_jobs SET ended = ? WHERE cursor_id = ?", end.millis(), end.cursorId());
        } else if (command instanceof ReopenJob reopen) {
            writer.update("""
                    UPDATE integration_jobs SET ended = NULL, position = base_position, tally = base_tally
                    WHERE cursor_id = ?""", reopen.cursorId());
        } else if (command instanceof DeleteJob delete) {
            writer.update("DELETE FROM integration_jobs WHERE cursor_id = ?", delete.cursorId());
        } else {
            String id = ((RebaseJobs) command).id();
            writer.update("DELETE FROM integration_jobs WHERE integration = ? AND ended IS NOT NULL", id);
            writer.update(REBASE + " WHERE integration = ?", id);
        }
    }
}
