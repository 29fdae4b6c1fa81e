package dev.millrace.server.internal.integrations;

/** The steps that make the integrations' tables in the control store. A step is never changed, only followed by another. */
final class IntegrationSchema {
    private static final String TABLES = """
            CREATE TABLE integrations (
                id TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE, home TEXT NOT NULL, settings TEXT NOT NULL,
                position TEXT NOT NULL, processed INTEGER NOT NULL, errors INTEGER NOT NULL);
            CREATE TABLE integration_jobs (
                cursor_id TEXT PRIMARY KEY, integration TEXT NOT NULL REFERENCES integrations ON DELETE CASCADE,
                pass TEXT NOT NULL, position TEXT NOT NULL, until TEXT NOT NULL);
            CREATE TABLE integration_events (
                sequence INTEGER PRIMARY KEY AUTOINCREMENT,
                integration TEXT NOT NULL REFERENCES integrations ON DELETE CASCADE,
                time INTEGER NOT NULL, type TEXT NOT NULL, message TEXT NOT NULL, code TEXT);
            CREATE INDEX integration_events_in_order ON integration_events (integration, sequence);
            CREATE TABLE dead_letters (
                sequence INTEGER PRIMARY KEY AUTOINCREMENT,
                integration TEXT NOT NULL REFERENCES integrations ON DELETE CASCADE, entry_id TEXT NOT NULL,
                time INTEGER NOT NULL, size INTEGER NOT NULL, code TEXT, reason TEXT NOT NULL, entry TEXT NOT NULL,
                UNIQUE (integration, entry_id));
            CREATE INDEX dead_letters_in_order ON dead_letters (integration, sequence, size);
            CREATE TABLE removed_dead_letters (
                integration TEXT NOT NULL REFERENCES integrations ON DELETE CASCADE, entry_id TEXT NOT NULL,
                PRIMARY KEY (integration, entry_id));
            """;

    private static final String LAST_DELIVERY =
            "ALTER TABLE integrations ADD COLUMN last_delivery TEXT NOT NULL DEFAULT 'AUTO'";

    private static final String STARTS = """
            CREATE TABLE integration_starts (
                integration TEXT NOT NULL REFERENCES integrations ON DELETE CASCADE, source_partition TEXT NOT NULL,
                destination TEXT NOT NULL, position TEXT NOT NULL, floor TEXT,
                PRIMARY KEY (integration, source_partition))""";

    private static final String LETTER_STATES = """
            ALTER TABLE dead_letters ADD COLUMN payload BLOB;
            CREATE TABLE due_letters (
                turn INTEGER PRIMARY KEY AUTOINCREMENT, integration TEXT NOT NULL,
                sequence INTEGER NOT NULL UNIQUE REFERENCES dead_letters ON DELETE CASCADE);
            CREATE INDEX due_letters_in_order ON due_letters (integration, turn);
            CREATE TABLE landed_letters (
                sequence INTEGER PRIMARY KEY REFERENCES dead_letters ON DELETE CASCADE, integration TEXT NOT NULL,
                landed INTEGER NOT NULL, pass TEXT NOT NULL, size INTEGER NOT NULL);
            CREATE INDEX landed_letters_in_order ON landed_letters (integration, landed, size);
            """;

    /** A retry of release 0.1.0 covers the letters up to the number in its until. */
    private static final String JOB_STATES = """
            ALTER TABLE integrations ADD COLUMN jobs_destination TEXT NOT NULL DEFAULT '';
            ALTER TABLE integration_jobs ADD COLUMN tally TEXT NOT NULL DEFAULT '0 0 0 0';
            ALTER TABLE integration_jobs ADD COLUMN base_position TEXT NOT NULL DEFAULT '';
            ALTER TABLE integration_jobs ADD COLUMN base_tally TEXT NOT NULL DEFAULT '0 0 0 0';
            ALTER TABLE integration_jobs ADD COLUMN ended INTEGER;
            UPDATE integration_jobs SET base_position = position;
            INSERT INTO due_letters SELECT NULL, integration, sequence FROM dead_letters JOIN integration_jobs USING (integration)
                WHERE pass = 'RETRY' AND sequence <= CAST(until AS INTEGER) ORDER BY sequence;
            """;

    /** A letter's state has tables of its own, since a column behind a large payload is slow to read. */
    private static final String RECEIPTS = """
            CREATE TABLE receipted_letters (sequence INTEGER PRIMARY KEY REFERENCES dead_letters ON DELETE CASCADE);
            CREATE TABLE spent_receipts (
                integration TEXT NOT NULL REFERENCES integrations ON DELETE CASCADE, entry_id TEXT NOT NULL,
                time INTEGER NOT NULL, PRIMARY KEY (integration, entry_id));
            CREATE INDEX spent_receipts_in_order ON spent_receipts (integration, time);
            """;

    private static final String FILTERED = "ALTER TABLE integrations ADD COLUMN filtered INTEGER NOT NULL DEFAULT 0";

    /** A message's payload is kept once, however many of its records are refused. */
    private static final String SHARED_PAYLOADS = """
            CREATE TABLE split_payloads (
                owner TEXT NOT NULL REFERENCES integrations ON DELETE CASCADE, message TEXT NOT NULL,
                bytes BLOB NOT NULL, PRIMARY KEY (owner, message));
            CREATE TABLE split_letters (
                letter INTEGER PRIMARY KEY REFERENCES dead_letters ON DELETE CASCADE,
                owner TEXT NOT NULL, message TEXT NOT NULL);
            CREATE INDEX split_letters_by_message ON split_letters (owner, message);
            """;

    private static final String EDITS = "ALTER TABLE integrations ADD COLUMN edits INTEGER NOT NULL DEFAULT 0";

    private static final String SERIES = """
            CREATE TABLE integration_series (
                integration TEXT NOT NULL REFERENCES integrations ON DELETE CASCADE, name TEXT NOT NULL,
                state TEXT NOT NULL, PRIMARY KEY (integration, name))""";

    private IntegrationSchema() {}

    static String[] steps() {
        return new String[] {
            TABLES, LAST_DELIVERY, STARTS, LETTER_STATES, JOB_STATES, RECEIPTS, FILTERED, SHARED_PAYLOADS, EDITS, SERIES
        };
    }
}
